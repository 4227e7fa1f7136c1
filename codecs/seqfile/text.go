package seqfile

import (
	"bytes"
	"slices"

	"github.com/seqdav/seqdav/codecs/internal/block"
	"github.com/seqdav/seqdav/codecs/writable"
)

var scratchText, scratchValues block.Pool

// AppendText appends the lines of the records in a block that Scan yielded.
func (r *Reader) AppendText(dst []byte, b block.Block) ([]byte, error) {
	if r.Compression != Block {
		return r.appendRecords(dst, b)
	}
	d := idleSections.Get().(*sections)
	defer idleSections.Put(d)
	err := r.readSections(d, b, true)
	if err != nil {
		return dst, err
	}
	keys, values := d.keys, d.values
	tabbedKeys := r.key.class == writable.Text && r.separator == "\t"
	dst = slices.Grow(dst, len(keys)+len(values))
	for i, keySize := range d.keySizes {
		valueSize := d.valueSizes[i]
		if int(keySize) > len(keys) || int(valueSize) > len(values) {
			return dst, errLengths
		}
		key, value := keys[:keySize], values[:valueSize]
		keys, values = keys[keySize:], values[valueSize:]
		// Most records are short lines of Text, for which appendLine would cost more than decompressing.
		if valueText, ok := writable.ShortText(value); ok && r.value.class == writable.Text {
			if keyText, ok := writable.ShortText(key); ok && tabbedKeys {
				dst = append(append(append(append(dst, keyText...), '\t'), valueText...), '\n')
				continue
			}
			if r.key.class == writable.Null && (keySize == 0 || r.key.fields == nil) {
				dst = append(append(dst, valueText...), '\n')
				continue
			}
		}
		if dst, err = r.appendLine(dst, key, value); err != nil {
			return dst, err
		}
	}
	if len(keys)+len(values) > 0 {
		return dst, errLengths
	}
	if r.lacksLastLineFeed(b) {
		dst = bytes.TrimSuffix(dst, []byte("\n"))
	}
	return dst, nil
}

func (r *Reader) appendRecords(dst []byte, b block.Block) ([]byte, error) {
	c := block.Open(r.file, b.Offset, b.Offset+b.Size, b.Size)
	defer c.Close()
	decoded := scratchValues.Get()
	defer scratchValues.Put(decoded)
	for c.More() {
		keySize, valueSize, ok := r.readRecordStart(&c)
		if !ok {
			continue
		}
		key, value := c.Next(keySize), c.Next(valueSize)
		var err error
		if r.codec != nil && len(value) > 0 {
			decoded.B, err = r.codec.Decode(decoded.B[:0], value)
			value = decoded.B
			c.Fail(err)
		}
		dst, err = r.appendLine(dst, key, value)
		c.Fail(err)
	}
	return dst, c.Err()
}

// SizedByLength reports whether TextSize can do without the keys and values.
func (r *Reader) SizedByLength() bool { return r.Compression == Block && r.sizedByLength() }

// TextSize returns the size of a block's text. Where it can, it works that out
// from the two small length sections, and does not read the keys and values.
func (r *Reader) TextSize(b block.Block) (int64, error) {
	if !r.SizedByLength() || r.lacksLastLineFeed(b) {
		text := scratchText.Get()
		defer scratchText.Put(text)
		var err error
		text.B, err = r.AppendText(text.B, b)
		return int64(len(text.B)), err
	}
	d := idleSections.Get().(*sections)
	defer idleSections.Put(d)
	if err := r.readSections(d, b, false); err != nil {
		return 0, err
	}
	var size int64
	for i, keySize := range d.keySizes {
		size += r.lineSize(keySize, d.valueSizes[i])
	}
	if size > block.Max {
		return 0, block.ErrTooBig
	}
	return size, nil
}
