using System;
using System.Collections.Concurrent;
using System.Globalization;
using System.IO;
using System.IO.Compression;
using System.Net;
using System.Net.Http;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Seqdav
{
    /// <summary>
    /// Sends log lines to a seqdav share in batches. It is safe to use from many threads.
    /// </summary>
    /// <remarks>
    /// An append that is retried lands twice, so each batch is a file of its own, under a unique
    /// name and with If-None-Match: *. However often it is sent, it is stored once.
    /// Lines wait in memory, so those that are unsent when the process dies are lost.
    /// </remarks>
    public sealed class LogWriter
    {
        const int BatchBytes = 4 << 20;
        const int QueuedLines = 500_000;

        readonly HttpClient http;
        readonly Uri folder;
        readonly TimeSpan interval;
        readonly Action<string> warn;
        readonly BlockingCollection<string> queue = new BlockingCollection<string>(QueuedLines);
        readonly Task sender;

        /// <param name="folder">Such as http://127.0.0.1:8080/logs/. The files go in a folder for each day below it.</param>
        /// <param name="interval">The longest that a line waits for others to join it.</param>
        /// <param name="warn">Is told of each failed attempt. It must not throw.</param>
        public LogWriter(HttpClient http, Uri folder, TimeSpan interval, Action<string> warn)
        {
            this.http = http;
            this.folder = new Uri(folder.AbsoluteUri.TrimEnd('/') + "/");
            this.interval = interval;
            this.warn = warn;
            sender = Task.Factory.StartNew(SendAll, TaskCreationOptions.LongRunning);
        }

        /// <summary>Queues one tab-separated line. It waits while the queue is full, and never drops a line.</summary>
        public void Write(params object[] fields) => queue.Add(string.Join("\t", Array.ConvertAll(fields, Format)) + "\n");

        /// <summary>Sends what is queued, and throws if that is not done in time.</summary>
        public void Close(TimeSpan timeout)
        {
            queue.CompleteAdding();
            if (!sender.Wait(timeout)) throw new TimeoutException("Some log lines have not been stored in " + folder);
        }

        // The machine's culture must not decide how numbers and times are written.
        static string Format(object field)
        {
            switch (field)
            {
                case DateTimeOffset time: return time.ToString("o");
                case DateTime time: return time.ToString("o");
#if NET6_0_OR_GREATER
                case DateOnly date: return date.ToString("o");
                case TimeOnly time: return time.ToString("o");
#endif
                default:
                    var text = Convert.ToString(field, CultureInfo.InvariantCulture) ?? "";
                    return text.Replace('\t', ' ').Replace('\r', ' ').Replace('\n', ' ');
            }
        }

        void SendAll()
        {
            while (queue.TryTake(out var line, Timeout.Infinite))
            {
                var batch = new StringBuilder(line);
                var age = System.Diagnostics.Stopwatch.StartNew();
                while (batch.Length < BatchBytes && age.Elapsed < interval && queue.TryTake(out line, Remaining(age.Elapsed)))
                    batch.Append(line);
                var day = DateTime.UtcNow.ToString("yyyy'/'MM'/'dd'/'HHmmss", CultureInfo.InvariantCulture);
                Send(new Uri(folder, $"{day}-{Guid.NewGuid():N}.log"), Compress(batch.ToString()));
            }
        }

        TimeSpan Remaining(TimeSpan age) => age < interval ? interval - age : TimeSpan.Zero;

        static byte[] Compress(string text)
        {
            var compressed = new MemoryStream();
            using (var gzip = new GZipStream(compressed, CompressionLevel.Fastest))
            {
                var bytes = Encoding.UTF8.GetBytes(text);
                gzip.Write(bytes, 0, bytes.Length);
            }
            return compressed.ToArray();
        }

        // Even a refusal is tried again, since somebody may mend its cause and the lines have nowhere else to go.
        void Send(Uri file, byte[] body)
        {
            for (var pause = 100; ; pause = Math.Min(2 * pause, 30_000))
            {
                try
                {
                    var status = Put(file, body);
                    if (status == HttpStatusCode.Conflict)
                    {
                        MakeFolder(new Uri(file, "."));
                        status = Put(file, body);
                    }
                    // 412 means that an earlier attempt arrived, and only its answer was lost.
                    if (status == HttpStatusCode.Created || status == HttpStatusCode.PreconditionFailed) return;
                    warn($"PUT {file}: {(int)status} {status}");
                }
                catch (Exception e) when (e is HttpRequestException || e is OperationCanceledException)
                {
                    warn($"PUT {file}: {e.Message}");
                }
                Thread.Sleep(pause);
            }
        }

        HttpStatusCode Put(Uri file, byte[] body)
        {
            var request = new HttpRequestMessage(HttpMethod.Put, file) { Content = new ByteArrayContent(body) };
            request.Headers.Add("If-None-Match", "*");
            request.Content.Headers.ContentEncoding.Add("gzip");
            return StatusOf(request);
        }

        void MakeFolder(Uri path)
        {
            HttpStatusCode Make() => StatusOf(new HttpRequestMessage(new HttpMethod("MKCOL"), path));
            if (path.AbsolutePath == "/" || Make() != HttpStatusCode.Conflict) return;
            MakeFolder(new Uri(path, ".."));
            Make();
        }

        HttpStatusCode StatusOf(HttpRequestMessage request)
        {
            using (request)
            using (var response = http.SendAsync(request).GetAwaiter().GetResult())
                return response.StatusCode;
        }
    }
}
