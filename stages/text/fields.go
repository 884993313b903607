package text

import (
	"bytes"
	"slices"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/table/value"
)

// texts returns one field of some scanned rows.
func (c *cutter) texts(field, from, to int) value.Texts {
	return value.Texts{Data: c.data[:cap(c.data)], Spans: c.spans[field*c.stride:][from:to]}
}

// unescapeAll makes the spans of the scanned rows those of their values. It changes the data.
func (c *cutter) unescapeAll() {
	for _, f := range c.escaped {
		span := &c.spans[f.column*c.stride+f.row]
		span.End = span.Start + uint32(c.unescape(c.data[span.Start:span.End], f.quoted))
	}
}

// nullBareEmpties makes the empty values of some fields NULL, unless they are enclosed.
func (c *cutter) nullBareEmpties(fields []int) {
	if c.rows == c.first {
		return
	}
	for _, field := range fields {
		spans := c.texts(field, c.first, c.rows).Spans
		for i, span := range spans {
			if span.Start == span.End && !c.isEnclosed(span) {
				spans[i] = value.NullSpan
			}
		}
	}
}

func (c *cutter) isEnclosed(span value.Span) bool {
	return span.Start > 0 && int(span.End) < len(c.data) && int(c.data[span.Start-1]) == c.quote && int(c.data[span.End]) == c.quote
}

// dropEmptyRows returns how many of the rows that it drops had the right number of fields.
func (c *cutter) dropEmptyRows() (dropped int) {
	c.misfits = slices.DeleteFunc(c.misfits, func(m misfit) bool {
		return len(bytes.Trim(c.data[m.start:m.end], " \t\r\n"+string(c.field))) == 0
	})
	for row := c.first; row < c.rows; row++ {
		if first := c.spans[row]; (first.Start == first.End || c.data[first.Start] == ' ') && c.isEmptyRow(row) {
			dropped++
		} else if dropped > 0 {
			for field := range c.fields {
				c.spans[field*c.stride+row-dropped] = c.spans[field*c.stride+row]
			}
			c.lines[row-dropped] = c.lines[row]
		}
	}
	c.rows -= dropped
	return dropped
}

func (c *cutter) isEmptyRow(row int) bool {
	for field := range c.fields {
		if span := c.spans[field*c.stride+row]; span == value.NullSpan || !isBlank(c.data, span) || c.isEnclosed(span) {
			return false
		}
	}
	return true
}

func isBlank(data []byte, span value.Span) bool {
	return span.Start == span.End || len(bytes.TrimLeft(data[span.Start:span.End], " ")) == 0
}

// rejectFilled marks the rows that have a value in a Vacant field.
func rejectFilled(texts value.Texts, field int, bad *badrows.Set) {
	for row, span := range texts.Spans {
		if !isBlank(texts.Data, span) {
			err := loaderr.New(loaderr.TooManyFields, "Field %d has a value, and no name in the header: name it, or remove the value", field+1)
			err.Value = string(texts.Data[span.Start:span.End])
			bad.Add(row, err)
		}
	}
}
