package upkeep

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/cache"
)

// The cache belongs to one process, so a command leaves a request for a server
// that is running. It is a file of patterns, and the answer is one beside it.
const (
	requestSuffix = ".request"
	answerSuffix  = ".answer"
	pollInterval  = 250 * time.Millisecond
)

func (k *Keeper) requestsDir() string { return filepath.Join(k.StateDir, "requests") }

func (k *Keeper) answerRequests(ctx context.Context, chunks *cache.Cache) {
	entries, _ := os.ReadDir(k.requestsDir()) // with no folder there are none
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(filepath.Join(k.requestsDir(), entry.Name()), requestSuffix); ok {
			k.answer(ctx, chunks, name)
		}
	}
}

func (k *Keeper) answer(ctx context.Context, chunks *cache.Cache, name string) {
	patterns, err := os.ReadFile(name + requestSuffix)
	if err == nil {
		err = k.Warm(ctx, chunks, strings.FieldsFunc(string(patterns), func(r rune) bool { return r == '\n' }))
	}
	if err != nil {
		_ = os.WriteFile(name+answerSuffix, []byte(err.Error()), 0o600)
	}
	_ = os.Remove(name + requestSuffix)
}

// AskServer has the process that holds the cache call Warm, and waits for that
// for as long as stillThere is true.
func (k *Keeper) AskServer(ctx context.Context, patterns []string, stillThere func() bool) error {
	name := filepath.Join(k.requestsDir(), rand.Text())
	defer os.RemoveAll(name + requestSuffix)
	defer os.RemoveAll(name + answerSuffix)
	err := k.withState(func(folder fs.Store) error {
		return fs.WriteFile(ctx, folder, path.Join(filepath.Base(k.requestsDir()), filepath.Base(name)+requestSuffix), []byte(strings.Join(patterns, "\n")))
	})
	for ; err == nil; _, err = os.Stat(name + requestSuffix) {
		if pause(ctx); ctx.Err() != nil || !stillThere() {
			return cmp.Or(ctx.Err(), errors.New("the seqdav that had the cache has stopped: try again"))
		}
	}
	if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if failure, err := os.ReadFile(name + answerSuffix); err == nil {
		return errors.New(string(failure))
	}
	return nil
}

func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(pollInterval):
	}
}
