// Uploads 40 MB in each of the ways that HttpClient can, and prints the statuses.
// It signs in with the name and password that it is given, or else with Kerberos.

using System;
using System.Net;
using System.Net.Http;

using var http = new HttpClient(new HttpClientHandler { Credentials = args.Length > 1 ? new NetworkCredential(args[1], args[2]) : CredentialCache.DefaultCredentials })
{
    BaseAddress = new Uri(args[0]),
};
var body = new byte[40_000_000];
foreach (var (method, path) in new[] { (HttpMethod.Put, "file"), (HttpMethod.Put, "no/folder"), (HttpMethod.Post, "file") })
{
    foreach (var (chunked, expect) in new[] { (false, false), (true, false), (false, true) })
    {
        using var request = new HttpRequestMessage(method, path) { Content = new ByteArrayContent(body) };
        request.Headers.TransferEncodingChunked = chunked;
        request.Headers.ExpectContinue = expect;
        using var response = await http.SendAsync(request);
        Console.Write($"{(int)response.StatusCode} ");
    }
}
