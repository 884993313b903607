package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/fileload/sniff"
	"github.com/directload/directload/internal/fileload/spelling"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

type loadCommand struct {
	Files []string `arg:"" name:"file" help:"Files, patterns, folders, s3:// or oss:// URLs, or - for standard input."`

	Table     string   `placeholder:"NAME" help:"The table, which is created if there is none (default: the name of the file)."`
	Partition []string `placeholder:"NAMES" help:"Load only these partitions; a row of any other is a bad row."`
	DryRun    bool     `help:"Check everything, duplicates included, and change nothing."`
	JSON      bool     `name:"json" help:"Print the outcome as one JSON object."`
	Profile   bool     `help:"Print where the time went to standard error."`
	databaseFlags
	directoryFlags
	refreshFlags
	spreadFlags

	Key  []string     `group:"A new table" placeholder:"COLUMNS" help:"The primary key."`
	Type []columnType `group:"A new table" placeholder:"COLUMN=TYPE" sep:"none" help:"Give a column a type, such as text or decimal(9,2). May be repeated."`

	OnDuplicate  string `group:"Bad rows" enum:"error,replace,ignore" default:"error" help:"What a row with a key that is taken does: error, replace or ignore."`
	MaxErrors    *int64 `group:"Bad rows" placeholder:"N" help:"Leave out up to N bad rows (default: 0, or with --rejects any number)."`
	Rejects      string `group:"Bad rows" placeholder:"FILE" help:"Write bad rows to this CSV file, which can be mended and loaded."`
	IgnoreExtra  bool   `group:"Bad rows" help:"Leave out the columns that the table lacks."`
	AllowMissing bool   `group:"Bad rows" help:"Fill the columns that a file lacks with their defaults."`
	Round        bool   `group:"Bad rows" help:"Round values that have more places than their column."`

	Format      string `group:"Reading" enum:",csv,parquet,jsonl" default:"" placeholder:"NAME" help:"csv, parquet or jsonl (default: by suffix, or csv)."`
	Compression string `group:"Reading" enum:",none,gzip,zstd,deflate" default:"" placeholder:"NAME" help:"none, gzip, zstd or deflate (default: by suffix)."`
	Delimiter   string `group:"Reading" placeholder:"TEXT" help:"What parts fields; tab or \\t for a tab (default: found in each file)."`
	Header      *bool  `group:"Reading" negatable:"" help:"Whether a row names the columns (default: one does)."`
	Skip        *int   `group:"Reading" placeholder:"N" help:"The rows above the header (default: titles are found)."`
	NoQuotes    bool   `group:"Reading" help:"Read a double quote as ordinary data."`
	Null        string `group:"Reading" placeholder:"WORD" help:"A word for NULL, such as NA or \\N, besides an empty field."`
	Encoding    string `group:"Reading" placeholder:"NAME" help:"The encoding of files with no byte order mark, such as windows-1252 or gbk (default: utf-8)."`
	DateFormat  string `group:"Reading" placeholder:"FORMAT" help:"The order of day, month and year, as in DD/MM/YYYY or %m/%d/%y."`
	Decimal     string `group:"Reading" placeholder:"MARK" help:"The decimal mark: . or ,"`
}

var modes = map[string]table.Mode{"mysql": table.MySQL, "oracle": table.Oracle}

// databaseFlags say where a table is, for the commands that take no SQL.
type databaseFlags struct {
	Database string `placeholder:"NAME" help:"The database (default: test, or SYS in Oracle mode)."`
	Mode     string `enum:"mysql,oracle" default:"mysql" help:"The mode of the table: mysql or oracle."`
}

func (f databaseFlags) database() partitionswap.Database {
	return partitionswap.Database{Mode: modes[f.Mode], Name: f.Database}
}

// Help is the long description, for kong.
func (*loadCommand) Help() string {
	return `All rows appear at once, or none does. The exit status is 1 after an error, or 75 if it is worth retrying.

Examples:

  directload load orders.csv --key id
  directload load --table orders 'orders-*.csv.gz' --on-duplicate replace
  directload load --table sales --partition p2024 --overwrite 2024.parquet
  directload load --table sales --overwrite --scope loaded --label day-31 --keep-previous 2d day-31.csv
  directload load --table orders export.csv --date-format DD/MM/YYYY --dry-run
  directload load --table orders new.csv --rejects bad.csv
  directload load --table events s3://logs/events/
  zcat old.jsonl.gz | directload load --table events --format jsonl -`
}

// Run is called by kong.
func (c *loadCommand) Run(ctx context.Context, in *invocation) error {
	out := outcome{DryRun: c.DryRun, Rejects: c.Rejects}
	err := c.load(ctx, in, &out)
	return out.print(in.Console, err, c.JSON, c.Profile)
}

func (c *loadCommand) load(ctx context.Context, in *invocation, out *outcome) error {
	request, err := c.request(in)
	if err != nil {
		return err
	}
	engine, err := in.open()
	if err != nil {
		return err
	}
	session, err := in.connection.NewSession(request.Database.Mode)
	if err != nil {
		return err
	}
	defer session.Close()
	request.Load.Notes, request.InTurn = in.connection.Notes(strings.Join(c.Files, ",")), engine.InTurn
	var done func()
	if request.Spread, done, err = c.spread(ctx, in); err != nil {
		return err
	}
	defer done()
	report, err := fileload.Load(ctx, engine, request)
	if refusal, ok := errors.AsType[*loaderr.Error](err); ok && (refusal.Code == loaderr.BadArgument || refusal.Code == loaderr.TooFewRows) {
		refusal.Message = inFlags.Replace(refusal.Message)
	}
	if out.take(report); err == nil && report.Created {
		out.Schema = session.Definition(report.Table)
	}
	return err
}

func (c *loadCommand) request(in *invocation) (r fileload.Request, err error) {
	delimiter := cmp.Or(map[string]string{"tab": "\t", `\t`: "\t"}[c.Delimiter], c.Delimiter)
	r = fileload.Request{
		Files: c.Files, Stdin: in.In, Format: fileload.Format(c.Format), Compression: sources.Compression(strings.ToUpper(c.Compression)),
		Database: c.database(), Table: c.Table, Key: c.Key, Types: map[string]value.Type{},
		Load: directload.LoadOptions{
			Partitions:  c.Partition,
			OnDuplicate: map[string]table.OnDuplicate{"replace": table.Replace, "ignore": table.Ignore}[c.OnDuplicate],
		},
		Rules: match.Rules{DropUnknown: c.IgnoreExtra, AllowMissing: c.AllowMissing}, Rejects: c.Rejects, DryRun: c.DryRun,
		Layout:    sniff.Hints{Delimiter: delimiter, NoQuotes: c.NoQuotes, Null: c.Null, Skip: c.Skip, NoHeader: c.Header != nil && !*c.Header},
		HasHeader: c.Header != nil && *c.Header, Encoding: c.Encoding, Spelling: spelling.Reader{Null: c.Null, Round: c.Round}, Watch: in.progressBar(),
	}
	if err := c.apply(&r.Load); err != nil {
		return r, err
	}
	for _, t := range c.Type {
		r.Types[t.column] = t.Type
	}
	if c.MaxErrors != nil {
		r.Load.MaxErrors = *c.MaxErrors
	} else if c.Rejects != "" {
		r.Load.MaxErrors = math.MaxInt64
	}
	if r.Load.MaxErrors < 0 || c.Skip != nil && *c.Skip < 0 {
		return r, loaderr.New(loaderr.BadArgument, "--max-errors and --skip cannot be negative")
	}
	if r.Spelling.MarkStated = c.Decimal != ""; c.Decimal == "." || c.Decimal == "," {
		r.Spelling.Mark = c.Decimal[0]
	} else if c.Decimal != "" {
		return r, loaderr.New(loaderr.BadArgument, "--decimal must be a point or a comma, not %s", loaderr.Quote(c.Decimal))
	}
	if r.Spelling.OrderStated = c.DateFormat != ""; c.DateFormat != "" {
		r.Spelling.Order, err = spelling.OrderOf(c.DateFormat)
	}
	return r, err
}

type columnType struct {
	column string
	value.Type
}

var columnTypeSyntax = regexp.MustCompile(`^(.+)=\s*(\w+)\s*(?:\((\d+)(?:,\s*(\d+))?\))?\s*((?i)unsigned)?$`)

func (t *columnType) UnmarshalText(text []byte) (err error) {
	parts := columnTypeSyntax.FindStringSubmatch(string(text))
	if parts == nil {
		return errors.New("write COLUMN=TYPE, as in zip=text or amount=decimal(9,2)")
	}
	var args []int
	for _, digits := range parts[3:5] {
		if n, err := strconv.Atoi(digits); err == nil {
			args = append(args, n)
		}
	}
	// Text is what inference gives, with no limit to trip over.
	if t.column, t.Type = strings.TrimSpace(parts[1]), value.String; strings.EqualFold(parts[2], "text") {
		return nil
	}
	if t.Type, err = value.Named(parts[2], args...); err != nil {
		return err
	}
	t.Unsigned = parts[5] != ""
	return t.Check()
}
