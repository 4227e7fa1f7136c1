package columns

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/storetest"
)

func TestSegmentGivesBackItsRows(t *testing.T) {
	var columns []table.Column
	for _, columnType := range append([]string{table.Text, table.Int}, table.Types...) {
		columns = append(columns, table.Column{Type: columnType})
	}
	row := func(i int64) []parse.Value {
		r := rand.New(rand.NewPCG(uint64(i), 1))
		values := []parse.Value{
			{Bytes: fmt.Append(nil, r.IntN(5))}, {Int: []int64{math.MinInt64, 0, math.MaxInt64}[r.IntN(3)]}, {Int: 1e15 + i}, {Int: -r.Int64N(9)},
			{Bytes: fmt.Append(nil, r.Int())}, {Int: r.Int64N(1e6) - 5e5}, {Float: r.Float64()}, {Bytes: fmt.Appendf(nil, "%016x", r.Uint64())}, {Int: r.Int64N(2)},
		}
		values[r.IntN(len(values))] = parse.Value{Null: true}
		return values
	}
	w := NewSegmentWriter(columns)
	for i := range int64(2*leastGroup + 5) {
		w.Add(row(i), uint64(-i))
		w.EndLog()
	}
	content, err := w.Finish()
	storetest.Check(t, err)
	r, err := NewSegmentReader(bytes.NewReader(content), w.Size, columns)
	storetest.Check(t, err)
	for _, first := range []int64{leastGroup - 1, 0} {
		i := first
		storetest.Check(t, r.Each(first, w.Rows-first, func(values []parse.Value, hash uint64) error {
			if fmt.Sprint(values) != fmt.Sprint(row(i)) || hash != uint64(-i) {
				return fmt.Errorf("row %d is %v, %d", i, values, hash)
			}
			i++
			return nil
		}))
	}
}

func TestSweepRemovesWhatAKillLeftButNotWhatIsInUse(t *testing.T) {
	dir := t.TempDir()
	sweep := func() {
		c := Open(nil, dir)
		defer c.Close()
		c.Sweep(func(string) bool { return false })
	}
	user := Open(nil, dir)
	temp, err := user.Temp()
	storetest.Check(t, err)
	storetest.Check(t, temp.Close())
	if sweep(); !exists(temp.Name()) {
		t.Fatal("a file was removed under its user")
	}
	user.Close()
	sweep()
	if _, err := os.Stat(temp.Name()); err == nil {
		t.Errorf("%s is left", temp.Name())
	}
}
