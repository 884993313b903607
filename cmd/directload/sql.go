package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/term"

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
func (c *sqlCommand) Run() (err error) {
	engine, err := c.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	session, err := engine.NewSession(modes[c.Mode])
	if err != nil {
		return err
	}
	defer session.Close()
	s := &shell.Shell{Session: session, Out: os.Stdout, Err: os.Stderr, NoHeader: c.SkipColumnNames, Boxes: c.Table, Force: c.Force, Profile: c.Profile}
	if watch := progressBar(); watch != nil {
		s.Watch = func() func() { return watch(func() []directload.Job { return engine.Reader().Jobs() }) }
	}
	if status := c.runShell(s); status != 0 {
		return exitStatus(status)
	}
	return nil
}

func (c *sqlCommand) runShell(s *shell.Shell) (status int) {
	if c.Execute == nil && isTerminal(os.Stdin) && isTerminal(os.Stdout) {
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		interrupts := make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt)
		return s.RunPrompt(ctx, interrupts, historyFile())
	}
	ctx, stop := interruptible()
	defer stop()
	var script io.Reader = os.Stdin
	if c.Execute != nil {
		script = strings.NewReader(*c.Execute)
		s.Boxes = s.Boxes || isTerminal(os.Stdout)
	}
	return s.RunScript(ctx, script)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func historyFile() string {
	if name, set := os.LookupEnv("DIRECTLOAD_HISTORY"); set {
		return name
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".directload_history")
}
