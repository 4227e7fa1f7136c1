package main

import (
	"bufio"
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/query"
)

func newQueryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "query --config FILE SQL",
		Short:   "Run SQL over the sources, datasets and lookups",
		Example: `  seqdav query --config seqdav.yaml "select country, count(*) from ad where ts::date = '2026-03-02' group by all"`,
		Args:    cobra.ExactArgs(1),
	}
	onShare(cmd, func(s *share, args []string) error {
		out := bufio.NewWriter(cmd.OutOrStdout())
		var leftOut error // it fails the command, or a script would take the result for whole
		warn := func(warning error) { leftOut = errors.Join(leftOut, warning) }
		err := s.aggregator.Query(cmd.Context(), query.Request{SQL: args[0], Warn: warn}, engine.TextSink(out))
		return errors.Join(leftOut, cmp.Or(err, out.Flush()))
	})
	return cmd
}
