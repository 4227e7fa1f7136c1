package auth

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// WritePrivate replaces a file, in one step, with one that only its owner can read.
func WritePrivate(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".seqdav-private-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp.Name())
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if folder, openErr := os.Open(dir); openErr == nil {
		_, _ = folder.Sync(), folder.Close() // Windows cannot sync a folder
	}
	return err
}

// FirstLine returns a secret as it was meant, from a file or a pipe that may have a BOM or a line end.
func FirstLine(saved []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), saved) // what cannot be decoded will not be right
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSuffix(line, "\r")
}
