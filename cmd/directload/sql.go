package main

import (
	"context"
	"strings"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/shell"
)

type sqlCommand struct {
	Execute         *string `short:"e" placeholder:"STATEMENTS" help:"Run these statements, and not those on standard input."`
	SkipColumnNames bool    `short:"N" help:"Print no header above rows."`
	Table           bool    `short:"t" help:"Print rows in boxes, as the prompt does."`
	Force           bool    `short:"f" help:"Go on after an error. The exit status still tells of it."`
	Mode            string  `enum:"mysql,oracle" default:"mysql" help:"The dialect: mysql or oracle."`
	Profile         bool    `help:"After each load, print where its time went to standard error."`
	directoryFlags
}

// Help is the long description, for kong.
func (*sqlCommand) Help() string {
	return `Outside a prompt, standard output holds only rows, separated by tabs. The exit status is 1 after an error, or 75 if it is worth retrying.

Examples:

  directload sql < dump.sql
  directload sql -e "CREATE TABLE sales (id INT PRIMARY KEY, amount DECIMAL(9,2))
    PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (1000),
                             PARTITION p1 VALUES LESS THAN MAXVALUE)"
  directload sql --profile -e "LOAD DATA /*+ direct(true, 0) */ INFILE 'sales.csv'
    INTO TABLE sales PARTITION (p1) FIELDS TERMINATED BY ',' IGNORE 1 LINES"
  directload sql -N -e "SELECT SUM(amount) FROM sales PARTITION (p1)"`
}

// Run is called by kong.
func (c *sqlCommand) Run(ctx context.Context, in *invocation) error {
	engine, err := in.open()
	if err != nil {
		return err
	}
	session, err := in.connection.NewSession(modes[c.Mode])
	if err != nil {
		return err
	}
	defer session.Close()
	s := &shell.Shell{Session: session, Out: in.Out, Err: in.Err, NoHeader: c.SkipColumnNames, Boxes: c.Table, Force: c.Force, Profile: c.Profile}
	if watch := in.progressBar(); watch != nil {
		s.Watch = func() func() { return watch(func() []directload.Job { return engine.Reader().Jobs() }) }
	}
	if status := c.runShell(ctx, in, s); status != 0 {
		return exitStatus(status)
	}
	return nil
}

func (c *sqlCommand) runShell(ctx context.Context, in *invocation, s *shell.Shell) (status int) {
	switch {
	case c.Execute != nil:
		s.Boxes = s.Boxes || in.OutTerminal
		return s.RunScript(ctx, strings.NewReader(*c.Execute))
	case in.InTerminal && in.OutTerminal:
		return s.RunPrompt(ctx, in.Keyboard, in.Interrupts)
	}
	return s.RunScript(ctx, in.In)
}
