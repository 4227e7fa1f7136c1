package workbook

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/seqdav/seqdav/fs/reports"
)

// longestStem keeps a name within 255 bytes, and a path within what Excel opens.
const longestStem = 50

var (
	unsafeParts = regexp.MustCompile(`[^\pL\pM\pN &'(),.+=@!_-]|^[ .-]|[ .]$`)
	deviceName  = regexp.MustCompile(`(?i)^(con|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)`)
)

// FileNames returns a different file name for each value, which is safe in any store
// and on Windows. A value that cannot be a name as it is gets ~ and a hash of itself,
// as do those that differ only in letter case, so no name passes to another's file.
func FileNames(values []string) (names []string) {
	fold := func(value string) string { return cases.Fold().String(norm.NFC.String(value)) }
	alike := map[string]int{}
	for _, value := range values {
		alike[fold(value)]++
	}
	for _, value := range values {
		stem := fmt.Sprintf("%.*s", longestStem, unsafeParts.ReplaceAllString(value, "_"))
		if stem != value || value == "" || deviceName.MatchString(value) || alike[fold(value)] > 1 {
			stem = fmt.Sprintf("%s~%.8x", cmp.Or(strings.ReplaceAll(stem, ".", "_"), "_"), sha256.Sum256([]byte(value)))
		}
		names = append(names, stem+reports.WorkbookSuffix)
	}
	return names
}
