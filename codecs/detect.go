package codecs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/seqdav/seqdav/codecs/compress"
	"github.com/seqdav/seqdav/codecs/seqfile"
)

// SeqSuffix ends the name of a SequenceFile.
const SeqSuffix = ".seq"

// ErrForeign is in the FormatError for a file that may be sound, but whose format gives no text here, such as Parquet.
var ErrForeign = errors.New("which is not supported")

// Suffixes returns the suffixes of the files that are decoded, SeqSuffix first.
func Suffixes() []string {
	suffixes := []string{SeqSuffix}
	for _, codec := range compress.All {
		suffixes = append(suffixes, codec.Suffix)
	}
	return suffixes
}

func (d *Decoder) detect() (err error) {
	head := d.peek(0, 5)
	d.Codec = compress.ForFile(d.name)
	switch kind := d.foreignFormat(head); {
	case strings.HasSuffix(d.name, SeqSuffix), len(head) > 3 && head[:3] == seqfile.Magic && head[3] < '\t':
		return d.openSeq()
	case kind != "":
		return fmt.Errorf("this is %s, %w", kind, ErrForeign)
	case strings.HasPrefix(head, "\x1f\x8b"):
		d.Codec = compress.Gzip
	case d.Codec == nil:
		return nil
	}
	d.text, err = d.Codec.Open(d.file, d.file.size)
	return err
}

func (d *Decoder) openSeq() error {
	r, err := seqfile.NewReader(d.file, d.file.size, d.layout.Layout)
	if errors.Is(err, seqfile.ErrNewerPack) {
		return fmt.Errorf("%w, %w", err, ErrForeign)
	}
	if err != nil {
		return err
	}
	if d.Seq, d.text.Blocks = &r.Header, r; d.layout.edits() {
		d.text.Blocks = editedSeq{r, d.layout}
	}
	d.Codec, _ = compress.Lookup(r.CodecClass) // nil if there is none
	return nil
}

// foreignFormat names the binary formats that jobs write and that could be taken for text.
func (d *Decoder) foreignFormat(head string) string {
	switch {
	case head == "PAR1\x15":
		return "a Parquet file"
	case strings.HasPrefix(head, "Obj\x01"):
		return "an Avro file"
	case strings.HasPrefix(head, "RCF\x01"):
		return "a Hive RCFile"
	case strings.HasPrefix(head, "ORC") && d.peek(max(d.file.size-5, 0), 4) == "\x03ORC":
		return "an ORC file"
	case head == "\x82SNAP":
		return "a snappy-java stream"
	}
	return ""
}

func (d *Decoder) peek(offset, n int64) string {
	buf := make([]byte, min(n, d.file.size-offset))
	got, _ := d.file.ReadAt(buf, offset) // the source remembers a failure
	return string(buf[:got])
}
