// Package fileload loads and exports files with no SQL: it finds out how each
// file is written, and makes the table if there is none. The rows go through DB.Load.
package fileload

import (
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/fileload/sniff"
	"github.com/directload/directload/internal/fileload/spelling"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// A Directory is a data directory that is made only when it is written to.
type Directory interface {
	Reader() *directload.DB
	Writer() (*directload.DB, error)
}

// A Format is a kind of file. The zero value leaves it to the suffix.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	Parquet   Format = "parquet"
	JSONLines Format = "jsonl"
)

// Standard is the name of standard input, or output.
const Standard = "-"

var (
	formatSuffixes = map[string]Format{
		".csv": CSV, ".tsv": CSV, ".txt": CSV, ".tbl": CSV, ".psv": CSV, ".dat": CSV,
		".parquet": Parquet, ".pq": Parquet, ".jsonl": JSONLines, ".ndjson": JSONLines, ".json": JSONLines,
	}
	compressionSuffixes = map[string]sources.Compression{".gz": sources.Gzip, ".zst": sources.Zstd, ".zstd": sources.Zstd, ".deflate": sources.Deflate}
)

// A fileName is the last part of a path or URL, taken apart.
type fileName struct {
	stem, suffix string
	format       Format
	compression  sources.Compression
}

func parseName(file string) (n fileName) {
	if strings.Contains(file, "://") {
		file, _, _ = strings.Cut(file, "?")
	}
	n.stem = path.Base(filepath.ToSlash(file))
	if n.compression = compressionSuffixes[strings.ToLower(path.Ext(n.stem))]; n.compression != "" {
		n.stem = strings.TrimSuffix(n.stem, path.Ext(n.stem))
	}
	n.suffix = strings.ToLower(path.Ext(n.stem))
	if n.format = formatSuffixes[n.suffix]; n.format != "" {
		n.stem = strings.TrimSuffix(n.stem, path.Ext(n.stem))
	}
	return n
}

// A Request describes a load.
type Request struct {
	// Files are paths, patterns, folders, URLs or Standard, which reads Stdin.
	Files       []string
	Stdin       io.Reader
	Format      Format
	Compression sources.Compression

	Database partitionswap.Database
	// Table is by default the name of the files.
	Table string
	// Key and Types shape a table that is created. One that exists must agree with them.
	Key   []string
	Types map[string]value.Type

	// Load gives the partitions and the treatment of duplicates and bad rows.
	Load  directload.LoadOptions
	Rules match.Rules
	// Rejects names a file for the bad rows.
	Rejects string
	DryRun  bool

	// The rest is about delimited text. HasHeader takes the first row for one even if it looks like data.
	Layout    sniff.Hints
	HasHeader bool
	Encoding  string
	Spelling  spelling.Reader

	// Spread, if set, has workers read the files.
	Spread Spread
	// InTurn, if set, can keep each pass over the files waiting. Its done is called after the pass.
	InTurn func(context.Context, directload.Input) (_ directload.Input, done func())
	// Watch, if set, is called as each pass over the files starts, and its result when that has ended.
	Watch func(jobs func() []directload.Job) (stop func())
}

// A Report says what a load did, or in a dry run would do.
type Report struct {
	Table   *table.Table
	Created bool
	Files   int
	Stats   directload.Result
	// Partitions lists those in the load's scope. A table that has none counts as one.
	Partitions []Partition
	// Notes tell of choices that the user may want to overrule.
	Notes []string
	// FirstRejects are the first few bad rows that were left out.
	FirstRejects []error
}

// A Partition is the number of its rows before and after a load.
type Partition struct {
	Name   string `json:"name"`
	Before int64  `json:"rows_before"`
	After  int64  `json:"rows_after"`
}

// tableName is what the files are called, up to any wildcard, if they agree.
func (r *Request) tableName() (string, error) {
	if r.Table != "" {
		return r.Table, nil
	}
	var names []string
	for _, file := range r.Files {
		name := parseName(file).stem
		if wildcard := strings.IndexAny(name, "*?["); wildcard >= 0 {
			name = name[:wildcard]
		}
		names = append(names, strings.Trim(name, "-_. /"))
	}
	if names = slices.Compact(names); len(names) != 1 || table.CheckName(names[0]) != nil {
		return "", loaderr.New(loaderr.BadName, "The names of the files do not give one name for the table: give --table")
	}
	return names[0], nil
}
