package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"path"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/seqdav/seqdav/fs"
)

// partSize doubles every thousand parts, since an upload can have only ten thousand.
func partSize(partsSoFar int) int { return 8 << 20 << (partsSoFar / 1000) }

// partsAtOnce is how many are on their way while the next is filled.
const partsAtOnce = 3

// A writer holds a few parts in memory. A file that fits in one is sent in one request.
type writer struct {
	store   *Store
	ctx     context.Context
	name    string
	ifMatch *string
	pending []byte
	upload  *string
	parts   []types.CompletedPart
	sending []chan sentPart // those after parts
	err     error
}

type sentPart struct {
	part   types.CompletedPart
	buffer []byte
	err    error
}

// Create implements fs.Store.
func (s *Store) Create(ctx context.Context, name string) (fs.Writer, error) {
	if _, err := s.statFile(ctx, name); errors.Is(err, fs.ErrNotExist) {
		if err := s.checkParent(ctx, name); err != nil {
			return nil, err
		}
	} else if err != nil {
		return nil, err
	}
	return &writer{store: s, ctx: context.WithoutCancel(ctx), name: name}, nil
}

func (s *Store) checkParent(ctx context.Context, name string) error {
	parent, err := s.stat(ctx, path.Dir(name))
	if err == nil && !parent.IsDir {
		return explain("create", name, fs.ErrNotExist)
	}
	return err
}

func (w *writer) Write(p []byte) (n int, err error) {
	for w.err == nil && n < len(p) {
		take := min(len(p)-n, partSize(w.count())-len(w.pending))
		w.pending, n = append(w.pending, p[n:n+take]...), n+take
		if len(w.pending) == partSize(w.count()) {
			w.err = explain("write", w.name, w.sendPart())
		}
	}
	return n, w.err
}

func checksum(data []byte) *string {
	sum := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}

func (w *writer) begin() error {
	if w.upload != nil {
		return nil
	}
	begun, err := w.store.client.CreateMultipartUpload(w.ctx, &s3.CreateMultipartUploadInput{Bucket: w.store.bucket, Key: w.store.key(w.name)})
	if err == nil {
		w.upload = begun.UploadId
	}
	return err
}

func (w *writer) count() int { return len(w.parts) + len(w.sending) }

func (w *writer) nextPart() *int32 { return new(int32(w.count() + 1)) }

func (w *writer) sendPart() error {
	var spare []byte
	err := w.begin()
	if err == nil && len(w.sending) == partsAtOnce {
		spare, err = w.awaitPart()
	}
	if err != nil {
		return err
	}
	data, sent := w.pending, make(chan sentPart, 1)
	input := &s3.UploadPartInput{Bucket: w.store.bucket, Key: w.store.key(w.name), UploadId: w.upload, PartNumber: w.nextPart(), Body: bytes.NewReader(data)}
	w.sending, w.pending = append(w.sending, sent), spare[:0]
	go func() {
		ctx, cancel := context.WithTimeout(w.ctx, 10*timeout)
		defer cancel()
		input.ContentMD5 = checksum(data)
		if out, err := w.store.client.UploadPart(ctx, input); err != nil {
			sent <- sentPart{err: err}
		} else {
			sent <- sentPart{part: types.CompletedPart{ETag: out.ETag, PartNumber: input.PartNumber}, buffer: data}
		}
	}()
	return nil
}

// awaitPart returns the buffer of the oldest part that is on its way, once that has arrived.
func (w *writer) awaitPart() ([]byte, error) {
	sent := <-w.sending[0]
	w.sending, w.parts = w.sending[1:], append(w.parts, sent.part)
	return sent.buffer, sent.err
}

func (w *writer) Commit() (fs.Info, error) {
	defer w.Abort()
	if w.err == nil {
		w.err = explain("write", w.name, w.finish())
	}
	if w.err != nil {
		return fs.Info{}, w.err
	}
	w.upload = nil
	return w.store.Stat(w.ctx, w.name)
}

// sendOnce is for a conditional request, whose repeat would take its own success for a conflict.
func sendOnce(o *s3.Options) { o.RetryMaxAttempts = 1 }

func (w *writer) finish() (err error) {
	s := w.store
	var opts []func(*s3.Options)
	if w.ifMatch != nil {
		opts = append(opts, sendOnce)
	}
	if w.upload == nil {
		ctx, cancel := context.WithTimeout(w.ctx, 10*timeout)
		defer cancel()
		_, err = s.client.PutObject(ctx, &s3.PutObjectInput{
			Bucket: s.bucket, Key: s.key(w.name), IfMatch: w.ifMatch, Body: bytes.NewReader(w.pending), ContentMD5: checksum(w.pending),
		}, opts...)
		return err
	}
	if len(w.pending) > 0 {
		if err := w.sendPart(); err != nil {
			return err
		}
	}
	for len(w.sending) > 0 {
		if _, err := w.awaitPart(); err != nil {
			return err
		}
	}
	_, err = s.client.CompleteMultipartUpload(w.ctx, &s3.CompleteMultipartUploadInput{
		Bucket: s.bucket, Key: s.key(w.name), IfMatch: w.ifMatch, UploadId: w.upload, MultipartUpload: &types.CompletedMultipartUpload{Parts: w.parts},
	}, opts...)
	return err
}

func (w *writer) Abort() {
	for len(w.sending) > 0 {
		_, _ = w.awaitPart() // one that arrived after the abort would be kept
	}
	if w.upload != nil {
		// If this fails, the bucket's lifecycle rule has to do it.
		_, _ = w.store.client.AbortMultipartUpload(w.ctx, &s3.AbortMultipartUploadInput{Bucket: w.store.bucket, Key: w.store.key(w.name), UploadId: w.upload})
	}
	w.upload, w.pending, w.err = nil, nil, os.ErrClosed
}

// Append implements fs.Store. It writes the file anew, on condition that nobody else has meanwhile.
func (s *Store) Append(ctx context.Context, name string, content io.Reader, size int64) (fs.Info, error) {
	o, err := s.statFile(ctx, name)
	if err != nil {
		return fs.Info{}, err
	}
	old := s.open(name, o)
	defer old.Close()
	w := &writer{store: s, ctx: ctx, name: name, ifMatch: o.etag}
	defer w.Abort()
	if err := fs.WriteAll(ctx, w, old); err != nil {
		return fs.Info{}, err
	}
	if _, err := io.CopyN(w, content, size); err != nil {
		return fs.Info{}, err
	}
	info, err := w.Commit()
	if errors.Is(err, fs.ErrNotExist) {
		err = explain("append to", name, fs.ErrChanged) // the content is used up, so the caller must not go on to make the file
	}
	return info, err
}
