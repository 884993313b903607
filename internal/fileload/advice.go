package fileload

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/directload/directload/internal/fileload/spelling"
	"github.com/directload/directload/loaderr"
)

// inFlags turns the library's remedies, which are in terms of SQL and of Go, into flags.
var inFlags = strings.NewReplacer(
	"REPLACE keeps the later row and IGNORE the earlier", "give --on-duplicate replace to keep the later row, or --on-duplicate ignore for the earlier",
	"name the input's character set, or use a binary type", encodingAdvice,
	"name the input's character set", encodingAdvice,
	"Field 4 has a value, and no name in the header: name it, or remove the value", "Field 4 has a value, and no column: remove it; in a report, move what is in _unread to its columns",
	"check which one the file has", "check --encoding",
	"or load with no enclosure", "or give --no-quotes",
	"complete it, or list the columns that the file has", "complete it",
	"enclose or escape a", "put quotes round a field with a",
	"the field terminator is", "the --delimiter is",
	"this line seems to be a header, so skip it", "this line seems to be a header",
	"use a DATETIME, or drop the time with DATE(...)", "use a DATETIME column",
	`if fields are in quotes, set the enclosure to '"'`, "if fields are in quotes, leave out --no-quotes",
)

const encodingAdvice = "give the file's encoding, as in --encoding windows-1252 or --encoding gbk"

// reword returns a copy of an error that names the flags which settle it.
func (l *load) reword(bad *loaderr.Error) *loaderr.Error {
	err := *bad
	switch err.Message = inFlags.Replace(err.Message); {
	case err.File == "":
	case err.Code == loaderr.UnknownColumn && !strings.Contains(err.Message, "--"):
		err.Message += ": correct the name, or give --ignore-extra to leave the column out"
	case err.Code == loaderr.NoDefault:
		err.Message += ": add it, or give --allow-missing to fill it with its default"
	case errors.Is(bad, spelling.ErrUnsettled) && l.inputs.format == JSONLines && err.Code == loaderr.BadValue:
		err.Message = "Incorrect number: write it as JSON does, with a decimal point and no commas, or load it into a column of text"
	case errors.Is(bad, spelling.ErrUnsettled) && l.isInferred(err.Column):
		err.Message += ", or keep the column as text with --type"
	}
	return &err
}

// advise rewords the error that ends a load.
func (l *load) advise(err error) error {
	var bad *loaderr.Error
	if errors.Is(err, context.Canceled) {
		return &loaderr.Error{Code: loaderr.Interrupted, Message: "The load was interrupted, and no row was loaded", Cause: err}
	} else if !errors.As(err, &bad) {
		return err
	}
	reworded := l.reword(bad)
	if bad.Row != nil && !errors.Is(bad, spelling.ErrUnsettled) && l.Load.MaxErrors > 0 && l.report.Stats.Rejected > l.Load.MaxErrors {
		reworded.Message = fmt.Sprintf("More bad rows than --max-errors %d allows: %s", l.Load.MaxErrors, reworded.Message)
	}
	return reworded
}

func atLine(err error, line int64) error {
	var numbered *loaderr.Error
	if errors.As(err, &numbered) {
		numbered.Line = line
	}
	return err
}

func excerpt(value string) string { return loaderr.Quote(fmt.Sprintf("%.40s", value)) }

var urlScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+]+://`)

// checkIsPath names only the scheme of a URL, since the rest may hold a secret.
func checkIsPath(name string) error {
	if scheme := urlScheme.FindString(name); scheme != "" {
		return loaderr.New(loaderr.NotSupported, "A URL must start with s3:// or oss://, not %s: for another, pipe the data through -", scheme)
	}
	return nil
}
