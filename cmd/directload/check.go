package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/shell"
	"github.com/directload/directload/loaderr"
)

type checkCommand struct{ directoryFlags }

// Help is the long description, for kong.
func (*checkCommand) Help() string {
	return `It reads every table, and verifies checksums, the order of keys, the partition of each row, counts and indexes. Loads may run meanwhile. On damage it lists what is affected and exits with 1.

Example:

  directload check --dir /var/lib/directload`
}

// Run is called by kong.
func (c *checkCommand) Run(ctx context.Context, in *invocation) error {
	db, err := in.existing(c.Dir)
	if err != nil {
		return err
	}
	report, err := db.Check(ctx)
	var out strings.Builder
	for _, problem := range report.Problems {
		fmt.Fprintln(&out, problem)
	}
	if len(report.Problems) > 0 {
		err = loaderr.New(loaderr.Corrupt, "Directory %s is damaged (%s): overwrite or truncate the partitions named, or restore a backup",
			loaderr.Quote(c.Dir), counted(int64(len(report.Problems)), "problem"))
	} else if err == nil {
		fmt.Fprintf(&out, "Checked %s in %s and %s: no damage\n", counted(report.Rows, "row"), counted(int64(report.Tables), "table"), counted(int64(report.Files), "file"))
	}
	_, printErr := fmt.Fprint(in.Out, shell.Printable(out.String()))
	return cmp.Or(err, printErr)
}

// existing refuses a directory that has not been made, since a mistyped name would pass for a sound and empty one.
func (in *invocation) existing(dir string) (*directload.DB, error) {
	engine, err := in.open()
	if err != nil {
		return nil, err
	}
	if !engine.Exists() {
		return nil, loaderr.New(loaderr.NoSuchFile, "Directory %s does not exist: give --dir", loaderr.Quote(dir))
	}
	return engine.Reader(), nil
}
