package local

import (
	"context"
	"errors"
	"os"
	"path"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/seqdav/seqdav/fs"
)

// statBatch is how many entries are worth a core of their own.
const statBatch = 500

// List implements fs.Store.
func (s *Store) List(_ context.Context, dir string) (infos []fs.Info, err error) {
	// An entry that vanishes meanwhile may have been renamed or packed, and would be there under neither name.
	for attempt, vanished := 0, true; vanished && attempt < 3; attempt++ {
		var flag atomic.Bool
		infos, err = s.list(dir, &flag)
		vanished = flag.Load()
	}
	return infos, err
}

func (s *Store) list(dir string, vanished *atomic.Bool) ([]fs.Info, error) {
	folder, names, err := s.readNames(dir)
	if err != nil {
		return nil, s.explain("list", dir, err)
	}
	defer folder.Close()
	infos := make([]fs.Info, len(names))
	describeBatch := func(batch int) (err error) {
		for i := batch * statBatch; i < min((batch+1)*statBatch, len(names)) && err == nil; i++ {
			infos[i], err = s.describeEntry(folder, dir, names[i], vanished)
		}
		return err
	}
	if len(names) <= statBatch {
		err = describeBatch(0)
	} else {
		err = fs.InParallel(context.Background(), runtime.GOMAXPROCS(0), len(names)/statBatch+1, describeBatch)
	}
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(infos, func(info fs.Info) bool { return info.Name == "" }), nil
}

// readNames opens a folder, and returns what it has in name order.
func (s *Store) readNames(dir string) (*os.Root, []string, error) {
	if !valid(dir) {
		return nil, nil, fs.ErrInvalidName
	}
	if s.misspelled(dir) {
		return nil, nil, fs.ErrNotExist
	}
	folder, err := s.root.OpenRoot(dir + "/.") // which must be a folder, so that a named pipe is never opened
	if err != nil {
		return nil, nil, err
	}
	var names []string
	f, err := folder.Open(".")
	if err == nil {
		defer f.Close()
		names, err = f.Readdirnames(-1)
	}
	if err != nil {
		return nil, nil, errors.Join(err, folder.Close())
	}
	names = slices.DeleteFunc(names, fs.IsReserved)
	slices.Sort(names)
	return folder, names, nil
}

// describeEntry returns the zero Info for what is not to be listed.
func (s *Store) describeEntry(folder *os.Root, dir, element string, vanished *atomic.Bool) (info fs.Info, err error) {
	stat, err := folder.Lstat(element)
	if err == nil && stat.IsDir() {
		return s.describe(element, stat, nil)
	}
	name := path.Join(dir, element)
	switch {
	case err != nil:
		vanished.Store(true)
	case stat.Mode()&os.ModeSymlink != 0:
		info, err = s.stat(name)
	default:
		info, err = s.describe(name, stat, nil)
	}
	if err = s.explain("stat", name, err); fs.Absent(err) {
		return fs.Info{}, nil
	}
	return info, err
}
