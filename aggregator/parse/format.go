// Package parse turns logs into typed rows. A value converts exactly or its row is bad.
package parse

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/seqdav/seqdav/codecs/table"
)

// The syntaxes of files.
const (
	TSV      = "tsv"
	CSV      = "csv"
	JSONL    = "jsonl"
	W3C      = "w3c"
	Combined = "combined"
	Regex    = "regex"
	Hive     = "hive"
	Parquet  = "parquet"
)

// Syntaxes lists the syntaxes of files.
var Syntaxes = []string{TSV, CSV, JSONL, W3C, Combined, Regex, Hive, Parquet}

// A Kind says who wrote a file.
type Kind string

// The kinds of files.
const (
	Log    Kind = "log"    // it may have header lines and comments
	Lookup Kind = "lookup" // its first line is a header, which gave the Format its columns
	Report Kind = "report" // our own output, which is exact rows and nothing else
	// Segment is rows that have been parsed already, and that package columns reads.
	Segment Kind = "segment"
)

// A Format says how to read a file.
type Format struct {
	Kind   Kind
	Syntax string
	Dialect
	Mapping
	Columns  []table.Column
	Optional []string       // the columns that a file may lack
	Time     string         // the column that decides a row's partition, if any
	Zone     *time.Location // to which timestamps with an offset are converted
}

// A Dialect holds what cannot be told from a file. All of it may be left out.
type Dialect struct {
	Separator   string `yaml:"separator"`
	Encoding    string `yaml:"encoding"`
	TimeFormat  string `yaml:"time_format"`
	DecimalMark string `yaml:"decimal_mark"`
	NullText    string `yaml:"null_text"`
}

// Check passes report what is wrong under each key, or nil.
func (d Dialect) Check(report func(key string, err error)) {
	if len(d.Separator) > 1 || d.Separator > "\x7f" || strings.ContainsAny(d.Separator, "\"\r\n\x00") {
		report("separator", errors.New(`it is one ASCII character, such as ";" or "\t" in double quotes`))
	}
	if d.DecimalMark != "" && d.DecimalMark != "." && d.DecimalMark != "," {
		report("decimal_mark", errors.New(`it is "." or ","`))
	}
	_, err := d.codePage()
	report("encoding", err)
	_, err = compileTime(d.TimeFormat)
	report("time_format", err)
}

func (d Dialect) codePage() (encoding.Encoding, error) {
	// A UTF-8 decoder would put U+FFFD for what must make a bad row.
	if d.Encoding == "" || strings.EqualFold(d.Encoding, "utf-8") {
		return encoding.Nop, nil
	}
	if found, _ := ianaindex.IANA.Encoding(d.Encoding); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("%q is not a name like windows-1252, iso-8859-15, IBM850 or utf-16le", d.Encoding)
}

// String is different for Formats that could read a file differently.
func (f *Format) String() string {
	return fmt.Sprintf("%s %s %q %q %q %q %s%s", f.Kind, f.Syntax, f.Dialect, f.Columns, f.Optional, f.Time, f.Zone, f.Suffix())
}

// IsTable reports whether files are in the folder of a Hive table, where any may be Parquet.
func IsTable(syntax string) bool { return syntax == Hive || syntax == Parquet }
