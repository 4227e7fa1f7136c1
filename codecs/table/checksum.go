package table

import "github.com/cespare/xxhash/v2"

// A Checksum stands for a set of rows, whatever their order.
type Checksum struct {
	Rows   int64  `json:"rows"`
	Digest uint64 `json:"digest,string"` // the sum of the rows' hashes
}

// Add adds the rows of other.
func (c *Checksum) Add(other Checksum) {
	c.Rows += other.Rows
	c.Digest += other.Digest
}

// Plus returns the rows of both.
func (c Checksum) Plus(other Checksum) Checksum {
	c.Add(other)
	return c
}

// HashRow returns the hash of a row's text that a Checksum sums.
// It is XXH64 with the seed of Spark's xxhash64, so that a cluster can compute it too.
func HashRow(row []byte) uint64 {
	var hash xxhash.Digest
	hash.ResetWithSeed(42)
	_, _ = hash.Write(row) // never fails
	return hash.Sum64()
}
