// Command directload bulk-loads partitioned tables, in OceanBase's load dialect of SQL.
package main

import (
	"context"
	"errors"
	"os"
	"reflect"
	"runtime/debug"
	"runtime/pprof"
	_ "time/tzdata" // time_zone takes names on machines that have no zone database.

	"github.com/alecthomas/kong"

	"github.com/directload/directload/internal/console"
	"github.com/directload/directload/internal/shell"
)

type commandLine struct {
	Load   loadCommand   `cmd:"" help:"Load CSV, Parquet or JSON Lines into a table, with no SQL."`
	Export exportCommand `cmd:"" help:"Write a table to a Parquet, CSV or JSON Lines file."`
	Revert revertCommand `cmd:"" help:"Undo the latest load that had --keep-previous."`
	SQL    sqlCommand    `cmd:"" name:"sql" help:"Run SQL from -e, from standard input, or at a prompt."`
	Serve  serveCommand  `cmd:"" help:"Serve the directory to MySQL clients."`
	Worker workerCommand `cmd:"" help:"Read and sort for the loads that are spread over many machines."`
	Check  checkCommand  `cmd:"" help:"Read all tables and report any damage."`
	Backup backupCommand `cmd:"" help:"Copy the directory as it is at one moment."`

	Version    kong.VersionFlag `help:"Print the version."`
	CPUProfile string           `name:"cpu-profile" hidden:"" placeholder:"FILE" help:"Write a CPU profile."`
}

const description = `Bulk-load files into partitioned, keyed tables, as OceanBase's direct load does.

Examples:

  directload load orders.csv --key id
  directload sql -e "CREATE TABLE t (id INT PRIMARY KEY, name TEXT);
    LOAD DATA INFILE 'names.tsv' INTO TABLE t; SELECT COUNT(*) FROM t"`

func main() { os.Exit(run()) }

func run() int {
	var flags commandLine
	command := kong.Parse(&flags, grammar()...)
	ctx, terminal, stop := console.Open()
	defer stop()
	in := &invocation{Console: terminal}
	return in.finish(flags.instrumented(func() error { return in.start(ctx, command) }))
}

func grammar() []kong.Option {
	return []kong.Option{
		kong.Name("directload"), kong.Description(description), kong.UsageOnError(),
		kong.WithHyphenPrefixedParameters(true), kong.KindMapper(reflect.String, kong.MapperFunc(verbatim)),
		kong.Vars{"version": version()}, kong.Exit(func(status int) { os.Exit(min(status, shell.ExitFailure)) }),
	}
}

// instrumented runs a command with the profile and the telemetry that were asked for.
func (c *commandLine) instrumented(run func() error) (err error) {
	if c.CPUProfile != "" {
		file, createErr := os.Create(c.CPUProfile)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	stop, err := startTelemetry(context.Background())
	if err != nil {
		return err
	}
	defer stop()
	return run()
}

// verbatim keeps the bytes of an argument. Kong's own mapper replaces those that are not UTF-8.
func verbatim(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("string")
	target.SetString(token.String())
	return err
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}
