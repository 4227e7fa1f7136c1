package writable

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/seqdav/seqdav/codecs/internal/block"
)

const (
	maxDepth   = 32
	maxEntries = 1 << 20
)

// builtIn are the classes that a map refers to without naming them, by their ids from -127 up.
var builtIn = [...]Class{Array, Boolean, Bytes, Float, Int, Long, Map, MD5Hash, Null, unreadable, SortedMap, Text, unreadable, VInt, VLong}

const unreadable = ^Class(0)

// readArray takes the elements for Text, which is the only class that can be
// recognised: four bytes could as well be a float as an int.
func readArray(dst []byte, c *block.Cursor) []byte {
	dst = append(dst, "ArrayWritable [valueClass=class "+hadoopIO+"Text, values=["...)
	for i, n := int64(0), c.Length(); i < n && c.Err() == nil; i++ {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = Text.readElement(dst, c, 0)
	}
	return append(dst, "]]"...)
}

// readElement is read for a value inside a collection, where Java's toString
// is used even for the classes that TextOutputFormat treats specially.
func (k Class) readElement(dst []byte, c *block.Cursor, depth int) []byte {
	switch k {
	case Null:
		return append(dst, "(null)"...)
	case Text:
		text := ReadText(c)
		if !utf8.Valid(text) {
			text, _ = unicode.UTF8.NewDecoder().Bytes(text) // it replaces, as Java does, and never fails
		}
		return append(dst, text...)
	default:
		return k.read(dst, c, depth)
	}
}

// A mapEntry is where its text is.
type mapEntry struct {
	hash       uint32
	start, end int
}

func (k Class) readMap(dst []byte, c *block.Cursor, depth int) []byte {
	if depth == maxDepth {
		c.Fail(fmt.Errorf("maps are nested more than %d deep", maxDepth))
		return dst
	}
	classes := readClassTable(c)
	count := c.Length()
	if count > maxEntries {
		c.Fail(fmt.Errorf("a map has %d entries, and the limit is %d", count, maxEntries))
	}
	// The entries are written as they are stored, then again in order, and that is moved down.
	entries, start := make([]mapEntry, 0, 16), len(dst)
	for ; count > 0 && c.Err() == nil; count-- {
		key := classes.readID(c)
		entry := mapEntry{hash: key.hashCode(*c), start: len(dst)}
		dst = append(key.readElement(dst, c, depth+1), '=')
		dst = classes.readID(c).readElement(dst, c, depth+1)
		entry.end = len(dst)
		entries = append(entries, entry)
	}
	if k == Map {
		sortAsHashMap(entries)
	}
	ordered := len(dst)
	dst = append(dst, '{')
	for i, entry := range entries {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(dst, dst[entry.start:entry.end]...)
	}
	return append(append(dst[:start], dst[ordered:]...), '}')
}

// A classTable holds the classes that a map names, by id.
type classTable map[int8]Class

func readClassTable(c *block.Cursor) classTable {
	count := c.Byte()
	if count == 0 {
		return nil
	}
	named := classTable{}
	for range count {
		id := int8(c.Byte())
		class, err := Lookup(string(c.Next(int64(c.Uint16()))))
		c.Fail(err)
		named[id] = class
	}
	return named
}

func (named classTable) readID(c *block.Cursor) Class {
	id := int8(c.Byte())
	if at := uint(int(id) + 127); at < uint(len(builtIn)) && builtIn[at] != unreadable {
		return builtIn[at]
	}
	class, ok := named[id]
	if !ok {
		c.Fail(errors.New("a map holds an ObjectWritable, a TwoDArrayWritable or a class that it does not name"))
	}
	return class
}

// sortAsHashMap puts entries in the order in which a new java.util.HashMap lists them.
func sortAsHashMap(entries []mapEntry) {
	buckets := uint32(16)
	for len(entries) > int(buckets/4*3) {
		buckets *= 2
	}
	bucket := func(e mapEntry) uint32 { return (e.hash ^ e.hash>>16) % buckets }
	slices.SortStableFunc(entries, func(a, b mapEntry) int { return cmp.Compare(bucket(a), bucket(b)) })
}

// hashCode returns Java's hash of the value at c.
func (k Class) hashCode(c block.Cursor) uint32 {
	switch k {
	case Text:
		return hashBytes(ReadText(&c))
	case Bytes:
		return hashBytes(c.Next(c.Length()))
	case UTF8:
		return hashBytes(c.Next(int64(c.Uint16())))
	case Byte, Short, Int, Long, VInt, VLong:
		return uint32(k.readInteger(&c))
	case Float, MD5Hash:
		return c.Uint32()
	case Double:
		return uint32(c.Uint64())
	case Boolean:
		return 1 - uint32(min(c.Byte(), 1))
	default:
		return 0
	}
}

func hashBytes(data []byte) uint32 {
	hash := uint32(1)
	for _, b := range data {
		hash = 31*hash + uint32(int8(b))
	}
	return hash
}
