package codecs_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/codecs/compress"
)

func TestAnyRangeIsThatSliceOfTheText(t *testing.T) {
	for _, s := range samples(t, randomLines(1, 1200, 3000), 50_000) {
		t.Run(s.name, func(t *testing.T) {
			if got, err := decode(s.name, s.stored); err != nil || got != s.text {
				t.Fatalf("got %d bytes, %v; want %d", len(got), err, len(s.text))
			}
			d := must(codecs.NewDecoder(s.name, bytes.NewReader(s.stored), int64(len(s.stored)), codecs.Layout{}))
			var index codecs.Index
			check(t, index.UnmarshalBinary(must(must(d.BuildIndex(t.Context())).MarshalBinary())))
			if index.Size() != int64(len(s.text)) {
				t.Fatalf("size %d, want %d", index.Size(), len(s.text))
			}
			var text strings.Builder
			if same := must(d.IndexText(t.Context(), &text)); text.String() != s.text || !bytes.Equal(must(same.MarshalBinary()), must(index.MarshalBinary())) {
				t.Fatal("one pass gives another text or index")
			}
			random := rand.New(rand.NewPCG(2, 0))
			for range 20 {
				offset := random.IntN(len(s.text) + 1)
				n := random.IntN(len(s.text)-offset+1) >> random.IntN(16)
				var got strings.Builder
				check(t, d.WriteRange(t.Context(), &got, &index, int64(offset), int64(n)))
				if got.String() != s.text[offset:offset+n] {
					t.Fatalf("%d bytes at %d are wrong", n, offset)
				}
			}
		})
	}
}

func TestConcatenatedFilesAreReadWhole(t *testing.T) {
	for _, s := range samples(t, randomLines(3, 50, 100), 0) {
		if strings.HasSuffix(s.name, ".seq") {
			continue
		}
		joint := ""
		if s.name == "stream.snappy" {
			joint = "\x00\x00\x00\x00" // where Hadoop stops
		}
		if got, err := decodeIndexed(s.name, slices.Concat(s.stored, []byte(joint), s.stored)); err != nil || got != s.text+s.text {
			t.Errorf("%s: got %d bytes, %v; want %d", s.name, len(got), err, 2*len(s.text))
		}
	}
}

func TestRecordsAfterTwoMarkersAreRead(t *testing.T) {
	file := appendRecord(header(6, textClass, textClass, ""), []byte("\x01a"), []byte("\x011"))
	file = appendRecord(append(file, marker+marker...), []byte("\x01b"), []byte("\x012"))
	if got, err := decodeIndexed("a.seq", append(file, marker...)); err != nil || got != "a\t1\nb\t2\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSidesThatAreLeftOut(t *testing.T) {
	const bytesClass = "org.apache.hadoop.io.BytesWritable"
	for _, c := range []struct{ keyClass, key, valueClass, value, want string }{
		{"null", "", textClass, "\x01v", "v\n"},
		{textClass, "\x01k", "null", "", "k\n"},
		{"null", "", "null", "", ""},
		{textClass, "\x00", textClass, "\x00", "\t\n"},
		{bytesClass, "\x00\x00\x00\x00", textClass, "\x01v", "v\n"},
		{bytesClass, "\x00\x00\x00\x01k", bytesClass, "\x00\x00\x00\x00", "6b\t\n"},
		{"org.apache.hadoop.hive.ql.exec.ByteWritable", "\x07", textClass, "\x01v", "7\tv\n"},
	} {
		file := appendRecord(header(6, c.keyClass, c.valueClass, ""), []byte(c.key), []byte(c.value))
		if got, err := decodeIndexed("a.seq", file); err != nil || got != c.want {
			t.Errorf("%s, %s: got %q, %v; want %q", c.keyClass, c.valueClass, got, err, c.want)
		}
	}
}

func TestEveryCodecClassName(t *testing.T) {
	for codec, classes := range map[*compress.Codec][]string{
		compress.Zlib:   {"org.apache.hadoop.io.compress.DeflateCodec", "io.airlift.compress.v3.deflate.JdkDeflateCodec"},
		compress.Gzip:   {"io.airlift.compress.gzip.JdkGzipCodec"},
		compress.Snappy: {"io.airlift.compress.v3.snappy.SnappyCodec"},
		compress.LZ4:    {"io.airlift.compress.lz4.Lz4Codec"},
		compress.Zstd:   {"org.apache.hadoop.io.compress.ZStandardCodec", "io.airlift.compress.v3.zstd.ZstdCodec"},
		compress.Bzip2:  {"org.apache.hadoop.io.compress.BZip2Codec", "io.airlift.compress.bzip2.BZip2Codec"},
		compress.LZO:    {"com.hadoop.compression.lzo.LzoCodec", "org.apache.hadoop.io.compress.LzoCodec", "org.anarres.lzo.hadoop.codec.LzoCodec"},
		compress.Lzop:   {"com.hadoop.compression.lzo.LzopCodec", "io.airlift.compress.v3.lzo.LzopCodec"},
	} {
		for _, class := range classes {
			if got, err := compress.Lookup(class); got != codec {
				t.Errorf("%s is not %s: %v", class, codec.Name, err)
			}
		}
	}
}

// No format without a trailer can notice a cut between its units. Every other cut must be an error.
func TestCutFiles(t *testing.T) {
	const text = "a\t1\n"
	for _, s := range samples(t, text, 0) {
		for n := 1; n < len(s.stored); n++ {
			got, err := decodeIndexed(s.name, s.stored[:n])
			var damage *codecs.FormatError
			switch {
			case errors.As(err, &damage) && strings.Contains(err.Error(), s.name):
			case err == nil && got == text && string(s.stored[n:]) == marker:
			case err == nil && got == "" && (endsSeqHeader(s.stored[:n]) || s.name == "framed.snappy" && n == 10):
			default:
				t.Errorf("%s cut to %d of %d bytes: got %q, %v", s.name, n, len(s.stored), got, err)
			}
		}
	}
}

func endsSeqHeader(stored []byte) bool {
	_, err := codecs.NewDecoder("a.seq", bytes.NewReader(stored), int64(len(stored)-1), codecs.Layout{})
	return bytes.HasPrefix(stored, []byte("SEQ")) && err != nil
}

func TestRefusalsNameTheCause(t *testing.T) {
	plain := header(6, textClass, textClass, "")
	for _, c := range []struct {
		name   string
		stored []byte
		cause  string
	}{
		{"a.seq", header(6, textClass, "com.example.Row", ""), "com.example.Row"},
		{"a.seq", header(6, textClass, textClass, "com.hadoop.compression.fourmc.Lz4Codec"), "fourmc"},
		{"a.seq", header(6, "org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer", "x", ""), "RCFile"},
		{"a.seq", []byte("RCF\x01...."), "RCFile"},
		{"a.seq", header(7, textClass, textClass, ""), "version 7"},
		{"a.seq", header(3, textClass, textClass, ""), "version 3"},
		{"a.seq", []byte("just text\n"), "not a SequenceFile"},
		{"a.seq", slices.Concat(plain, []byte("\xff\xff\xff\xff0123456789abcdeX")), "sync marker"},
		{"a.seq", slices.Concat(plain, make([]byte, 64)), "zeros"},
		{"a.seq", slices.Concat(plain, []byte("\x7f\xff\xff\xff\x00\x00\x00\x01")), "limit"},
		{"a.seq", []byte("SEQ\x06\x8c\x7f\xff\xff\xff"), "limit"},
		{"a.snappy", []byte("\x7f\xff\xff\xff\x00\x00\x00\x01x"), "limit"},
		{"a.snappy", []byte("\x0f\xff\xff\xff\x00\x00\x00\x05\xff\xff\xff\x7f\x00"), "larger than its frame"},
		{"a.lz4", []byte("\x0f\xff\xff\xff\x00\x00\x00\x02\x10x"), "cut short"},
		{"a.gz", append(must(compress.Gzip.Encode(nil, []byte("a"))), "junk, junk, junk"...), "invalid header"},
		{"part-0", []byte("PAR1\x15\x04"), "Parquet"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := decodeIndexed(c.name, c.stored)
		runtime.ReadMemStats(&after)
		if damage := new(codecs.FormatError); !errors.As(err, &damage) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q: got %v, want a FormatError about %s", c.stored, err, c.cause)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("%q: %d bytes were allocated", c.stored, used)
		}
	}
}

// A meteredFile counts the bytes that are read, and fails past a limit.
type meteredFile struct {
	io.ReaderAt
	read  atomic.Int64
	limit int64
}

var errStore = errors.New("the store is down")

func (f *meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.read.Add(int64(len(p))) > f.limit {
		return 0, errStore
	}
	return f.ReaderAt.ReadAt(p, offset)
}

func TestSizeAndRangeReadLittle(t *testing.T) {
	stored := blockFile(t, "snappy", randomLines(4, 10_000, 3000), 200_000)
	file := &meteredFile{ReaderAt: bytes.NewReader(stored), limit: int64(len(stored) / 8)}
	d := must(codecs.NewDecoder("a.seq", file, int64(len(stored)), codecs.Layout{}))
	index, err := d.BuildIndex(t.Context())
	check(t, err)
	check(t, d.WriteRange(t.Context(), io.Discard, index, index.Size()/2, 1000))
}

func TestStoreFailureIsNotTakenForDamage(t *testing.T) {
	for _, s := range samples(t, randomLines(5, 300, 3000), 20_000) {
		for _, limit := range []int64{0, int64(len(s.stored) / 2)} {
			d, err := codecs.NewDecoder(s.name, &meteredFile{ReaderAt: bytes.NewReader(s.stored), limit: limit}, int64(len(s.stored)), codecs.Layout{})
			if err == nil {
				err = d.WriteText(t.Context(), io.Discard)
			}
			if damage := new(codecs.FormatError); !errors.Is(err, errStore) || errors.As(err, &damage) {
				t.Errorf("%s: got %v", s.name, err)
			}
		}
	}
}

func FuzzDecoder(f *testing.F) {
	suffixes := codecs.Suffixes()
	for _, s := range samples(f, randomLines(6, 8, 100), 40) {
		f.Add(uint8(slices.IndexFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s.name, suffix) })), s.stored)
	}
	f.Fuzz(func(t *testing.T, kind uint8, stored []byte) {
		name := "a" + suffixes[int(kind)%len(suffixes)]
		whole, wholeErr := decode(name, stored)
		indexed, indexedErr := decodeIndexed(name, stored)
		if wholeErr == nil && indexedErr == nil && whole != indexed {
			t.Fatalf("one pass gave %q, and the index %q", whole, indexed)
		}
		for _, err := range []error{wholeErr, indexedErr} {
			if damage := new(codecs.FormatError); err != nil && !errors.As(err, &damage) {
				t.Fatalf("not a FormatError: %v", err)
			}
		}
	})
}

func FuzzIndex(f *testing.F) {
	stored := blockFile(f, "snappy", randomLines(7, 20, 100), 100)
	d := must(codecs.NewDecoder("a.seq", bytes.NewReader(stored), int64(len(stored)), codecs.Layout{}))
	f.Add(must(must(d.BuildIndex(f.Context())).MarshalBinary()))
	f.Fuzz(func(t *testing.T, data []byte) {
		var index codecs.Index
		var text bytes.Buffer
		if index.UnmarshalBinary(data) == nil && d.WriteRange(t.Context(), &text, &index, 0, index.Size()) == nil && int64(text.Len()) != index.Size() {
			t.Fatalf("%d bytes were written for a size of %d", text.Len(), index.Size())
		}
	})
}

func TestSmallFileCannotExpandWithoutLimit(t *testing.T) {
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	bomb := bytes.Repeat(encoder.EncodeAll(make([]byte, 16<<20), nil), 1000)
	d, err := codecs.NewDecoder("bomb.zst", bytes.NewReader(bomb), int64(len(bomb)), codecs.Layout{})
	if err == nil {
		_, err = d.BuildIndex(t.Context())
	}
	if !codecs.IsDamage(err) || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}
