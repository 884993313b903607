package main

import (
	"context"
	"fmt"

	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/loaderr"
)

type backupCommand struct {
	Dest string `arg:"" help:"A new or empty folder."`
	directoryFlags
}

// Help is the long description, for kong.
func (*backupCommand) Help() string {
	return `The copy has all tables as they were at one moment, even while a server loads. It is a data directory: to restore it, give it as --dir.

Examples:

  directload backup /mnt/backups/monday
  directload check --dir /mnt/backups/monday`
}

// Run is called by kong.
func (c *backupCommand) Run(ctx context.Context, in *invocation) error {
	db, err := in.existing(c.Dir)
	if err != nil {
		return err
	}
	if c.Dest == "" {
		return loaderr.New(loaderr.BadArgument, "The name of the backup's folder is empty")
	}
	dest, err := caller.Of(ctx).Abs(c.Dest)
	if err != nil {
		return err
	}
	report, err := db.Backup(ctx, dest)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.Out, "Backed up %s in %s to %s\n", counted(report.Rows, "row"), counted(int64(report.Tables), "table"), loaderr.Quote(c.Dest))
	return err
}
