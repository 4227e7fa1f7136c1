// Package memofile keeps a map in a file of the cache, for what is slow to work
// out again. A file that is missing, damaged or cannot be written costs only time.
package memofile

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"github.com/zeebo/xxh3"
)

const checksumSize = 8

// A Map is safe for concurrent use. Of two processes that save one, the last wins.
type Map[V any] struct {
	path   string
	format string

	mu      sync.Mutex
	entries map[string]V
	changed bool
}

// New returns the Map at path, or one that is only in memory if path is empty.
// Change format when the values come to mean something else.
func New[V any](path, format string) *Map[V] { return &Map[V]{path: path, format: format} }

func (m *Map[V]) checksum(data []byte) []byte {
	return binary.BigEndian.AppendUint64(nil, xxh3.HashSeed(data, xxh3.HashString(m.format)))
}

// lock reads the file on first use.
func (m *Map[V]) lock() {
	m.mu.Lock()
	if m.entries != nil {
		return
	}
	data, _ := os.ReadFile(m.path)
	end := len(data) - checksumSize
	isWhole := end >= 0 && bytes.Equal(m.checksum(data[:end]), data[end:])
	if !isWhole || gob.NewDecoder(bytes.NewReader(data)).Decode(&m.entries) != nil || m.entries == nil {
		m.entries = map[string]V{}
	}
}

// Get returns the value for key, if there is one.
func (m *Map[V]) Get(key string) (V, bool) {
	m.lock()
	defer m.mu.Unlock()
	value, ok := m.entries[key]
	return value, ok
}

// Len returns the number of keys.
func (m *Map[V]) Len() int {
	m.lock()
	defer m.mu.Unlock()
	return len(m.entries)
}

// Put sets the value for key. The caller must not change it afterwards.
func (m *Map[V]) Put(key string, value V) {
	m.lock()
	defer m.mu.Unlock()
	m.entries[key], m.changed = value, true
}

// Delete removes a key.
func (m *Map[V]) Delete(key string) {
	m.lock()
	defer m.mu.Unlock()
	_, had := m.entries[key]
	m.changed = m.changed || had
	delete(m.entries, key)
}

// Keep removes the keys that are not wanted.
func (m *Map[V]) Keep(wanted func(key string) bool) {
	m.lock()
	defer m.mu.Unlock()
	before := len(m.entries)
	maps.DeleteFunc(m.entries, func(key string, _ V) bool { return !wanted(key) })
	m.changed = m.changed || len(m.entries) < before
}

// Save writes the file if the Map has changed.
func (m *Map[V]) Save() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.changed || m.path == "" {
		return
	}
	var data bytes.Buffer
	err := errors.Join(gob.NewEncoder(&data).Encode(m.entries), os.MkdirAll(filepath.Dir(m.path), 0o700))
	if err == nil {
		// A reader that comes in the middle finds the checksum wrong.
		err = os.WriteFile(m.path, append(data.Bytes(), m.checksum(data.Bytes())...), 0o600)
	}
	if m.changed = false; err != nil {
		slog.Warn("cannot write to the cache", "error", err)
	}
}
