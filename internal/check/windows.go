package check

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/pieces"
	"github.com/seqdav/seqdav/fs/rules"
	"github.com/seqdav/seqdav/fs/view"
)

// The limits of Windows' own client, as it comes.
const (
	largestFile    = 50_000_000
	largestListing = 1_000_000
	longestPath    = 259 - len(`S:\`)
	// entrySize is about what a name takes in a listing, beside its path.
	entrySize = 250
)

// A snag is one kind of trouble.
type snag int

const (
	unreadable snag = iota
	tooLarge
	farTooLarge
	tooMany
	badName
	sameName
	tooLong
)

var advice = [...]string{
	unreadable:  "cannot be read; seqdav info says why",
	tooLarge:    "over Windows' limit of 50 MB; raise it with Setup-SeqdavDrive.ps1, or add a rule with pieces: 45MB",
	farTooLarge: "over the 4 GiB that Windows can be made to take; add a rule with pieces",
	tooMany:     "a listing over Windows' limit of 1 MB; raise it with Setup-SeqdavDrive.ps1, or use more folders",
	badName:     "a name that Windows cannot use; rename it from another client",
	sameName:    "differs from another name only in letter case, which Windows ignores; rename one",
	tooLong:     "a path that is too long for many Windows programs",
}

var forbiddenName = regexp.MustCompile(`(?i)[<>:"\\|?*\x00-\x1f]|[. ]$|^(con|prn|aux|nul|com[1-9]|lpt[1-9])(\.|$)`)

// A scan counts the snags of each kind, and keeps the first for an example.
type scan struct {
	rules rules.List
	found [len(advice)]struct {
		first string
		count int
	}
}

func (s *scan) note(kind snag, name string) {
	f := &s.found[kind]
	if f.count++; f.count == 1 {
		f.first = name
	}
}

// Windows looks through the tree that clients see, from the top, for at most limit.
func (r *Report) Windows(ctx context.Context, tree fs.Store, list rules.List, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	s, waiting, seen := scan{rules: list}, []string{"."}, 0
	for ; len(waiting) > 0; waiting, seen = waiting[1:], seen+1 {
		entries, err := tree.List(ctx, waiting[0])
		if ctx.Err() != nil {
			break
		}
		if err != nil && !fs.Absent(err) {
			s.note(unreadable, waiting[0])
		}
		waiting = append(waiting, s.folder(waiting[0], entries)...)
	}
	for kind, f := range s.found {
		if f.count == 1 {
			r.warn(fmt.Sprintf("%q: %s", f.first, advice[kind]))
		} else if f.count > 1 {
			r.warn(fmt.Sprintf("%q and %d more: %s", f.first, f.count-1, advice[kind]))
		}
	}
	if len(waiting) > 0 {
		r.warn(fmt.Sprintf("only %d folders were looked through in %v: raise --scan to see the rest", seen, limit))
	} else if s.found == (scan{}).found {
		r.judge("names and sizes, for Windows", nil)
	}
}

// folder returns the folders to look through next.
func (s *scan) folder(dir string, entries []fs.Info) (below []string) {
	listing, taken := 0, map[string]bool{}
	for _, entry := range entries {
		name, folded := path.Join(dir, entry.Name), strings.ToUpper(entry.Name)
		listing += entrySize + len((&url.URL{Path: name}).EscapedPath())
		switch {
		case forbiddenName.MatchString(entry.Name) || !utf8.ValidString(entry.Name):
			s.note(badName, name)
		case taken[folded]:
			s.note(sameName, name)
		case len(utf16.Encode([]rune(name))) > longestPath:
			s.note(tooLong, name)
		}
		taken[folded] = true
		// A link may lead in a circle, and to list pieces is to read their whole file.
		if arePieces := entry.IsView() && strings.HasSuffix(name, pieces.Suffix); !entry.IsDir {
			s.file(name, entry)
		} else if !entry.IsLink && !arePieces {
			below = append(below, name)
		}
	}
	if listing > largestListing {
		s.note(tooMany, dir)
	}
	return below
}

func (s *scan) file(name string, info fs.Info) {
	size, settings := info.Size, view.Settings(s.rules, name)
	if settings.PieceSize > 0 {
		size = min(size, settings.PieceSize)
	}
	switch _, rank := view.TextName(name); {
	case info.Damage != nil:
		s.note(unreadable, name)
	case rank > 0 && !settings.NoViews: // people read its view
	case size > math.MaxUint32:
		s.note(farTooLarge, name)
	case size > largestFile:
		s.note(tooLarge, name)
	}
}
