package parse

import (
	"encoding/binary"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/seqdav/seqdav/codecs/table"
)

// A valueWriter appends the text of a value.
type valueWriter func(dst []byte, v parquet.Value) []byte

// parquetFields describes each leaf column. One that is nested or repeated has no writer.
func parquetFields(schema *parquet.Schema) (names []string, writers []valueWriter) {
	for _, path := range schema.Columns() {
		var write valueWriter
		if leaf, _ := schema.Lookup(path...); len(path) == 1 && leaf.MaxRepetitionLevel == 0 {
			write = writerFor(leaf.Node.Type())
		}
		names, writers = append(names, path[0]), append(writers, write)
	}
	return names, writers
}

const wallLayout = "2006-01-02 15:04:05.999999"

func writerFor(t parquet.Type) valueWriter {
	if t.LogicalType() == nil {
		return appendPhysical
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.DateType:
		return func(dst []byte, v parquet.Value) []byte {
			return time.UnixMicro(int64(v.Int32())*microsPerDay).UTC().AppendFormat(dst, time.DateOnly)
		}
	case *format.TimestampType:
		layout, at := wallLayout, time.UnixMicro
		if logical.IsAdjustedToUTC {
			layout = time.RFC3339Nano
		}
		switch logical.Unit.Value.(type) {
		case *format.MilliSeconds:
			at = time.UnixMilli
		case *format.NanoSeconds:
			at = func(nanos int64) time.Time { return time.Unix(0, nanos) }
		}
		return func(dst []byte, v parquet.Value) []byte { return at(v.Int64()).UTC().AppendFormat(dst, layout) }
	case *format.DecimalType:
		if logical.Scale < 0 || logical.Scale > 2*table.DecimalDigits {
			return nil
		}
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(logical.Scale)), nil)
		return func(dst []byte, v parquet.Value) []byte {
			return append(dst, new(big.Rat).SetFrac(unscaled(v), unit).FloatString(int(logical.Scale))...)
		}
	case *format.IntType:
		if !logical.IsSigned {
			return func(dst []byte, v parquet.Value) []byte {
				return strconv.AppendUint(dst, v.Uint64()&(1<<uint8(logical.BitWidth)-1), 10)
			}
		}
	}
	return appendPhysical
}

func unscaled(v parquet.Value) *big.Int {
	switch v.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		return big.NewInt(v.Int64())
	}
	twosComplement := v.ByteArray()
	n := new(big.Int).SetBytes(twosComplement)
	if len(twosComplement) > 0 && twosComplement[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(twosComplement))))
	}
	return n
}

const julianDayOf1970 = 2440588

func appendPhysical(dst []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(dst, v.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(dst, int64(v.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(dst, v.Int64(), 10)
	case parquet.Float:
		return strconv.AppendFloat(dst, float64(v.Float()), 'g', -1, 32)
	case parquet.Double:
		return strconv.AppendFloat(dst, v.Double(), 'g', -1, 64)
	case parquet.Int96: // how Hive and Spark write a timestamp: nanoseconds, and then a Julian day
		nanos, day := binary.LittleEndian.Uint64(v.Bytes()), binary.LittleEndian.Uint32(v.Bytes()[8:])
		return time.Unix((int64(day)-julianDayOf1970)*24*60*60, int64(nanos)).UTC().AppendFormat(dst, time.RFC3339Nano)
	}
	return append(dst, v.ByteArray()...)
}
