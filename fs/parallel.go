package fs

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// InParallel calls work for each number below n, in about that order, until a call fails.
func InParallel(ctx context.Context, workers, n int, work func(i int) error) error {
	group, working := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(workers, n) {
		group.Go(func() (err error) {
			for err == nil && working.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= n {
					break
				}
				err = work(i)
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
