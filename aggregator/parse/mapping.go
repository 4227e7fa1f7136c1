package parse

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/seqdav/seqdav/codecs/table"
)

// A Mapping says where a log's values come from. All of it may be left out.
type Mapping struct {
	// From has the fields that are joined into a column, for each that does not take the field of its own name.
	From      map[string][]string `yaml:"-"`
	Pattern   string              `yaml:"pattern"`
	Multiline bool                `yaml:"multiline"`
	// Timezone is that of the timestamps that carry no offset.
	Timezone string `yaml:"timezone"`
}

// Suffix ends a key that stands for a Format. It is different for different Mappings, and empty for the zero one.
func (m Mapping) Suffix() string {
	if len(m.From) == 0 && m.Pattern == "" && !m.Multiline && m.Timezone == "" {
		return ""
	}
	return fmt.Sprintf(" %q %q %t %q", m.From, m.Pattern, m.Multiline, m.Timezone)
}

// FieldsOf returns those that a column takes.
func (m Mapping) FieldsOf(column string) []string {
	if from := m.From[column]; len(from) > 0 {
		return from
	}
	return []string{column}
}

// Required returns the fields of the columns that are not Optional.
func (f *Format) Required() map[string]bool {
	optional, required := map[string]bool{}, map[string]bool{}
	for _, column := range f.Optional {
		optional[column] = true
	}
	for _, column := range f.Columns {
		for _, field := range f.FieldsOf(column.Name) {
			if !optional[column.Name] {
				required[field] = true
			}
		}
	}
	return required
}

// CheckPattern takes a Format of any Syntax.
func (f *Format) CheckPattern() error {
	if f.Syntax != Regex {
		if f.Pattern != "" || f.Multiline {
			return errors.New("pattern and multiline are for format: regex")
		}
		return nil
	}
	pattern, err := regexp.Compile(f.Pattern)
	if err != nil {
		return err
	}
	groups := slices.DeleteFunc(slices.Clone(pattern.SubexpNames()), func(name string) bool { return name == "" })
	if len(groups) == 0 {
		return errors.New("it needs a named group for each field, as in (?P<level>\\w+)")
	}
	for i, name := range groups {
		if table.IndexName(groups[:i], name) >= 0 {
			return fmt.Errorf("two groups are called %s", name)
		}
	}
	last := groups[len(groups)-1]
	for _, column := range f.Columns {
		if f.Multiline && column.Type != table.Text && table.IndexName(f.FieldsOf(column.Name), last) >= 0 {
			return fmt.Errorf("further lines go to the last group, %s, so its column must be text: or end the pattern with (?P<more>)", last)
		}
	}
	return nil
}

// zones spares each of many small logs the loading of one.
var zones sync.Map

// ownZone returns that of the timestamps that carry no offset.
func (f *Format) ownZone() *time.Location {
	switch {
	case f.Timezone == "" && f.Syntax == W3C:
		return time.UTC
	case f.Timezone == "" || f.Timezone == f.Zone.String():
		return f.Zone
	}
	zone, known := zones.Load(f.Timezone)
	if !known {
		zone, _ = time.LoadLocation(f.Timezone) // checked with the config
		zones.Store(f.Timezone, zone)
	}
	return zone.(*time.Location)
}
