package connect

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Options are those of a session, or of a data source.
type Options map[string]string

func (o Options) as(field string) (text string) {
	for key, value := range o {
		text += fmt.Sprintf(" %s {key: %q value: %q}", field, key, value)
	}
	return text
}

// Set changes the Session's settings. It returns the folder, below that of a task, in which the Session's files are.
func (s *Session) Set(ctx context.Context, settings Options) (folder string, _ error) {
	err := s.call(ctx, "Config", "operation {set {"+settings.as("pairs")+"}}", func(response message) {
		folder = response.get("server_side_session_id").String()
	})
	return folder, err
}

func (s *Session) command(ctx context.Context, command string, use func(message)) error {
	return s.call(ctx, "ExecutePlan", "plan {command {"+command+"}}", use)
}

// Exec runs a statement that gives no rows.
func (s *Session) Exec(ctx context.Context, sql string) error {
	return s.command(ctx, fmt.Sprintf("sql_command {input {sql {query: %q}}}", sql), nil)
}

// A Source is some files that Spark can read.
type Source struct {
	Format, Schema string
	Paths          []string
	Options        Options
}

var wildcard = regexp.MustCompile(`[][{}*?\\]`)

// CreateView gives a Source a name within the Session.
func (s *Session) CreateView(ctx context.Context, name string, source Source) error {
	var paths strings.Builder
	for _, path := range source.Paths {
		fmt.Fprintf(&paths, " paths: %q", wildcard.ReplaceAllString(path, `\$0`))
	}
	return s.command(ctx, fmt.Sprintf("create_dataframe_view {name: %q input {read {data_source {format: %q schema: %q %s %s}}}}",
		name, source.Format, source.Schema, &paths, source.Options.as("options")), nil)
}

// A Field is a column of a result. Its Kind is the protocol's name for its type, such as long or timestamp_ntz.
type Field struct {
	Name, Kind string
	Scale      int // of a decimal
}

// Describe returns the columns of a query without running it.
func (s *Session) Describe(ctx context.Context, sql string) (fields []Field, _ error) {
	err := s.call(ctx, "AnalyzePlan", fmt.Sprintf("schema {plan {root {sql {query: %q}}}}", sql), func(response message) {
		for _, field := range response.child("schema", "schema", "struct").children("fields") {
			dataType := field.child("data_type")
			kind := dataType.WhichOneof(dataType.Descriptor().Oneofs().ByName("kind"))
			fields = append(fields, Field{field.get("name").String(), string(kind.Name()), int(dataType.child("decimal").get("scale").Int())})
		}
	})
	return fields, err
}

// A Write stores the result of a query.
type Write struct {
	SQL string
	// Observe is an aggregate of the query's rows that gives a string.
	Observe string
	// Where and Select are then applied to the rows.
	Where  string
	Select []string

	Format, Path, PartitionBy string
	Options                   Options
}

// Write returns the value of w.Observe, once all files are in place.
func (s *Session) Write(ctx context.Context, w Write) (observed string, err error) {
	// Writes that overlap would get each other's value, if they had the same name for it.
	rows := fmt.Sprintf("common {plan_id: %d} collect_metrics {name: 'write %[1]d' input {sql {query: %q}} metrics {expression_string {expression: %q}}}",
		s.writes.Add(1), w.SQL, w.Observe)
	rows = fmt.Sprintf("filter {input {%s} condition {expression_string {expression: %q}}}", rows, w.Where)
	rows = fmt.Sprintf("project {input {%s}", rows)
	for _, item := range w.Select {
		rows += fmt.Sprintf(" expressions {expression_string {expression: %q}}", item)
	}
	seen := false
	err = s.command(ctx, fmt.Sprintf("write_operation {input {%s}} source: %q path: %q mode: SAVE_MODE_ERROR_IF_EXISTS partitioning_columns: %q %s}",
		rows, w.Format, w.Path, w.PartitionBy, w.Options.as("options")), func(response message) {
		for _, metrics := range response.children("observed_metrics") {
			for _, value := range metrics.children("values") {
				observed, seen = value.get("string").String(), true
			}
		}
	})
	if err == nil && !seen {
		err = errors.New("the cluster did not say what it wrote: seqdav needs Spark 4.0 or later")
	}
	return observed, err
}
