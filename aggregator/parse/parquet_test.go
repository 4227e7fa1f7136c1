package parse

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

func FuzzParquet(f *testing.F) {
	type row struct {
		Name string    `parquet:"name,dict"`
		TS   time.Time `parquet:"ts"`
		N    *uint32   `parquet:"n"`
	}
	var stored bytes.Buffer
	if err := parquet.Write(&stored, []row{{"a", time.Unix(1772427600, 0), new(uint32(4e9))}, {"b", time.Unix(1772427600, 5), nil}}); err != nil {
		f.Fatal(err)
	}
	whole := stored.String()
	f.Add(whole)
	f.Add("PAR1\x29\xfc\xff\xff\xff\xff\x07\x07\x00\x00\x00PAR1") // a schema of two billion fields
	f.Fuzz(func(t *testing.T, content string) {
		var sum int64
		err := ReadParquet(logFormat(Parquet), "", bytes.NewReader([]byte(content)), int64(len(content)), func(row *Row) error {
			if row.Fault == nil && !row.Values[2].Null {
				sum += row.Values[2].Int
			}
			return nil
		})
		if err != nil && !errors.As(err, new(*FileError)) || content == whole && sum != 4e9 {
			t.Fatalf("the sum is %d: %v", sum, err)
		}
	})
}
