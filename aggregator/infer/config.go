package infer

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/rotation"
	"github.com/seqdav/seqdav/fs/view"
)

var (
	plain    = regexp.MustCompile(`^[\pL_/][\pL\pN_./*-]*$`)
	special  = regexp.MustCompile(`[\\*?[\]{},]`)
	changing = regexp.MustCompile(`\d.*`)
)

// scalar returns a text as YAML, on one line, in a form that is safe inside brackets.
func scalar(text string) string {
	if encoded, _ := yaml.Marshal(text); plain.MatchString(text) && string(encoded) == text+"\n" { // a string cannot fail
		return text
	}
	if strconv.CanBackquote(text) {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text)
}

func list(texts []string) string {
	var items []string
	for _, text := range texts {
		items = append(items, scalar(text))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// Pattern returns one that matches some logs of a share, and those that will follow them. It leaves out
// others beside them, such as an error.log, but takes any folder or end of a name that has digits.
func Pattern(names []string) string {
	var patterns []string
	for _, name := range names {
		name, _ = view.TextName(name)
		name, _ = rotation.Before(name)
		elements := strings.Split(special.ReplaceAllString(name, `?`), "/")
		for i, element := range elements {
			extension := path.Ext(element)
			if i < len(elements)-1 || changing.MatchString(extension) {
				extension = ""
			}
			elements[i] = changing.ReplaceAllString(strings.TrimSuffix(element, extension), "*") + extension
		}
		patterns = append(patterns, strings.Join(elements, "/"))
	}
	if patterns = distinct(patterns); len(patterns) > 1 {
		return "{" + strings.Join(patterns, ",") + "}"
	}
	return patterns[0]
}

// Config returns a config file with the source, and one dataset.
func (g *Guess) Config(root, files string) string {
	var out strings.Builder
	line := func(text, comment string) {
		if comment != "" {
			text += "  # " + strings.Join(strings.Fields(strings.ToValidUTF8(comment, "?")), " ")
		}
		out.WriteString(text + "\n")
	}
	key := func(name, value, comment string) {
		if value != "" {
			line("    "+name+": "+scalar(value), comment)
		}
	}
	line("root: "+scalar(root), "the share: all in it is served, and the reports go in its folder reports")
	line("timezone: UTC", "of the reports' periods, and of the logs' times that name no zone. Set it before the first run")
	line("sources:\n  logs:", "")
	key("files", files, "rotated and compressed ones match too")
	key("format", g.Syntax, map[string]string{parse.Combined: "its columns are " + strings.Join(table.Names(g.Columns), ", "), parse.W3C: "its times are in UTC"}[g.Syntax])
	if key("pattern", g.Pattern, ""); g.Multiline {
		line("    multiline: true", "other lines, such as a stack trace, belong to the message before them")
	}
	key("separator", g.Separator, "")
	key("decimal_mark", g.DecimalMark, "")
	key("null_text", g.NullText, "")
	key("time_format", g.TimeFormat, "")
	if g.Doubt != nil {
		line("  ", g.Doubt.Cause+". Take the # from the line that is right, or write your own.")
		for _, choice := range g.Doubt.Choices {
			line("    # "+g.Doubt.Key+": "+scalar(choice), "")
		}
	}
	if g.Syntax != parse.Combined {
		key("time", g.Time, "decides a row's period")
		line("    columns:", g.Notes[""])
		for _, column := range g.Columns {
			line("      "+scalar(column.Name)+": "+describe(column.Type, g.From[column.Name]), g.Notes[column.Name])
		}
	}
	if len(g.Optional) > 0 {
		line("    optional: "+list(g.Optional), "some rows lack them")
	}
	name, every, why := "hourly", "hour", ""
	if slices.Contains(g.Columns, table.Column{Name: g.Time, Type: table.Date}) {
		name, every, why = "daily", "day", "the logs have no time of day"
	}
	line("datasets:\n  "+name+":", fmt.Sprintf("read it as reports/%s.txt", name))
	line("    from: logs\n    every: "+every, why)
	line("    sql: select count(*) as events from logs", "")
	return out.String()
}

func describe(columnType string, from []string) string {
	switch len(from) {
	case 0:
		return columnType
	case 1:
		return fmt.Sprintf("{type: %s, from: %s}", columnType, scalar(from[0]))
	}
	return fmt.Sprintf("{type: %s, from: %s}", columnType, list(from))
}
