package main

import (
	"context"
	"io"

	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/shell"
	"github.com/directload/directload/loaderr"
)

type exportCommand struct {
	File string `arg:"" help:"A new file, an s3:// or oss:// URL, or - for standard output."`

	Table     string   `required:"" placeholder:"NAME" help:"The table."`
	Partition []string `placeholder:"NAMES" help:"Export only these partitions."`
	Format    string   `enum:",csv,parquet,jsonl" default:"" placeholder:"NAME" help:"csv, parquet or jsonl (default: by suffix, or csv for standard output)."`
	Profile   bool     `help:"Print where the time went to standard error."`
	databaseFlags
	directoryFlags
}

// Help is the long description, for kong.
func (*exportCommand) Help() string {
	return `The file appears whole or not at all, and 'directload load' reads it back to the same rows. Text is compressed if its name ends in .gz or .zst.

Examples:

  directload export --table orders orders.parquet
  directload export --table sales --partition p2024 sales-2024.csv.gz
  directload export --table events --format jsonl - | jq .kind`
}

// Run is called by kong.
func (c *exportCommand) Run(ctx context.Context, in *invocation) error {
	request := fileload.ExportRequest{Table: c.Table, Partitions: c.Partition, File: c.File, Stdout: in.Out, Format: fileload.Format(c.Format)}
	if c.File == fileload.Standard && in.OutTerminal {
		if request.Stdout = (screen{in.Out}); request.Format == fileload.Parquet {
			return loaderr.New(loaderr.BadArgument, "Parquet is not for a terminal: name a file, or redirect standard output")
		}
	}
	engine, err := in.open()
	if err != nil {
		return err
	}
	stats, err := fileload.Export(ctx, engine.Reader().In(c.database()), request)
	if err != nil {
		return err
	}
	in.notef("Exported %s (%.3f sec)\n", counted(stats.Stages[0].RowsOut, "row"), stats.Elapsed.Seconds())
	if c.Profile {
		in.notef("%s", shell.Profile(stats))
	}
	return nil
}

// A screen makes whole rows printable.
type screen struct{ terminal io.Writer }

func (s screen) Write(rows []byte) (int, error) {
	_, err := io.WriteString(s.terminal, shell.Printable(string(rows)))
	return len(rows), err
}
