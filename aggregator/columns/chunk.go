package columns

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
	"golang.org/x/sys/cpu"

	"github.com/seqdav/seqdav/aggregator/parse"
)

// mostWords is how many different texts a dictionary takes. DuckDB groups by
// such a column twice as fast, but for ids a dictionary is only a cost.
// With long ones, it could hide how large the chunk will be when it overflows.
const mostWords, longestWord = 1024, 128

// A chunk is the values of one column in one row group.
type chunk struct {
	kind    format.Type
	present []byte // for each row, 1 unless it is NULL
	count   int    // of the values that are present
	plain   []byte // the values or, if there is a dictionary, its words

	ints        []int64 // the values, if they are of that kind
	least, most int64

	words     []string
	indexOf   map[string]int32
	indexes   []int32
	overflown bool

	_ cpu.CacheLinePad // its neighbour in memory may be another core's
}

var spareChunks = sync.Pool{New: func() any { return &chunk{indexOf: map[string]int32{}} }}

func newChunk(kind format.Type) *chunk {
	c := spareChunks.Get().(*chunk)
	c.kind = kind
	c.reset()
	return c
}

func (c *chunk) reset() {
	clear(c.indexOf)
	*c = chunk{
		kind: c.kind, least: math.MaxInt64, most: math.MinInt64,
		present: c.present[:0], plain: c.plain[:0], ints: c.ints[:0], words: c.words[:0], indexOf: c.indexOf, indexes: c.indexes[:0],
	}
}

func (c *chunk) add(v *parse.Value) {
	if v.Null {
		c.present = append(c.present, 0)
		return
	}
	switch c.kind {
	case format.ByteArray:
		c.addText(v.Bytes)
	case format.Int64:
		c.addInt64(v.Int)
	case format.Int32:
		c.plain = binary.LittleEndian.AppendUint32(c.plain, uint32(v.Int))
	case format.Double:
		c.plain = binary.LittleEndian.AppendUint64(c.plain, math.Float64bits(v.Float))
	case format.Boolean:
		c.addBit(byte(v.Int))
	default:
		c.plain = append(c.plain, v.Bytes...)
	}
	c.present, c.count = append(c.present, 1), c.count+1
}

func (c *chunk) addInt64(n int64) {
	c.ints, c.least, c.most = append(c.ints, n), min(c.least, n), max(c.most, n)
}

func (c *chunk) addBit(bit byte) {
	if c.count%8 == 0 {
		c.plain = append(c.plain, 0)
	}
	c.plain[c.count/8] |= bit << (c.count % 8)
}

func (c *chunk) addText(text []byte) {
	if !c.overflown {
		index, known := c.indexOf[string(text)]
		if known {
			c.indexes = append(c.indexes, index)
			return
		}
		if index = int32(len(c.words)); index < mostWords && len(text) <= longestWord {
			word := string(text)
			c.indexOf[word], c.words, c.indexes = index, append(c.words, word), append(c.indexes, index)
		} else {
			c.overflown, c.plain = true, c.plain[:0]
			for _, index := range c.indexes {
				c.plain = appendText(c.plain, c.words[index])
			}
		}
	}
	c.plain = appendText(c.plain, text)
}

func appendText[T string | []byte](dst []byte, text T) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text...)
}

func (c *chunk) usesDictionary() bool { return len(c.words) > 0 && !c.overflown }

// statistics let a query skip the row groups that are outside its time.
func (c *chunk) statistics() format.Statistics {
	stats := format.Statistics{NullCount: int64(len(c.present) - c.count)}
	if c.least <= c.most {
		stats.MinValue, stats.MaxValue = binary.LittleEndian.AppendUint64(nil, uint64(c.least)), binary.LittleEndian.AppendUint64(nil, uint64(c.most))
	}
	return stats
}

func (c *chunk) levels() []byte {
	encoded, _ := (&rle.Encoding{BitWidth: 1}).EncodeLevels(nil, c.present) // fails only for a wrong width
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), encoded...)
}

// widestDelta is the widest range of integers that is worth encoding as differences.
const widestDelta = 1 << 52

// values returns them encoded. With compress, integers are packed, which is many times as quick to read as any codec.
func (c *chunk) values(compress bool) ([]byte, format.Encoding) {
	switch {
	case c.usesDictionary():
		encoded, _ := new(rle.DictionaryEncoding).EncodeInt32(nil, c.indexes) // it works the width out itself
		return encoded, format.RLEDictionary
	case compress && len(c.ints) > 0 && uint64(c.most-c.least) < widestDelta:
		c.plain, _ = new(delta.BinaryPackedEncoding).EncodeInt64(c.plain, c.ints) // it cannot fail
		return c.plain, format.DeltaBinaryPacked
	case c.kind == format.Int64:
		c.plain, _ = new(plain.Encoding).EncodeInt64(c.plain, c.ints) // likewise
	}
	return c.plain, format.Plain
}
