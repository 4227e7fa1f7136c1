package spark

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// partitionsAtOnce keeps a statement within the time that a metastore allows.
const partitionsAtOnce = 500

var notInHiveNames = regexp.MustCompile(`\W`)

// DefineTable returns statements, for Hive and Spark alike, that make a table of a dataset's current revisions.
// They replace any table of its name in the database.
func (o Options) DefineTable(database string, dataset *spec.Dataset, stored []*catalog.Partition) (string, error) {
	stored = slices.DeleteFunc(slices.Clone(stored), func(p *catalog.Partition) bool { return !p.IsServed() })
	all, err := tableColumns(dataset, stored)
	if err != nil {
		return "", err
	}
	var fields, partitions []string
	for _, column := range all {
		hiveType := dialect.TypeOf(column)
		if column.Type == table.Timestamp {
			hiveType = "TIMESTAMP"
		}
		fields = append(fields, "  "+hiveName(column.Name)+" "+hiveType)
	}
	location, err := o.Locate(dataset.Dir)
	if err != nil {
		return "", err
	}
	for _, p := range stored {
		partitions = append(partitions, fmt.Sprintf("\n  PARTITION (period_start = '%s') LOCATION %s",
			p.Current.Period, hiveText(location+strings.TrimPrefix(p.RevisionDir(p.Number()), dataset.Dir))))
	}
	name := hiveName(database) + "." + hiveName(dataset.Name)
	statements := fmt.Sprintf(`CREATE DATABASE IF NOT EXISTS %s;
DROP TABLE IF EXISTS %s;
CREATE EXTERNAL TABLE %[2]s (
%s
) PARTITIONED BY (period_start STRING)
ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
WITH SERDEPROPERTIES ('field.delim' = '\t', 'serialization.null.format' = '')
STORED AS SEQUENCEFILE
LOCATION %s;
`, hiveName(database), name, strings.Join(fields, ",\n"), hiveText(location))
	for some := range slices.Chunk(partitions, partitionsAtOnce) {
		statements += "ALTER TABLE " + name + " ADD" + strings.Join(some, "") + ";\n"
	}
	return statements, nil
}

// tableColumns refuses a dataset that such a table would give wrongly, since that reads fields by position and rounds to its own types.
func tableColumns(dataset *spec.Dataset, stored []*catalog.Partition) (all []table.Column, _ error) {
	if dataset.IsWorkbook() || len(stored) == 0 {
		return nil, fmt.Errorf("%s has no report to make a table of", dataset.Name)
	}
	for _, p := range slices.Backward(stored) {
		if p.Current == nil {
			return nil, fmt.Errorf("%s could not be built, and a table would skip it: %s", p.Dir, p.Status.Reason)
		}
		if p.Damage != "" {
			return nil, fmt.Errorf("%s has to be rebuilt, since %s", p.Dir, p.Damage)
		}
		own := p.Current.Columns
		if shared := min(len(own), len(all)); !slices.Equal(own[:shared], all[:shared]) {
			return nil, fmt.Errorf("%s has other columns than later partitions, and a table can only have more at the end: rebuild it", p.Dir)
		}
		if len(own) > len(all) {
			all = own
		}
	}
	return all, nil
}

func hiveName(name string) string { return dialect.Name(notInHiveNames.ReplaceAllString(name, "_")) }

func hiveText(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, ";", `\073`, "$", `\044`).Replace(text) + "'"
}
