package hdfs

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/seqdav/seqdav/fs"
)

// A durableFile is an open file whose every block is synced to the DataNodes' disks.
// The library would sync only the block that is current when it is asked to.
type durableFile struct {
	store           *Store
	w               *hdfs.FileWriter
	size, blockSize int64
	err             error
}

// timed bounds a call. Between calls there is no deadline, since an upload may pause.
func (f *durableFile) timed(call func() error) error {
	if f.err == nil {
		_ = f.w.SetDeadline(f.store.deadline()) // fails only for a connection that the call will find closed
		f.err = call()
		_ = f.w.SetDeadline(time.Time{})
	}
	return f.err
}

func (f *durableFile) Write(p []byte) (written int, err error) {
	for written < len(p) {
		room := f.blockSize - f.size%f.blockSize
		piece := p[written:][:min(int64(len(p)-written), room, 1<<20)]
		err := f.timed(func() error {
			if _, err := f.w.Write(piece); err != nil || int64(len(piece)) < room {
				return err
			}
			return f.w.Sync()
		})
		if err != nil {
			return written, err
		}
		written, f.size = written+len(piece), f.size+int64(len(piece))
	}
	return written, nil
}

// close waits until the NameNode has heard from the DataNodes, which takes moments.
func (f *durableFile) close() error {
	return f.timed(func() error {
		err := f.w.Close()
		for pause, end := time.Millisecond, f.store.deadline(); hdfs.IsErrReplicating(err) && time.Now().Before(end); pause += pause / 2 {
			time.Sleep(pause)
			err = f.w.Close()
		}
		return err
	})
}

type writer struct {
	durableFile
	client     *client // nil once the writer is finished
	name, temp string
}

// Create implements fs.Store.
func (s *Store) Create(ctx context.Context, name string) (fs.Writer, error) {
	if info, err := s.Stat(ctx, name); info.IsDir {
		return nil, explain("create", name, fs.ErrIsDir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	w := &writer{durableFile: durableFile{store: s}, name: name}
	var err error
	w.client, err = s.pool.hold(ctx, always, func(c *client) (err error) {
		w.temp, w.blockSize = s.abs(fs.TempName(name)), c.defaults.BlockSize
		w.w, err = c.CreateFile(w.temp, c.defaults.Replication, w.blockSize, fs.Mode(ctx, 0o644))
		return err
	})
	if err != nil {
		return nil, explain("create", name, err)
	}
	return w, nil
}

func (w *writer) Write(p []byte) (int, error) {
	n, err := w.durableFile.Write(p)
	return n, explain("write", w.name, err)
}

func (w *writer) Commit() (info fs.Info, err error) {
	defer w.Abort()
	if err = w.timed(w.w.Sync); err == nil {
		err = w.close()
	}
	if err == nil {
		err = w.client.Rename(w.temp, w.store.abs(w.name))
	}
	if err == nil {
		info, err = w.store.stat(w.client, w.name)
		w.finish(err)
	}
	return info, explain("write", w.name, err)
}

func (w *writer) Abort() {
	if w.client != nil {
		_ = w.w.Abandon() // this frees the connection, if there is one
		err := w.client.Remove(w.temp)
		w.finish(err) // if the file is left, a listing will find it abandoned
	}
}

func (w *writer) finish(err error) {
	w.store.pool.put(w.client, err)
	w.client, w.err = nil, os.ErrClosed
}
