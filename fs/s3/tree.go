package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/seqdav/seqdav/fs"
)

// Mkdir implements fs.Store.
func (s *Store) Mkdir(ctx context.Context, name string) error {
	if _, err := s.stat(ctx, name); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, explain("make folder", name, fs.ErrExist))
	}
	if err := s.checkParent(ctx, name); err != nil {
		return err
	}
	return explain("make folder", name, s.mark(ctx, name))
}

// mark makes a folder exist even when it is empty.
func (s *Store) mark(ctx context.Context, dir string) error {
	if dir == "." {
		return nil
	}
	_, err := s.client.PutObject(ctx, &s3.PutObjectInput{Bucket: s.bucket, Key: s.folderKey(dir), Body: strings.NewReader("")})
	return err
}

// A member is a key at or below some name.
type member struct {
	rest string // what follows that name, which is "" or begins with a slash
	size int64
	etag *string
}

// members returns the keys of a file or folder in stages, in the order in which
// to make them. A job's _SUCCESS comes after its parts, and must be removed before them.
func (s *Store) members(ctx context.Context, name string) (stages [3][]member, err error) {
	o, err := s.stat(ctx, name)
	if err != nil || !o.IsDir {
		return [3][]member{1: {{"", o.Size, o.etag}}}, err
	}
	for pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{Bucket: s.bucket, Prefix: s.folderKey(name)}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return stages, explain("list", name, err)
		}
		for _, o := range page.Contents {
			stage, rest := 1, strings.TrimPrefix(*o.Key, *s.key(name))
			if strings.HasSuffix(rest, "/") {
				stage = 0
			} else if path.Base(rest) == "_SUCCESS" {
				stage = 2
			}
			stages[stage] = append(stages[stage], member{rest, *o.Size, o.ETag})
		}
	}
	return stages, nil
}

// byDepth puts each folder in a stage after its parent's. SeaweedFS can lose the mark of one that is made beside its child.
func byDepth(folders []member) (stages [][]member) {
	for _, folder := range folders {
		depth := strings.Count(folder.rest, "/")
		stages = append(stages, make([][]member, max(depth+1-len(stages), 0))...)
		stages[depth] = append(stages[depth], folder)
	}
	return stages
}

func eachMember(members []member, act func(member) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for _, m := range members {
		group.Go(func() error { return act(m) })
	}
	return group.Wait()
}

// Remove implements fs.Store, but not in one step.
func (s *Store) Remove(ctx context.Context, name string) error {
	if name == "." {
		return explain("remove", name, fs.ErrPermission)
	}
	stages, err := s.members(ctx, name)
	if err != nil {
		return err
	}
	return explain("remove", name, s.removeMembers(context.WithoutCancel(ctx), name, stages))
}

// removeMembers spares a file that has been replaced since it was listed.
func (s *Store) removeMembers(ctx context.Context, name string, stages [3][]member) error {
	err := s.mark(ctx, path.Dir(name))
	for _, files := range [][]member{stages[2], stages[1]} {
		if err == nil {
			err = eachMember(files, func(m member) error { return s.delete(ctx, name+m.rest, m.etag) })
		}
	}
	for _, folder := range slices.Backward(stages[0]) {
		if err == nil {
			err = s.delete(ctx, name+folder.rest, nil)
		}
	}
	return err
}

func (s *Store) delete(ctx context.Context, name string, ifMatch *string) error {
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: s.bucket, Key: s.key(name), IfMatch: ifMatch})
	return err
}

// RemoveVersion implements fs.Store.
func (s *Store) RemoveVersion(ctx context.Context, name, version string) error {
	o, err := s.statFile(ctx, name)
	if err != nil {
		return err
	}
	if o.Version != version {
		return explain("remove", name, fs.ErrChanged)
	}
	return explain("remove", name, s.removeMembers(ctx, name, [3][]member{1: {{etag: o.etag}}}))
}

// Rename implements fs.Store, but not in one step. It copies everything before it removes anything of from.
func (s *Store) Rename(ctx context.Context, from, to string) error {
	stages, err := s.members(ctx, from)
	if err != nil {
		return err
	}
	if fs.Within(to, from) || fs.Within(from, to) {
		return explain("move", from, fs.ErrInvalidName)
	}
	ctx = context.WithoutCancel(ctx)
	target, err := s.stat(ctx, to)
	switch isFile := len(stages[1]) == 1 && stages[1][0].rest == ""; {
	case errors.Is(err, fs.ErrNotExist):
		err = s.checkParent(ctx, to)
	case err == nil && (target.IsDir || !isFile):
		err = s.Remove(ctx, to)
	}
	if err != nil {
		return err
	}
	for _, stage := range append(byDepth(stages[0]), stages[1:]...) {
		if err := eachMember(stage, func(m member) error { return s.copy(ctx, from+m.rest, to+m.rest, m) }); err != nil {
			return explain("move", from, err)
		}
	}
	return explain("move", from, s.removeMembers(ctx, from, stages))
}

// maxCopy is what one request copies. The service's own limit is 5 GiB, which would take too long.
const maxCopy = 512 << 20

func (s *Store) copy(ctx context.Context, from, to string, m member) error {
	if dir, isFolder := strings.CutSuffix(to, "/"); isFolder {
		return s.mark(ctx, dir)
	}
	source := new(strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(*s.bucket + "/" + *s.key(from))))
	if m.size <= maxCopy {
		_, err := s.client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: s.bucket, Key: s.key(to), CopySource: source, CopySourceIfMatch: m.etag})
		return err
	}
	w := &writer{store: s, ctx: ctx, name: to}
	defer w.Abort()
	if err := w.begin(); err != nil {
		return err
	}
	for offset := int64(0); offset < m.size; offset += maxCopy {
		part, err := s.client.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
			Bucket: s.bucket, Key: s.key(to), UploadId: w.upload, PartNumber: w.nextPart(),
			CopySource: source, CopySourceIfMatch: m.etag, CopySourceRange: new(fmt.Sprintf("bytes=%d-%d", offset, min(offset+maxCopy, m.size)-1)),
		})
		if err != nil {
			return err
		}
		w.parts = append(w.parts, types.CompletedPart{ETag: part.CopyPartResult.ETag, PartNumber: w.nextPart()})
	}
	_, err := w.Commit()
	return err
}
