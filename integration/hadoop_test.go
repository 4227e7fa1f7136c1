package integration

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/codecs/seqfile"
	"github.com/seqdav/seqdav/codecs/writable"
	"github.com/seqdav/seqdav/internal/adlog"
	"github.com/seqdav/seqdav/internal/demo"
)

// checkCorpus checks that each file in dir/stored is served as its file in
// dir/text, and that each in dir/unreadable gets an error that names it.
func checkCorpus(t *testing.T, server *process, dir string) {
	listed := server.sizes(t, "stored")
	texts, err := os.ReadDir(filepath.Join(dir, "text"))
	check(t, err)
	if len(texts) == 0 || len(listed) != 2*len(texts) {
		t.Fatalf("%d names are listed for %d texts", len(listed), len(texts))
	}
	for _, entry := range texts {
		want, err := os.ReadFile(filepath.Join(dir, "text", entry.Name()))
		check(t, err)
		name, size := "stored/"+entry.Name(), int64(len(want))
		if got := server.get(t, name); !bytes.Equal(got, want) || listed[entry.Name()] != size || server.headSize(t, name) != size {
			t.Errorf("%s: %d bytes are listed, and the %d sent are not the %d wanted", name, listed[entry.Name()], len(got), size)
		}
		if size > 3 && !bytes.Equal(server.do(t, http.StatusPartialContent, http.MethodGet, name, "", "Range", fmt.Sprintf("bytes=%d-%d", size/3, size/2)), want[size/3:size/2+1]) {
			t.Errorf("%s: a range is wrong", name)
		}
	}
	unreadable, _ := os.ReadDir(filepath.Join(dir, "unreadable")) // a corpus need not have any
	for _, entry := range unreadable {
		name := "unreadable/" + strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name()))
		if message := server.do(t, http.StatusInternalServerError, http.MethodGet, name, ""); !bytes.Contains(message, []byte(entry.Name())) {
			t.Errorf("%s: got %s", name, message)
		}
	}
}

func hadoopSamples(t *testing.T) string {
	write := java(t, "Peer", "samples", filepath.Join(scratch, "samples"), "1")
	return buildOnce("samples", func(string) { output(t, write) })
}

func TestWeReadWhatHadoopWrites(t *testing.T) {
	checkCorpus(t, serve(t, hadoopSamples(t)), hadoopSamples(t))
}

func TestWeReadWhatOthersWrote(t *testing.T) {
	dirs := filepath.SplitList(os.Getenv("SEQDAV_CORPUS"))
	if len(dirs) == 0 {
		skip(t, "SEQDAV_CORPUS names no folder of other projects' files")
	}
	for _, dir := range dirs {
		checkCorpus(t, serve(t, dir), dir)
	}
}

func sampleText() (text []byte) {
	for _, log := range (adlog.Day{Start: demo.Day.Start, Rows: 20_000}).Logs() {
		text = append(text, log...)
	}
	// A record that is larger than Hadoop's buffers, and does not compress.
	noise := make([]byte, 700_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return append(append(text, bytes.ReplaceAll(noise, []byte("\n"), nil)...), '\n')
}

func TestWeReadWhatLzopWrites(t *testing.T) {
	text := sampleText()
	for _, flag := range []string{"-1", "-9", "--crc32", "--no-checksum"} {
		lzop := exec.Command(tool(t, "lzop"), flag, "-c")
		lzop.Stdin = bytes.NewReader(text)
		file := filepath.Join(t.TempDir(), "a.lzo")
		check(t, os.WriteFile(file, output(t, lzop), 0o600))
		if !bytes.Equal(output(t, seqdav(t, "cat", file)), text) {
			t.Errorf("lzop %s: the text is wrong", flag)
		}
	}
}

// Hadoop's zstd and LZO codecs need native libraries, so those two files name aircompressor's.
func TestHadoopReadsWhatWeWrite(t *testing.T) {
	text, args := sampleText(), []string{"Peer", "text"}
	codecs := []string{"", "lz4", "zlib", "gzip", "io.airlift.compress.zstd.ZstdCodec", "io.airlift.compress.lzo.LzoCodec"}
	for _, codec := range codecs {
		var stored bytes.Buffer
		w, err := seqfile.NewWriter(&stored, seqfile.WriterOptions{Key: writable.Null, Value: writable.Text, Codec: codec, Metadata: map[string]string{"a": "b"}})
		check(t, err)
		for line := range bytes.Lines(text) {
			check(t, w.Append(nil, writable.AppendText(nil, line[:len(line)-1])))
		}
		check(t, w.Close())
		file := filepath.Join(t.TempDir(), "a.seq")
		check(t, os.WriteFile(file, stored.Bytes(), 0o600))
		args = append(args, file)
	}
	if got := output(t, java(t, args...)); !bytes.Equal(got, bytes.Repeat(text, len(codecs))) {
		t.Errorf("Hadoop read %d bytes, want %d times %d", len(got), len(codecs), len(text))
	}
}

func TestTablesThatSparkWroteAreSources(t *testing.T) {
	root := t.TempDir()
	spark := java(t, "-Duser.timezone=Europe/Berlin", "-Dderby.stream.error.file="+os.DevNull, "--add-opens=java.base/java.net=ALL-UNNAMED",
		"--add-opens=java.base/sun.nio.ch=ALL-UNNAMED", "--add-opens=java.base/sun.util.calendar=ALL-UNNAMED", "testdata/Tables.java", root)
	spark.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1")
	output(t, spark)
	const source = `{files: %s/**, format: hive, time: ts, columns: {ts: timestamp, price: decimal, note: text, n: int, f: float, dt: date}}`
	config := configFile(t, "root: %s\ntimezone: Europe/Berlin\nsources: {parquet: "+source+", text: "+source+"}", root, "parquet", "text")
	const want = "ts\tprice\tnote\tn\tf\tdt\n" +
		"2026-03-02 23:30:00.123456\t-12345678901234567890.5\té\t-3\t0.1\t2026-03-02\n" + "2026-07-01 00:00:00\t\t\t\t\t2026-07-01\n"
	for _, table := range []string{"parquet", "text"} {
		if got := string(output(t, seqdav(t, "query", "--config", config, "from "+table+" order by ts"))); got != want {
			t.Errorf("%s: got %q", table, got)
		}
	}
}
