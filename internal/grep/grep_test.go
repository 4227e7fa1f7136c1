package grep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func text(name, content string, end error) Text {
	return Text{name, func(_ context.Context, w io.Writer) error {
		_, err := io.WriteString(w, content)
		return errors.Join(err, end)
	}}
}

func TestEqualsALoopOverTheLines(t *testing.T) {
	random, words := rand.New(rand.NewPCG(3, 3)), []string{"ask", "ASK", "bar", "b.r", "é", "É", "\xff", " ", "12", "\n", "\n", "\r\n", strings.Repeat("-", 200)}
	var content strings.Builder
	for content.Len() < 2*chunkSize {
		content.WriteString(words[random.IntN(len(words))])
	}
	content.WriteString("\nas\u212a")
	for _, pattern := range []string{"ask", "b.r", "^bar$", "ask|12é", "(ask)?12", "(bar)+ask", "é", `\d{4}`, "", "a(?i:sk)", `ask\r`, `\x{fffd}`} {
		opts := Options{IgnoreCase: random.IntN(2) == 0 || pattern == "ask", Invert: random.IntN(3) == 0, Numbers: true}
		search, err := New(pattern, opts)
		if err != nil {
			t.Fatal(err)
		}
		var got, want strings.Builder
		plain := regexp.MustCompile(map[bool]string{true: "(?i)"}[opts.IgnoreCase] + pattern)
		for i, line := range strings.Split(content.String(), "\n") {
			if plain.MatchString(strings.TrimSuffix(line, "\r")) != opts.Invert {
				fmt.Fprintf(&want, "a:%d:%s\n", i+1, line)
			}
		}
		matched, err := search.Run(t.Context(), &got, []Text{text("a", content.String(), nil)}, true)
		if err != nil || got.String() != want.String() || matched != (want.Len() > 0) {
			t.Errorf("%q with %+v gave %d bytes, want %d: %v", pattern, opts, got.Len(), want.Len(), err)
		}
	}
}

func TestDamagedTextHasNoCount(t *testing.T) {
	search, _ := New("a.", Options{Fixed: true, Count: true})
	var got strings.Builder
	texts := []Text{text("cut", "a.\n", io.ErrUnexpectedEOF), text("utf16", "\xff\xfea\x00.\x00\n\x00a\x00b\x00", nil), text("empty", "", nil)}
	if _, err := search.Run(t.Context(), &got, texts, true); !errors.Is(err, io.ErrUnexpectedEOF) || got.String() != "utf16:1\nempty:0\n" {
		t.Errorf("got %q, %v", &got, err)
	}
}
