// Package sqltree parses SQL as far as DuckDB's and Spark's dialects agree: into tokens, nested
// by their brackets. That tells the tables, columns and order of a query on any engine, without cgo.
// It accepts any text, since an engine's own message says best what is wrong.
package sqltree

import (
	"slices"
	"strings"
)

// A Kind is that of a Node.
type Kind int

// The kinds. A comment makes no Node.
const (
	Symbol Kind = iota + 1
	Word        // a keyword, a number, or a name without quotes
	Name        // in double quotes or backticks
	String      // in single quotes
	Raw         // a string that has a prefix, or is between dollar signs
	Group       // in brackets
)

// A Node is a token, or a Group of them.
type Node struct {
	Kind       Kind
	Text       string // without quotes; of a Group, its opening bracket
	Start, End int    // in the SQL
	Children   []Node
}

// Is reports whether the Node is one of some keywords or symbols, which are given in lower case.
func (n Node) Is(texts ...string) bool {
	return (n.Kind == Word || n.Kind == Symbol) && slices.Contains(texts, strings.ToLower(n.Text))
}

// IsName reports whether the Node could be a name.
func (n Node) IsName() bool { return n.Kind == Word || n.Kind == Name }

// Parse returns the Nodes that are outside all brackets.
func Parse(sql string) []Node {
	open := []Node{{}}
	closeGroup := func(end int) {
		group := open[len(open)-1]
		group.End, open = end, open[:len(open)-1]
		open[len(open)-1].Children = append(open[len(open)-1].Children, group)
	}
	for at := 0; at < len(sql); {
		kind, text, length := token(sql[at:])
		node := Node{Kind: kind, Text: text, Start: at, End: at + length}
		at += length
		switch {
		case kind == 0:
		case node.Is("(", "[", "{") && len(open) < deepest:
			node.Kind = Group
			open = append(open, node)
		case node.Is(")", "]", "}") && len(open) > 1:
			closeGroup(at)
		default:
			open[len(open)-1].Children = append(open[len(open)-1].Children, node)
		}
	}
	for len(open) > 1 {
		closeGroup(len(sql))
	}
	return open[0].Children
}

// deepest is more brackets than either engine takes.
const deepest = 2000

// token returns the first of sql. Its Kind is zero for space and comments.
func token(sql string) (kind Kind, text string, length int) {
	word := wordLength(sql)
	switch c := sql[0]; {
	case c <= ' ':
		return 0, "", 1
	case strings.HasPrefix(sql, "--"):
		return 0, "", lengthTo(sql, 0, "\n")
	case strings.HasPrefix(sql, "/*"):
		return 0, "", commentLength(sql)
	case c == '\'':
		text, length = unquote(sql, false)
		return String, text, length
	case c == '"' || c == '`':
		text, length = unquote(sql, false)
		return Name, text, length
	case c == '$' && strings.HasPrefix(sql[1+wordLength(sql[1:]):], "$"):
		tag := sql[:2+wordLength(sql[1:])]
		return Raw, "", lengthTo(sql, len(tag), tag)
	case word == 1 && strings.ContainsRune("rReE", rune(c)) && strings.HasPrefix(sql[1:], "'"):
		text, length = unquote(sql[1:], c == 'e' || c == 'E')
		return Raw, text, 1 + length
	case word > 0:
		return Word, sql[:word], word
	}
	return Symbol, sql[:1], 1
}

func wordLength(sql string) (length int) {
	for ; length < len(sql); length++ {
		if c := sql[length]; c != '_' && c < 0x80 && c-'0' > 9 && (c|0x20)-'a' > 25 {
			break
		}
	}
	return length
}

// lengthTo includes the first end that is at or after from.
func lengthTo(sql string, from int, end string) int {
	if at := strings.Index(sql[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(sql)
}

// commentLength knows that comments nest.
func commentLength(sql string) (length int) {
	for depth := 0; length < len(sql); length++ {
		if strings.HasPrefix(sql[length:], "/*") {
			depth, length = depth+1, length+1
		} else if strings.HasPrefix(sql[length:], "*/") {
			if depth, length = depth-1, length+1; depth == 0 {
				return length + 1
			}
		}
	}
	return len(sql)
}

// unquote takes a doubled quote for one.
func unquote(sql string, backslashEscapes bool) (text string, length int) {
	var inner strings.Builder
	for at := 1; at < len(sql); at++ {
		escapes := at+1 < len(sql) && (sql[at] == sql[0] && sql[at+1] == sql[0] || sql[at] == '\\' && backslashEscapes)
		if escapes {
			at++
		} else if sql[at] == sql[0] {
			return inner.String(), at + 1
		}
		inner.WriteByte(sql[at])
	}
	return inner.String(), len(sql)
}

// Walk calls visit for each Node, in the order of the SQL.
func Walk(nodes []Node, visit func(Node)) {
	for _, node := range nodes {
		visit(node)
		Walk(node.Children, visit)
	}
}

// Split returns the runs of Nodes between a keyword or symbol.
func Split(nodes []Node, separator string) (runs [][]Node) {
	for {
		at := slices.IndexFunc(nodes, func(n Node) bool { return n.Is(separator) })
		if at < 0 {
			return append(runs, nodes)
		}
		runs, nodes = append(runs, nodes[:at]), nodes[at+1:]
	}
}
