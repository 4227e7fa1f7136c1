package seqfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/seqdav/seqdav/codecs/internal/block"
	"github.com/seqdav/seqdav/codecs/writable"
)

// A packed file is a text file with each line, less its line feed, as a Text
// value. Its metadata has what it takes to give the same bytes back.
const (
	packFormatKey = "seqdav.pack.format"
	packSizeKey   = "seqdav.pack.size"
	packEndKey    = "seqdav.pack.last-line-feed"
	packFormat    = "1"
)

// ErrNewerPack refuses a file that a later version of Pack wrote.
var ErrNewerPack = errors.New("it needs a newer seqdav")

// Pack writes the size bytes of text as a packed file.
func Pack(dst io.Writer, text io.ReaderAt, size int64, codec string) error {
	last := []byte{'\n'}
	if n, err := text.ReadAt(last, max(size-1, 0)); n == 0 && size > 0 {
		return err
	}
	w, err := NewWriter(dst, WriterOptions{Key: writable.Null, Value: writable.Text, Codec: codec, Metadata: map[string]string{
		packFormatKey: packFormat, packSizeKey: strconv.FormatInt(size, 10), packEndKey: strconv.FormatBool(last[0] == '\n'),
	}})
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(io.NewSectionReader(text, 0, size))
	lines.Buffer(make([]byte, block.Target), MaxRecord)
	lines.Split(splitAtLineFeeds)
	var value []byte
	for lines.Scan() && err == nil {
		value = writable.AppendText(value[:0], lines.Bytes())
		err = w.Append(nil, value)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than the limit of %d MiB", MaxRecord>>20)
	}
	return cmp.Or(lines.Err(), w.Close())
}

// splitAtLineFeeds, unlike bufio.ScanLines, keeps a carriage return.
func splitAtLineFeeds(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	if at := bytes.IndexByte(data, '\n'); at >= 0 {
		return at + 1, data[:at], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// PackedSize returns the size of the text, if the file was written by Pack.
func (h *Header) PackedSize() (size int64, packed bool) {
	size, err := strconv.ParseInt(h.Metadata[packSizeKey], 10, 64)
	return size, err == nil && h.Metadata[packFormatKey] == packFormat
}

func (h *Header) checkPackFormat() error {
	if format, packed := h.Metadata[packFormatKey]; packed && format != packFormat {
		return fmt.Errorf("%w: it was packed in format %q", ErrNewerPack, format)
	}
	return nil
}

// lacksLastLineFeed reports whether b ends a packed text that had none.
func (r *Reader) lacksLastLineFeed(b block.Block) bool {
	return b.Offset+b.Size == r.size && r.Metadata[packEndKey] == "false"
}
