package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/console"
	"github.com/directload/directload/internal/progress"
	"github.com/directload/directload/internal/redact"
	"github.com/directload/directload/internal/shell"
	"github.com/directload/directload/internal/sql"
)

// An invocation is one run of a command, in its own process or in the server
// that owns its directory. Each command has the method
//
//	Run(ctx context.Context, in *invocation) error
//
// and works in both places if it takes its streams from in, and opens files through ctx.
type invocation struct {
	console.Console
	// These are set for a command that has directoryFlags.
	engine     *sql.Engine
	openErr    error
	connection *sql.Connection
	// connected, if set, is given the context that ends with the connection.
	connected func(context.Context)
}

// open returns the command's directory, which the command must not close.
func (in *invocation) open() (*sql.Engine, error) { return in.engine, in.openErr }

// notef prints a message to standard error. A lost one changes nothing.
func (in *invocation) notef(format string, args ...any) { _, _ = fmt.Fprintf(in.Err, format, args...) }

// An exitStatus is the error of a command that has printed its own errors.
type exitStatus int

func (exitStatus) Error() string { return "the command failed" }

func (in *invocation) run(ctx context.Context, command *kong.Context) error {
	_, serves := selected(command).(*serveCommand)
	if in.engine != nil && !serves {
		ctx, in.connection = in.engine.Connect(ctx, sql.Client{Host: "localhost"})
		defer in.connection.Close()
		if in.connected != nil {
			in.connected(ctx)
		}
	}
	// Statements show themselves, one at a time.
	if _, isShell := selected(command).(*sqlCommand); in.connection != nil && !isShell {
		var end func()
		ctx, end = in.connection.Begin(ctx, describe(command.Args))
		defer end()
	}
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(in)
}

func selected(command *kong.Context) any { return command.Selected().Target.Addr().Interface() }

func describe(args []string) string {
	text := "directload"
	for _, arg := range args {
		text += " " + redact.Secrets(arg)
	}
	return text
}

// finish prints a command's error, and returns its exit status.
func (in *invocation) finish(err error) int {
	var status exitStatus
	if err != nil && !errors.As(err, &status) {
		shell.PrintError(in.Err, err, 0)
		return shell.ExitStatus(err)
	}
	return int(status)
}

// progressBar returns what draws the command's own loads, or nil if there is no terminal for it.
func (in *invocation) progressBar() func(jobs func() []directload.Job) (stop func()) {
	if !in.ErrRedraws {
		return nil
	}
	return func(jobs func() []directload.Job) func() {
		return progress.Watch(in.Err, func() []directload.Job { return in.connection.Own(jobs()) })
	}
}
