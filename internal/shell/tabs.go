package shell

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A heading is what a printer knows of a result before its rows.
type heading struct {
	columns  []table.Column
	spelling value.Options
}

func (h *heading) Start(columns []table.Column, spelling value.Options) error {
	h.columns, h.spelling = columns, spelling
	return nil
}

// A formatter appends one column's value in a row, and NULL for a null.
type formatter func(dst []byte, row int) []byte

func (h *heading) formatters(batch arrow.RecordBatch) []formatter {
	formatters := make([]formatter, len(h.columns))
	for i, c := range h.columns {
		array := batch.Column(i)
		format := c.Type.Formatter(array, h.spelling)
		if formatters[i] = format; array.NullN() > 0 {
			formatters[i] = func(dst []byte, row int) []byte {
				if array.IsNull(row) {
					return append(dst, "NULL"...)
				}
				return format(dst, row)
			}
		}
	}
	return formatters
}

func isBinary(t value.Type) bool { return t.Class() == value.ClassBytes || t.Kind == value.KindBit }

// A tabPrinter streams rows as the mysql client's batch mode does. A result with no rows has no header.
type tabPrinter struct {
	heading
	out          io.Writer
	header       bool
	text, escape []byte
}

const flushSize = 64 << 10

func (p *tabPrinter) Write(batch arrow.RecordBatch) error {
	if p.header && batch.NumRows() > 0 {
		p.header = false
		for _, c := range p.columns {
			p.text = append(appendEscaped(p.text, []byte(c.Name)), '\t')
		}
		p.text[len(p.text)-1] = '\n'
	}
	formatters, escaped := p.formatters(batch), make([]bool, len(p.columns))
	for i, c := range p.columns {
		escaped[i] = isBinary(c.Type) || c.Type.Class() == value.ClassText
	}
	for row := range int(batch.NumRows()) {
		for i, format := range formatters {
			start := len(p.text)
			if p.text = format(p.text, row); escaped[i] && needsEscapes(p.text[start:]) {
				p.escape = append(p.escape[:0], p.text[start:]...)
				p.text = appendEscaped(p.text[:start], p.escape)
			}
			p.text = append(p.text, '\t')
		}
		if p.text[len(p.text)-1] = '\n'; len(p.text) >= flushSize {
			if err := p.finish(); err != nil {
				return err
			}
		}
	}
	return p.finish()
}

func (p *tabPrinter) finish() error {
	_, err := p.out.Write(p.text)
	p.text = p.text[:0]
	return err
}

// escapeLetters gives the letter that follows the backslash, or 0 for a byte that stands as it is.
var escapeLetters = [256]byte{0: '0', '\t': 't', '\n': 'n', '\\': '\\'}

func needsEscapes(text []byte) bool {
	var found byte
	for _, c := range text {
		found |= escapeLetters[c]
	}
	return found != 0
}

func appendEscaped(dst, text []byte) []byte {
	for _, c := range text {
		if letter := escapeLetters[c]; letter != 0 {
			dst = append(dst, '\\', letter)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
