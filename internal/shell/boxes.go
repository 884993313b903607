package shell

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	pretty "github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/directload/directload/table/value"
)

// displayRows spells a batch for a person: bytes in hexadecimal, and text with nothing that a terminal would obey.
func (h *heading) displayRows(batch arrow.RecordBatch) [][]string {
	rows, formatters := make([][]string, batch.NumRows()), h.formatters(batch)
	for row := range rows {
		for i, format := range formatters {
			if raw := format(nil, row); isBinary(h.columns[i].Type) && batch.Column(i).IsValid(row) {
				rows[row] = append(rows[row], fmt.Sprintf("0x%X", raw))
			} else {
				rows[row] = append(rows[row], Printable(string(raw)))
			}
		}
	}
	return rows
}

func (h *heading) displayNames() (names []string) {
	for _, c := range h.columns {
		names = append(names, Printable(c.Name))
	}
	return names
}

// A boxPrinter draws a table. Its widths depend on every row, so a long result becomes several tables.
type boxPrinter struct {
	heading
	out    io.Writer
	header bool
	rows   [][]string
	size   int
}

// mostBoxBytes bounds the memory that rows take while they wait to be drawn.
const mostBoxBytes = 8 << 20

func (p *boxPrinter) Write(batch arrow.RecordBatch) error {
	const cellOverhead = 64
	for _, row := range p.displayRows(batch) {
		p.rows = append(p.rows, row)
		for _, cell := range row {
			p.size += len(cell) + cellOverhead
		}
	}
	if p.size > mostBoxBytes {
		return p.finish()
	}
	return nil
}

func (p *boxPrinter) finish() error {
	if len(p.rows) == 0 {
		return nil
	}
	var names []string
	if p.header {
		names = p.displayNames()
	}
	_, err := io.WriteString(p.out, drawBox(names, p.rows, func(column int) bool {
		t := p.columns[column].Type
		return !isBinary(t) && slices.Contains([]value.Class{value.ClassInteger, value.ClassDecimal, value.ClassFloat}, t.Class())
	}))
	p.rows, p.size = nil, 0
	return err
}

// drawBox draws at least one row, under names if there are any. Numbers stand to the right.
func drawBox(names []string, rows [][]string, isNumber func(column int) bool) string {
	box := pretty.NewWriter()
	box.Style().Format.Header = text.FormatDefault
	if names != nil {
		box.AppendHeader(boxRow(names))
	}
	for _, row := range rows {
		box.AppendRow(boxRow(row))
	}
	var alignments []pretty.ColumnConfig
	for column := range rows[0] {
		if isNumber(column) {
			alignments = append(alignments, pretty.ColumnConfig{Number: column + 1, Align: text.AlignRight, AlignHeader: text.AlignLeft})
		}
	}
	box.SetColumnConfigs(alignments)
	return box.Render() + "\n"
}

func boxRow(cells []string) pretty.Row {
	row := make(pretty.Row, len(cells))
	for i, cell := range cells {
		row[i] = cell
	}
	return row
}

// A verticalPrinter gives each value a line, for statements that end in \G.
type verticalPrinter struct {
	heading
	out   io.Writer
	count int
}

func (p *verticalPrinter) Write(batch arrow.RecordBatch) error {
	names, width, stars := p.displayNames(), 0, strings.Repeat("*", 27)
	for _, name := range names {
		width = max(width, text.StringWidthWithoutEscSequences(name))
	}
	for _, row := range p.displayRows(batch) {
		p.count++
		lines := fmt.Appendf(nil, "%s %d. row %[1]s\n", stars, p.count)
		for i, cell := range row {
			lines = fmt.Appendf(lines, "%s: %s\n", text.AlignRight.Apply(names[i], width), cell)
		}
		if _, err := p.out.Write(lines); err != nil {
			return err
		}
	}
	return nil
}

func (*verticalPrinter) finish() error { return nil }
