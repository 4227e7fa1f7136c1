package inspect

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/seqdav/seqdav/fs"
)

// Cat writes the text of a path or URL to w.
func Cat(ctx context.Context, w io.Writer, location string) error {
	return with(ctx, location, func(t target) error { return t.writeText(ctx, w) })
}

// Info describes a path or URL. For a damaged file it writes what it can, and then fails.
func Info(ctx context.Context, w io.Writer, location string) error {
	line := func(label, value string) { fmt.Fprintf(w, "%-13s%s\n", label+":", value) }
	size := func(n int64) string { return fmt.Sprintf("%d bytes", n) }
	return with(ctx, location, func(t target) error {
		d := t.decoder
		switch {
		case d == nil:
			line("view of", t.Info().Origin)
			line("text size", size(t.Info().Size))
			return fs.WriteAll(ctx, io.Discard, t)
		case d.Seq != nil:
			line("format", fmt.Sprint("SequenceFile, version ", d.Seq.Version))
			line("key class", d.Seq.KeyClass)
			line("value class", d.Seq.ValueClass)
			line("compression", string(d.Seq.Compression))
			if d.Codec != nil {
				line("codec", fmt.Sprintf("%s (%s)", d.Codec.Name, d.Seq.CodecClass))
			}
			for _, name := range slices.Sorted(maps.Keys(d.Seq.Metadata)) {
				line("metadata", fmt.Sprintf("%q = %q", name, d.Seq.Metadata[name]))
			}
		case d.Codec != nil:
			line("format", "compressed text")
			line("codec", d.Codec.Name)
		default:
			line("format", "plain")
		}
		line("stored size", size(t.Info().Size))
		var text counter
		if err := d.WriteText(ctx, &text); err != nil {
			return err
		}
		line("text size", size(text.bytes))
		line("lines", fmt.Sprint(text.lines))
		return nil
	})
}

type counter struct{ bytes, lines int64 }

func (c *counter) Write(p []byte) (int, error) {
	c.bytes += int64(len(p))
	c.lines += int64(bytes.Count(p, []byte("\n")))
	return len(p), nil
}
