package spec

import (
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/rules"
)

// Config is the aggregator's part of the config file.
type Config struct {
	Timezone  string                    `yaml:"timezone"`
	Refresh   rules.Duration            `yaml:"refresh"`
	Restate   rules.Duration            `yaml:"restate"`
	Engine    string                    `yaml:"engine"`
	Memory    string                    `yaml:"memory"`
	Cores     int                       `yaml:"cores"`
	Codec     string                    `yaml:"codec"`
	Sources   map[string]SourceConfig   `yaml:"sources"`
	Lookups   map[string]LookupConfig   `yaml:"lookups"`
	Datasets  map[string]DatasetConfig  `yaml:"datasets"`
	Workbooks map[string]WorkbookConfig `yaml:"workbooks"`
	// Rules are the share's. They say how the records of a log become lines.
	Rules rules.List `yaml:"rules"`
	// Dir is where the lookups' commands run.
	Dir string `yaml:"-"`
}

const embeddedEngine = "duckdb"

// DefaultConfig returns what holds where the config file is silent.
func DefaultConfig() Config {
	return Config{
		Timezone: "UTC",
		Refresh:  rules.Duration(15 * time.Minute),
		Restate:  rules.Duration(7 * 24 * time.Hour),
		Engine:   embeddedEngine,
		Memory:   "2GB",
	}
}

// A LookupConfig is a small table with a header line.
type LookupConfig struct {
	File string `yaml:"file"`
	Key  List   `yaml:"key"`
	// Columns gives the types of those columns for which a guess will not do.
	Columns Columns `yaml:"columns"`
	// Command prints the table. It is a program and its arguments, or one line for the shell.
	Command       List           `yaml:"command"`
	Timeout       rules.Duration `yaml:"timeout"`
	parse.Dialect `yaml:",inline"`
}

// A DatasetConfig is a report that is built from sources and other datasets.
type DatasetConfig struct {
	From       Inputs            `yaml:"from"`
	Restate    *rules.Duration   `yaml:"restate"`
	Checks     map[string]string `yaml:"checks"`
	CloseAfter *rules.Duration   `yaml:"close_after"`
	Every      string            `yaml:"every"`
	SQL        SQL               `yaml:"sql"`
	Engine     string            `yaml:"engine"`
	Deadline   rules.Duration    `yaml:"deadline"`
}

// SQL is written as one query, or as {duckdb: ..., spark: ...} where the dialects differ.
type SQL struct {
	DuckDB, Spark string
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *SQL) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		s.DuckDB, s.Spark = node.Value, node.Value
		return nil
	}
	var byEngine map[string]string
	err := node.Decode(&byEngine)
	for engine := range byEngine {
		if engine != embeddedEngine && engine != "spark" {
			return fmt.Errorf("line %d: unknown key %s: write %s or spark", node.Line, engine, embeddedEngine)
		}
	}
	s.DuckDB, s.Spark = byEngine[embeddedEngine], byEngine["spark"]
	return err
}

// A WorkbookConfig is an Excel file for each period, or for each value of a column in each period.
type WorkbookConfig struct {
	From     Inputs         `yaml:"from"`
	Every    string         `yaml:"every"`
	Per      string         `yaml:"per"`
	Sheets   []Sheet        `yaml:"sheets"`
	Deadline rules.Duration `yaml:"deadline"`
}

// A Sheet is a table in a Workbook.
type Sheet struct {
	Name string `yaml:"name"`
	SQL  string `yaml:"sql"`
}

// A List of one string may be written without brackets.
type List []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = List{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

// Columns are written as a mapping of names to types, whose order matters.
type Columns []table.Column

// UnmarshalYAML implements yaml.Unmarshaler.
func (c *Columns) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: write columns as {name: type, ...}", node.Line)
	}
	for i := 0; i < len(node.Content); i += 2 {
		*c = append(*c, table.Column{Name: node.Content[i].Value, Type: node.Content[i+1].Value})
	}
	return nil
}
