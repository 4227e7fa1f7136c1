package reports

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/seqdav/seqdav/fs"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// CheckPart returns the version of a part if it is stored just as it was
// published. It reads the part once for each version.
func (c *Catalog) CheckPart(ctx context.Context, p *Partition, part Part) (version string, err error) {
	f, err := c.store.Open(fs.Incidental(ctx), p.PartName(part))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s is missing", p.PartName(part))
	}
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum, ok := c.checksums.Get(f.Info().Version)
	if !ok {
		hash := crc32.New(castagnoli)
		if err := fs.WriteAll(ctx, hash, f); err != nil {
			return "", err
		}
		sum = hash.Sum32()
		c.checksums.Add(f.Info().Version, sum)
	}
	if f.Info().Size != part.Size || sum != part.CRC32C {
		return "", fmt.Errorf("%s is cut or damaged: it does not match its manifest, so rebuild its partition", p.PartName(part))
	}
	return f.Info().Version, nil
}

func (c *Catalog) openPart(ctx context.Context, p *Partition, part Part) (fs.File, error) {
	if _, err := c.CheckPart(ctx, p, part); err != nil {
		return nil, err
	}
	return c.store.Open(ctx, p.PartName(part))
}
