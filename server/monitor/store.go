package monitor

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/seqdav/seqdav/fs"
)

var (
	storeSeconds = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "seqdav_store_duration_seconds", Help: "The time that a store took over a call.", Buckets: secondBuckets,
	}, []string{"store", "operation"})
	storeFailures = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "seqdav_store_failures_total", Help: "Calls that a store failed or refused.",
	}, []string{"store"})
)

// answers are the errors of a store that is well.
var answers = []error{fs.ErrNotExist, fs.ErrExist, fs.ErrIsDir, fs.ErrInvalidName, fs.ErrChanged, fs.ErrStillOpen, io.EOF, context.Canceled}

// TimeStore returns s with its calls timed. Its kind is local, hdfs or s3.
func TimeStore(kind string, s fs.Store) fs.Store {
	return &timedStore{s, kind, storeFailures.WithLabelValues(kind)}
}

type timedStore struct {
	fs.Store
	kind     string
	failures prometheus.Counter
}

// note is to be deferred.
func (s *timedStore) note(operation string, began time.Time, err *error) {
	storeSeconds.WithLabelValues(s.kind, operation).Observe(time.Since(began).Seconds())
	if *err != nil && !slices.ContainsFunc(answers, func(answer error) bool { return errors.Is(*err, answer) }) {
		s.failures.Inc()
	}
}

func (s *timedStore) Stat(ctx context.Context, name string) (_ fs.Info, err error) {
	defer s.note("stat", time.Now(), &err)
	return s.Store.Stat(ctx, name)
}

func (s *timedStore) List(ctx context.Context, dir string) (_ []fs.Info, err error) {
	defer s.note("list", time.Now(), &err)
	return s.Store.List(ctx, dir)
}

func (s *timedStore) Append(ctx context.Context, name string, content io.Reader, size int64) (_ fs.Info, err error) {
	defer s.note("append", time.Now(), &err)
	return s.Store.Append(ctx, name, content, size)
}

func (s *timedStore) Mkdir(ctx context.Context, name string) (err error) {
	defer s.note("mkdir", time.Now(), &err)
	return s.Store.Mkdir(ctx, name)
}

func (s *timedStore) Remove(ctx context.Context, name string) (err error) {
	defer s.note("remove", time.Now(), &err)
	return s.Store.Remove(ctx, name)
}

func (s *timedStore) RemoveVersion(ctx context.Context, name, version string) (err error) {
	defer s.note("remove", time.Now(), &err)
	return s.Store.RemoveVersion(ctx, name, version)
}

func (s *timedStore) Rename(ctx context.Context, from, to string) (err error) {
	defer s.note("rename", time.Now(), &err)
	return s.Store.Rename(ctx, from, to)
}

func (s *timedStore) Create(ctx context.Context, name string) (_ fs.Writer, err error) {
	defer s.note("create", time.Now(), &err)
	w, err := s.Store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	return timedWriter{w, s}, nil
}

type timedWriter struct {
	fs.Writer
	store *timedStore
}

func (w timedWriter) Commit() (_ fs.Info, err error) {
	defer w.store.note("commit", time.Now(), &err)
	return w.Writer.Commit()
}

// Open leaves a local file as it is, so that it can go straight to a socket.
func (s *timedStore) Open(ctx context.Context, name string) (_ fs.File, err error) {
	defer s.note("open", time.Now(), &err)
	f, err := s.Store.Open(ctx, name)
	if err != nil || s.kind == "local" {
		return f, err
	}
	return timedFile{f, s}, nil
}

type timedFile struct {
	fs.File
	store *timedStore
}

func (f timedFile) ReadAt(p []byte, offset int64) (_ int, err error) {
	defer f.store.note("read", time.Now(), &err)
	return f.File.ReadAt(p, offset)
}

// WriteRange times the wait for the first bytes, since the pace after that may be the client's.
func (f timedFile) WriteRange(ctx context.Context, w io.Writer, offset, n int64) error {
	first := &firstWrite{Writer: w, store: f.store, began: time.Now()}
	err := f.File.WriteRange(ctx, first, offset, n)
	first.note(err)
	return err
}

type firstWrite struct {
	io.Writer
	store   *timedStore
	began   time.Time
	isNoted bool
}

func (w *firstWrite) note(err error) {
	if !w.isNoted {
		w.isNoted = true
		w.store.note("read", w.began, &err)
	}
}

func (w *firstWrite) Write(p []byte) (int, error) {
	w.note(nil)
	return w.Writer.Write(p)
}
