// Writes sample events (ts, customer_id, cost, id, due) from several threads:
//
//     SEQDAV_TOKEN=seqdav_... dotnet run -- http://127.0.0.1:8080/logs/ 10000

using System;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Threading.Tasks;
using Seqdav;

if (args.Length != 2 || !int.TryParse(args[1], out var events))
{
    Console.Error.WriteLine("usage: LogWriter FOLDER-URL EVENTS");
    return 2;
}

using var http = new HttpClient();
// With the header set by hand, no upload is first sent in vain to learn that it needs one.
http.DefaultRequestHeaders.Authorization = new AuthenticationHeaderValue("Bearer", Environment.GetEnvironmentVariable("SEQDAV_TOKEN"));
var log = new LogWriter(http, new Uri(args[0]), TimeSpan.FromSeconds(5), Console.Error.WriteLine);
Parallel.For(0, events, i =>
{
    // An event gets its id where it begins. If its request is retried, it is logged again, and the source's unique counts it once.
    var id = Guid.NewGuid();
    var attempts = i % 100 == 0 ? 2 : 1;
    for (var attempt = 0; attempt < attempts; attempt++)
        log.Write(DateTimeOffset.Now, 1 + i % 3, 0.25m, id, DateOnly.FromDateTime(DateTime.Today).AddDays(30));
});
log.Close(TimeSpan.FromMinutes(1));
return 0;
