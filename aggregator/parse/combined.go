package parse

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/seqdav/seqdav/codecs/table"
)

// CombinedColumns are the fields of Apache's and nginx's combined format. Their common format lacks the last two.
var CombinedColumns = []table.Column{
	{Name: "ip", Type: table.Text}, {Name: "user", Type: table.Text}, {Name: "ts", Type: table.Timestamp},
	{Name: "method", Type: table.Text}, {Name: "url", Type: table.Text}, {Name: "protocol", Type: table.Text},
	{Name: "status", Type: table.Int}, {Name: "bytes", Type: table.Int}, {Name: "referer", Type: table.Text}, {Name: "agent", Type: table.Text},
}

// mostExtras is how many of the fields that are added at the end have a name.
const mostExtras = 20

var combinedFields = func() []string {
	fields := table.Names(CombinedColumns)
	for i := range mostExtras {
		fields = append(fields, fmt.Sprint("extra", i+1))
	}
	return fields
}()

var (
	errNotCombined = errors.New(`it is not like 192.0.2.1 - - [02/Mar/2026:05:10:00 +0000] "GET / HTTP/1.1" 200 512, or it is cut`)
	noBytes        = []byte("0")
)

func splitCombined(rec *record) {
	// A user's name can have brackets and spaces, but no bare quote.
	end := bytes.Index(rec.text, []byte(`] "`))
	start := bytes.LastIndexByte(rec.text[:max(end, 0)], '[')
	if start < 1 {
		rec.fault = errNotCombined
		return
	}
	ip, user := splitClient(rec.text[:start-1])
	request, rest, _ := cutToken(rec.text[end+1:])
	status, rest, _ := cutToken(rest)
	size, rest, ok := cutToken(rest)
	if size = orNull(size); len(size) == 0 {
		size = noBytes // Apache writes - for that
	}
	method, url, protocol := splitRequest(orNull(request))
	rec.fields = append(rec.fields, ip, orNull(user), rec.text[start+1:end], method, url, protocol, orNull(status), size)
	for ok && len(rest) > 1 {
		if len(rec.fields) < len(CombinedColumns) && rest[1] != '"' {
			rec.fields = append(rec.fields, nil) // it is the common format, with more fields
			continue
		}
		var field []byte
		if field, rest, ok = cutToken(rest); len(rec.fields) < len(combinedFields) {
			rec.fields = append(rec.fields, orNull(field))
		}
	}
	if !ok {
		rec.fault = errNotCombined
	}
	if bytes.IndexByte(rec.text, '\\') >= 0 {
		for i, field := range rec.fields {
			rec.fields[i] = unescape(field)
		}
	}
}

// splitClient takes the address, the identity and the user, perhaps after the virtual host that Debian's Apache puts first.
func splitClient(text []byte) (ip, user []byte) {
	ip, rest, _ := bytes.Cut(text, []byte(" "))
	if user, isUsual := bytes.CutPrefix(rest, []byte("- ")); isUsual {
		return ip, bytes.TrimPrefix(user, []byte(`""`))
	}
	more, user, hasNoIdentity := bytes.Cut(rest, []byte(" - "))
	switch {
	case !hasNoIdentity:
		_, user, _ = bytes.Cut(rest, []byte(" "))
	case bytes.HasSuffix(ip, []byte(",")): // a list of proxies
		ip = text[:len(ip)+1+len(more)]
	default:
		ip = more
	}
	return ip, user
}

// cutToken takes a space, and then a word or a text in quotes.
func cutToken(text []byte) (token, rest []byte, ok bool) {
	if len(text) < 2 || text[0] != ' ' {
		return nil, nil, false
	}
	if text[1] == '"' {
		end := closingQuote(text[2:])
		if end < 0 || len(text) > end+3 && text[end+3] != ' ' {
			return nil, nil, false
		}
		return text[2 : 2+end], text[end+3:], true
	}
	end := 1
	for end < len(text) && text[end] != ' ' {
		end++
	}
	return text[1:end], text[end:], true
}

func orNull(field []byte) []byte {
	if len(field) == 1 && field[0] == '-' {
		return field[:0]
	}
	return field
}

// splitRequest gives all of one that is no HTTP as its URL.
func splitRequest(request []byte) (method, url, protocol []byte) {
	letters := 0
	for letters < len(request) && (request[letters]-'A' < 26 || letters > 0 && (request[letters] == '-' || request[letters] == '_')) {
		letters++
	}
	if letters == 0 || letters == len(request) || request[letters] != ' ' {
		return request[:0], request, request[:0]
	}
	method, url = request[:letters], request[letters+1:]
	if last := bytes.LastIndexByte(url, ' '); last >= 0 && bytes.HasPrefix(url[last+1:], []byte("HTTP/")) {
		return method, url[:last], url[last+1:]
	}
	return method, url, url[:0]
}

// unescape leaves a field as it is written unless it stands for text that can be shown.
func unescape(field []byte) []byte {
	if bytes.IndexByte(field, '\\') < 0 {
		return field
	}
	var text []byte
	for rest := field; len(rest) > 0; {
		var err error
		switch {
		case rest[0] != '\\':
			text, rest = append(text, rest[0]), rest[1:]
		case len(rest) > 1 && (rest[1] == '"' || rest[1] == '\\'):
			text, rest = append(text, rest[1]), rest[2:]
		case len(rest) > 3 && rest[1] == 'x':
			text, err = hex.AppendDecode(text, rest[2:4])
			rest = rest[4:]
		default:
			return field
		}
		if err != nil {
			return field
		}
	}
	if !utf8.Valid(text) || bytes.ContainsFunc(text, unicode.IsControl) {
		return field
	}
	return text
}
