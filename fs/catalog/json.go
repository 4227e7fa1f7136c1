package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/seqdav/seqdav/fs"
)

// A document is a JSON file of the layout. Each has the key format.
type document interface {
	Manifest | Revision | statusRecord | pendingRecord | Retraction | SourceColumns | lookupColumns | Definition
}

// ErrNewer is in the error for what a later release has stored.
var ErrNewer = errors.New("needs a newer seqdav")

var errBadManifest = errors.New("not a valid manifest")

// readJSON refuses a newer format before it looks at the rest.
func readJSON[T document](ctx context.Context, store fs.Store, name string) (*T, error) {
	data, err := fs.ReadFile(ctx, store, name)
	if err != nil {
		return nil, err
	}
	var head struct {
		Format int `json:"format"`
	}
	var value T
	if json.Unmarshal(data, &head) == nil && head.Format > Format {
		return nil, fmt.Errorf("%s has format %d, which %w", name, head.Format, ErrNewer)
	}
	if head.Format < 1 || json.Unmarshal(data, &value) != nil {
		return nil, fmt.Errorf("%s is %w", name, errBadManifest)
	}
	return &value, nil
}

func encodeJSON[T document](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(value)
}

// writeJSON makes any folders that the file needs.
func writeJSON[T document](ctx context.Context, store fs.Store, name string, value T) error {
	var data bytes.Buffer
	if err := encodeJSON(&data, value); err != nil {
		return err
	}
	return fs.WriteFile(ctx, store, name, data.Bytes())
}
