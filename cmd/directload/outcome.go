package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/directload/directload/internal/console"
	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/shell"
	"github.com/directload/directload/loaderr"
)

// An outcome is what `directload load` prints.
type outcome struct {
	Table   string `json:"table,omitempty"`
	DryRun  bool   `json:"dry_run"`
	Created bool   `json:"created"`
	Schema  string `json:"schema,omitempty"`
	Files   int    `json:"files"`
	// AlreadyLoaded is when the load with this label and input happened.
	AlreadyLoaded time.Time `json:"already_loaded,omitzero"`

	Read     int64   `json:"read"`
	Loaded   int64   `json:"loaded"`
	Replaced int64   `json:"replaced"`
	Skipped  int64   `json:"skipped"`
	Rejected int64   `json:"rejected"`
	Empty    int64   `json:"empty"`
	Seconds  float64 `json:"seconds"`

	Rejects    string               `json:"rejects,omitempty"`
	Partitions []fileload.Partition `json:"partitions,omitempty"`
	Notes      []string             `json:"notes,omitempty"`
	Error      *failure             `json:"error,omitempty"`

	report fileload.Report
}

type failure struct {
	Code    loaderr.Code `json:"code"`
	Message string       `json:"message"`
	File    string       `json:"file,omitempty"`
	Line    int64        `json:"line,omitempty"`
	Column  string       `json:"column,omitempty"`
	Value   string       `json:"value,omitempty"`
}

func (o *outcome) take(r fileload.Report) {
	s := r.Stats
	o.report, o.Created, o.Files, o.Partitions, o.Notes = r, r.Created, r.Files, r.Partitions, r.Notes
	o.Read, o.Loaded, o.Replaced, o.Skipped, o.Rejected, o.Empty = s.Read, s.Stored, s.Replaced+s.Displaced, s.Skipped, s.Rejected, s.Filtered
	if s.AlreadyLoaded != nil {
		o.AlreadyLoaded = s.AlreadyLoaded.Time
	}
	if o.Seconds = s.Elapsed.Seconds(); r.Table != nil {
		o.Table = r.Table.Name()
	}
}

// print returns the error of the load, for main to print.
func (o *outcome) print(to console.Console, err error, asJSON, profile bool) error {
	if err != nil {
		bad := &loaderr.Error{Message: err.Error()}
		errors.As(err, &bad)
		*o = outcome{Table: o.Table, DryRun: o.DryRun, Files: o.Files, Notes: o.Notes, Error: &failure{loaderr.CodeOf(err), bad.Message, bad.File, bad.Line, bad.Column, bad.Value}}
	}
	var out, messages bytes.Buffer
	if asJSON {
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(o) // No part of an outcome can fail to marshal.
	} else {
		o.describe(&out, &messages)
	}
	if profile {
		messages.WriteString(shell.Profile(o.report.Stats.Stats))
	}
	_, _ = io.WriteString(to.Err, shell.Printable(messages.String())) // A lost message changes nothing.
	_, printErr := io.WriteString(to.Out, shell.Printable(out.String()))
	return cmp.Or(err, printErr)
}

func (o *outcome) describe(out, messages *bytes.Buffer) {
	for _, note := range o.Notes {
		fmt.Fprintf(messages, "Note: %s\n", note)
	}
	for _, bad := range o.report.FirstRejects {
		fmt.Fprintf(messages, "Rejected: %v\n", bad)
	}
	if o.Error != nil {
		return
	}
	if earlier := o.report.Stats.AlreadyLoaded; earlier != nil {
		fmt.Fprintf(out, "Already loaded: label %s put %s from this input into %s at %s, so nothing was changed\n",
			loaderr.Quote(earlier.Name), counted(earlier.Rows, "row"), loaderr.Quote(o.Table), earlier.Time.Format(time.RFC3339))
		return
	}
	if o.Schema != "" {
		fmt.Fprintf(out, "%s;\n", o.Schema)
	}
	verb := map[bool]string{false: "Loaded", true: "Would load"}[o.DryRun]
	fmt.Fprintf(out, "%s %s from %s into %s (%.3f sec)\n", verb, counted(o.Loaded, "row"), counted(int64(o.Files), "file"), loaderr.Quote(o.Table), o.Seconds)
	for _, count := range []struct {
		rows int64
		fate string
	}{{o.Replaced, "replaced by a later row"}, {o.Skipped, "ignored as duplicate"}, {o.Empty, "passed over as empty"}, {o.Rejected, o.whereRejected()}} {
		if count.rows > 0 {
			fmt.Fprintf(out, "%s %s\n", counted(count.rows, "row"), count.fate)
		}
	}
	if !o.DryRun {
		return
	}
	for _, p := range o.Partitions {
		fmt.Fprintf(out, "  %s: %s now, %s after\n", cmp.Or(p.Name, o.Table), counted(p.Before, "row"), humanize.Comma(p.After))
	}
	out.WriteString("Dry run: nothing was changed\n")
}

func (o *outcome) whereRejected() string {
	if o.Rejects == "" {
		return "rejected; --rejects FILE lists them"
	}
	return "rejected; see " + loaderr.Quote(o.Rejects)
}

func counted(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}
