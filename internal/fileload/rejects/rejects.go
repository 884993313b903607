// Package rejects writes bad rows to a report: a CSV file with the table's
// columns, which can be mended and loaded again, and in which a spreadsheet finds no formula.
package rejects

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"io/fs"
	"math/big"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/internal/fileload/jsonline"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

// Marks are the columns that come before the table's. The last holds what could
// not be put into columns; a row does not load until it is emptied.
var Marks = []string{"_file", "_line", "_error", "_unread"}

// byteOrderMark tells spreadsheets that the file is UTF-8.
const byteOrderMark = "\uFEFF"

var header = regexp.MustCompile(`^"?` + strings.Join(Marks, `"?[,;\t]"?`) + `"?([,;\t])`)

// Recognise reports whether a file that starts so, after its byte order mark, is
// a report. A spreadsheet may have saved it with another delimiter.
func Recognise(head []byte) (delimiter string, isReport bool) {
	found := header.FindSubmatch(head[:min(len(head), 64)])
	if found == nil {
		return "", false
	}
	return string(found[1]), true
}

// MarkFields returns how the Marks are read.
func MarkFields() []text.Field {
	return []text.Field{{Use: text.Drop}, {Use: text.Drop}, {Use: text.Drop}, {Use: text.Vacant}}
}

// A File is a report that is being written.
type File struct {
	table *table.Table
	// path is cleared by Close, and file is nil until there is something to write.
	path string
	disk caller.Caller
	file caller.File
	out  *bufio.Writer
}

// Create starts a report. Its first row, or Close, replaces an earlier report,
// and no other file. With no path it writes nothing.
func Create(ctx context.Context, path string, t *table.Table) (*File, error) {
	if path == "" {
		return &File{}, nil
	}
	disk := caller.Of(ctx)
	return &File{table: t, path: path, disk: disk}, checkReplaceable(disk, path)
}

func (f *File) start() (err error) {
	if f.file != nil {
		return nil
	}
	if f.file, err = f.disk.OpenFile(f.path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666); err != nil {
		return cannotWrite(f.path, err)
	}
	f.out = bufio.NewWriter(f.file)
	line := []byte(byteOrderMark + strings.Join(Marks, ","))
	for _, c := range f.table.Columns() {
		line = appendField(append(line, ','), loaderr.Field{Text: c.Name})
	}
	return f.writeLine(line)
}

func checkReplaceable(disk caller.Caller, path string) error {
	if info, err := disk.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil //nolint:nilerr // Creating the file reports whatever is wrong with its path.
	}
	file, err := disk.Open(path)
	if err != nil {
		return cannotWrite(path, err)
	}
	head, err := io.ReadAll(io.LimitReader(file, 128))
	if err := cmp.Or(err, file.Close()); err != nil {
		return cannotWrite(path, err)
	}
	if _, isReport := Recognise(bytes.TrimPrefix(head, []byte(byteOrderMark))); !isReport {
		return loaderr.New(loaderr.FileExists, "File %s exists, and is not a report of rejected rows: give --rejects another name", loaderr.Quote(path))
	}
	return nil
}

func cannotWrite(path string, err error) error {
	var withPath *fs.PathError
	if errors.As(err, &withPath) {
		err = withPath.Err
	}
	return loaderr.New(loaderr.CodeOf(err), "Cannot write the rejected rows to %s: %w", loaderr.Quote(path), err)
}

// Write adds a row. fromJSON says that one which has no columns is a line of JSON Lines.
func (f *File) Write(bad *loaderr.Error, fromJSON bool) error {
	if f.path == "" {
		return nil
	}
	if err := f.start(); err != nil {
		return err
	}
	row, unread := bad.Row, loaderr.Field{Null: true}
	if len(row) == 1 && row[0].Column == "" {
		if unread, row = row[0], nil; fromJSON {
			row, unread.Null = f.fromJSON(unread.Text)
			unread.Null = unread.Null && bad.Code != loaderr.UnknownColumn
		}
	} else if bad.Code == loaderr.TooManyFields {
		unread = loaderr.Field{Text: bad.Value}
	}
	reason := *bad
	reason.File, reason.Line = "", 0
	marks := []loaderr.Field{{Text: bad.File}, {Text: strconv.FormatInt(bad.Line, 10)}, {Text: reason.Error()}, unread}
	line, fields := f.out.AvailableBuffer(), f.arrange(row, bad.File)
	for _, i := range f.table.Numbered() {
		// Such a column would refuse the id that it gave, when the row is loaded again.
		if identity := f.table.Columns()[i].Identity; identity != nil && identity.Always && bad.Code != loaderr.IDGiven {
			fields[i] = loaderr.Field{Null: true}
		}
	}
	for i, field := range append(marks, fields...) {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendField(line, field)
	}
	return f.writeLine(line)
}

// arrange returns a value for each column of the table. One that the row lacks is what the load would have given it.
func (f *File) arrange(row []loaderr.Field, file string) []loaderr.Field {
	fields := make([]loaderr.Field, len(f.table.Columns()))
	for i, c := range f.table.Columns() {
		if fields[i] = (loaderr.Field{Text: c.Default.String(), Null: c.Default.IsNull()}); c.DefaultNow {
			fields[i] = loaderr.Field{Text: time.Now().UTC().Format(time.DateTime)}
		}
	}
	for _, s := range match.Segments(file) {
		if i := match.Column(f.table, s.Key); i != match.Dropped {
			fields[i] = loaderr.Field{Text: s.Value.String(), Null: s.Value.IsNull()}
		}
	}
	for _, field := range row {
		if i := match.Column(f.table, field.Column); i != match.Dropped {
			if f.table.Columns()[i].Type.Kind == value.KindBit && !field.Refused {
				field.Text = new(big.Int).SetBytes([]byte(field.Text)).String()
			}
			fields[i] = field
		}
	}
	return fields
}

func (f *File) fromJSON(line string) (row []loaderr.Field, ok bool) {
	members, ok := jsonline.Members([]byte(line))
	for _, m := range members {
		field := loaderr.Field{Column: m.Key, Text: string(m.Value), Null: string(m.Value) == "null", Refused: true}
		i := match.Column(f.table, m.Key)
		if content, isString := jsonline.String(m.Value); isString && i != match.Dropped && f.table.Columns()[i].Type.Kind != value.KindJSON {
			field.Text = content
			if decoded, err := base64.StdEncoding.DecodeString(content); err == nil && f.table.Columns()[i].Type.Class() == value.ClassBytes {
				field.Text = string(decoded)
			}
		}
		row = append(row, field)
	}
	return row, ok
}

func appendField(dst []byte, field loaderr.Field) []byte {
	if field.Null {
		return dst
	}
	return append(appendGuarded(append(dst, '"'), field.Text), '"')
}

func (f *File) writeLine(line []byte) error {
	if _, err := f.out.Write(append(line, '\n')); err != nil {
		return cannotWrite(f.path, err)
	}
	return nil
}

// Close writes out the rows. A second call does nothing.
func (f *File) Close() error {
	if f.path == "" {
		return nil
	}
	defer func() { f.path = "" }()
	if err := f.start(); err != nil {
		return err
	}
	if err := cmp.Or(f.out.Flush(), f.file.Close()); err != nil {
		return cannotWrite(f.path, err)
	}
	return nil
}
