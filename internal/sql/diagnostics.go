package sql

import "github.com/directload/directload/loaderr"

// mostDiagnostics is how many warnings a statement keeps. All are counted.
const mostDiagnostics = 1024

// diagnostics are the notes, warnings and error of one statement.
type diagnostics struct {
	kept  []diagnostic
	count int64
}

type diagnostic struct {
	level   string
	code    loaderr.Code
	message string
}

const (
	levelNote    = "Note"
	levelWarning = "Warning"
	levelError   = "Error"
)

func (d *diagnostics) add(level string, err error) {
	if d.count++; len(d.kept) < mostDiagnostics || level == levelError {
		d.kept = append(d.kept, diagnostic{level, loaderr.CodeOf(err), err.Error()})
	}
}

// excuse turns an error with the given number into a note, as IF EXISTS and IF NOT EXISTS ask.
func (x *execution) excuse(asked bool, code loaderr.Code, err error) error {
	if err == nil || !asked || loaderr.CodeOf(err) != code {
		return err
	}
	x.raised.add(levelNote, err)
	return nil
}

// showsDiagnostics is true of the statements that leave the warnings before them in place.
func (x *execution) showsDiagnostics() bool {
	show := x.parsed.Show
	return show != nil && (show.Warnings || show.Errors)
}
