// Package rotation knows the names that rotating, copying and uploading give to a log.
package rotation

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/fs/view"
)

// date is a day with perhaps a time, as in 20260302, 2026-03-02_05-00 or 20260302-1772427600.
const date = `(?:19|20)\d\d[-_.]?(?:0[1-9]|1[0-2])[-_.]?(?:0[1-9]|[12]\d|3[01])(?:[-_.T]?\d{2,10})*`

var (
	// rotated ends a whole name, as in app.log.1 and app.log-20260302. Ten digits are logrotate's %s.
	rotated = regexp.MustCompile(`^(.+?)(?:\.\d{1,4}|[-_.]` + date + `|-1\d{9})$`)
	backup  = regexp.MustCompile(`(?i)^(.+)\.(?:bak|old|orig|backup)$`)
	// numbered and copied end a name before its extension.
	numbered = regexp.MustCompile(`^(.+?)(?:\.\d{1,4}|[-_.]` + date + `)$`)
	copied   = regexp.MustCompile(`(?i)^(?:copy (?:\(\d+\) )?of (.+)|(.+?)(?:(?: - | )copy(?: \d+)?| ?\((?:\d+|copy)\)))$`)
	address  = regexp.MustCompile(`\d+\.\d+\.\d+\.\d+$`)
)

// Before returns the name that a text had before it was last rotated, if its name shows that it was.
func Before(text string) (name string, ok bool) {
	dir, base := path.Split(text)
	before := strip(rotated, base)
	return dir + before, before != base
}

// strip returns the pattern's group, or else name.
func strip(pattern *regexp.Regexp, name string) string {
	if match := pattern.FindStringSubmatch(name); match != nil && !address.MatchString(name) {
		return strings.Join(match[1:], "")
	}
	return name
}

// Family returns a stored name without all that rotation and copying add.
func Family(stored string) string {
	dir, name := path.Split(stored)
	for before := ""; name != before; {
		before = name
		name, _ = view.TextName(name)
		name = strip(copied, strip(backup, strip(rotated, name)))
		extension := path.Ext(name)
		name = strip(copied, strip(numbered, strings.TrimSuffix(name, extension))) + extension
	}
	return dir + name
}

// Aside returns a name of its family for a log whose own name is wanted for another.
func Aside(stored string, now time.Time) string {
	text, _ := view.TextName(stored)
	return text + "-" + strings.Replace(now.UTC().Format("20060102-150405.000000"), ".", "-", 1) + stored[len(text):]
}

var aside = regexp.MustCompile(`-\d{8}-\d{6}-\d{6}$`)

// StandsIn reports whether one name is from Aside, and the other is what rotation may have called that log in
// another folder, as logrotate's olddir does. A shipper can upload the next log before the one that was rotated.
func StandsIn(a, b string) bool {
	a, _ = view.TextName(path.Base(a))
	b, _ = view.TextName(path.Base(b))
	if aside.MatchString(b) {
		a, b = b, a
	}
	return aside.MatchString(a) && !aside.MatchString(b) && Family(a) == Family(b) && Family(b) != b
}

var scratchSuffixes = []string{".tmp", ".part", ".partial", ".filepart", ".crdownload", ".swp", "~"}

// IsScratch reports whether a file is one that a program keeps for itself, and that pattern does not ask for by its suffix.
func IsScratch(stored, pattern string) bool {
	name := strings.ToLower(path.Base(stored))
	text, _ := view.TextName(name)
	return name == "thumbs.db" || name == "desktop.ini" || strings.HasPrefix(name, "~$") || slices.ContainsFunc(scratchSuffixes, func(suffix string) bool {
		return strings.HasSuffix(text, suffix) && !names(path.Base(pattern), suffix)
	})
}

// names reports whether a pattern ends in suffix, or has it among the choices that it ends in.
func names(pattern, suffix string) bool {
	stem, choices, _ := strings.Cut(strings.ToLower(strings.TrimSuffix(pattern, "}")), "{")
	return slices.ContainsFunc(strings.Split(choices, ","), func(choice string) bool {
		text, _ := view.TextName(stem + choice)
		return strings.HasSuffix(text, suffix)
	})
}
