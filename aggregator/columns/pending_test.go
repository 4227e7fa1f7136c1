package columns

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/storetest"
)

func TestSweepRemovesWhatAKillLeftButNotWhatIsBeingWritten(t *testing.T) {
	dir := t.TempDir()
	c := New(nil, dir)
	_, err := c.Put(File{Format: new(parse.Format)}, func(rejects io.Writer) (*Summary, error) {
		_, err := io.WriteString(rejects, "a bad row")
		New(nil, dir).Sweep()
		return new(Summary), err
	})
	storetest.Check(t, err)
	left := filepath.Join(c.dir, pendingPrefix+"1")
	storetest.Check(t, os.WriteFile(left, nil, 0o600))
	if c.Sweep(); exists(left) {
		t.Errorf("%s is left", left)
	}
}
