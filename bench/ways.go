package main

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/directload/directload"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/parquet"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// The ways in.
const (
	bySQL     = "sql"
	byCommand = "command"
	byAPI     = "Go API"
	byServer  = "server"
)

func wayName(way string) string { return "directload, " + way }

const memoryLimit = 256 << 20

// A job is how a load differs from the plain one.
type job struct {
	// limited runs under memoryLimit. reload replaces partition p0 of a table that is there.
	limited, reload bool
}

func isParquet(path string) bool { return strings.HasSuffix(path, ".parquet") }

// waysIn returns the same load through each way in. Only SQL can state the
// table's definition, so for the others the empty table is made beforehand.
func (e entry) waysIn(j job) []*contender {
	var common, api []string
	create, script := e.plainCreate("t"), e.loadData("t", "", "")
	flags := []string{"--no-header", "--delimiter", e.data.format.FieldTerminator, "--null", `\N`}
	if isParquet(e.input) {
		script, flags = fmt.Sprintf("LOAD DATA FROM FILES (LOCATION = %s, FORMAT = (TYPE = 'PARQUET')) INTO TABLE t;", sqlString(e.input)), nil
	}
	if e.data.twice {
		flags = append(flags, "--on-duplicate", "replace")
	}
	if j.limited {
		common, api = []string{"--memory-limit", fmt.Sprintf("%dMiB", memoryLimit>>20)}, []string{"limited"}
	}
	if j.reload {
		create, script = "ALTER TABLE t TRUNCATE PARTITION p0;", e.loadData("t", "PARTITION (p0)", "")
		flags, api = append(flags, "--partition", "p0", "--overwrite"), append(api, "reload")
	}
	bySQL, byServer := e.statements(create+script, common...)
	command, library := e.way(byCommand, e.loadFile(e.input, append(flags, common...)...)), e.way(byAPI, e.child("load", api...))
	command.prepare, library.prepare = e.script(create), e.script(create)
	return []*contender{bySQL, command, library, byServer}
}

func (e entry) way(way string, load commandFor) *contender {
	return &contender{name: wayName(way), kind: wayIn, load: load, dump: e.child("dump")}
}

// statements returns the two ways to run a script.
func (e entry) statements(script string, flags ...string) (command, server *contender) {
	server = e.way(byServer, e.child("serve", append([]string{script, e.command, e.inputs}, flags...)...))
	return e.way(bySQL, e.script(script, flags...)), server
}

// loadAsAsked is the Go API's way in.
func (c child) loadAsAsked(ctx context.Context) error {
	input, options := c.text(), &directload.LoadOptions{}
	if isParquet(c.input) {
		input = func(t *table.Table, values value.Options) *pipeline.Pipeline {
			return pipeline.From(parquet.Read(sources.Files(c.input), t, match.Rules{}, values))
		}
	}
	if c.data.twice {
		options.OnDuplicate = table.Replace
	}
	if slices.Contains(c.args, "reload") {
		options.Partitions, options.Overwrite = []string{"p0"}, directload.OverwriteNamed
	}
	if slices.Contains(c.args, "limited") {
		c.options.MemoryLimit = memoryLimit
		debug.SetMemoryLimit(memoryLimit * 3 / 4) // The library leaves the collector to its host.
	}
	return c.withDB(func(db *directload.DB) error {
		_, err := db.Load(ctx, "t", input, options)
		return err
	})
}
