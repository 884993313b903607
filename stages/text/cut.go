package text

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table/value"
)

// A handover is what one split tells the next. It is touched only in order.
type handover struct {
	// rest is the bytes after the last whole row, which start on line.
	rest []byte
	line int64
	// long is how far the scan of rest has come, if that is longer than a split.
	long *pause
	// skip counts the rows that are yet to be passed over.
	skip                      int
	pastMark, pastFirst, crlf bool
	// failed is set once the rest of the input is of no use.
	failed bool

	// crlfGuess is crlf of the latest file, for workers that cannot wait for it.
	crlfGuess atomic.Bool
}

// A cutter finds the whole rows of one split after another. It serves one worker.
type cutter struct {
	scanner
	// head scans the row that straddles two splits.
	head scanner
	// starts are the first few places that a guessing scan came by.
	starts []place
	// room is a buffer for rows that do not fit their split's. It is in use until the next split.
	room []byte
	// The rows from first on are the split's, and firstLine + lines[row] is the line of each.
	first     int
	firstLine int64
}

const mostStarts = 16

// use changes the syntax, and with it drops any guess.
func (c *cutter) use(s *syntax) {
	if c.syntax != s {
		c.syntax, c.head.syntax, c.starts = s, s, c.starts[:0]
	}
}

// forget lets go of the split, and of a buffer too large to keep for the next.
func (c *cutter) forget() {
	if c.data, c.head.data = nil, nil; cap(c.room) > column.LargestKept {
		c.room = nil
	}
}

// guess scans a split as if its first line terminator ended a row.
func (c *cutter) guess(in *pipeline.Split, h *handover) {
	c.starts = c.starts[:0]
	from := bytes.Index(in.Data, c.newline)
	// Trail bytes can be told only from a true start if a terminator may be one.
	if in.First || from < 0 || c.counted || c.charset.Leads != nil && c.newline[len(c.newline)-1] >= '0' {
		return
	}
	c.reset(in.Data, from+len(c.newline), 1, in.Last, h.crlfGuess.Load())
	for c.starts = append(c.starts, c.place); len(c.starts) < mostStarts && c.row(); {
		c.starts = append(c.starts, c.place)
	}
	c.scanAll()
}

// settle makes the scan that of the split's true rows, and updates h for the next split.
func (c *cutter) settle(in *pipeline.Split, h *handover, skipLines int) *loaderr.Error {
	if in.First {
		h.rest, h.line, h.long, h.skip = nil, 1, nil, skipLines
		h.pastMark, h.pastFirst, h.crlf, h.failed = false, false, c.mayCRLF, false
	}
	if h.failed {
		c.dropRows()
		return nil
	}
	if c.confirm(in, h) {
		h.rest, h.line = append(h.rest[:0], in.Data[c.at:]...), c.firstLine+int64(c.line)
		return nil
	}
	err := c.rescan(in, h)
	if err != nil {
		c.dropRows()
		h.rest, h.failed = nil, true
	}
	return err
}

func (c *cutter) dropRows() {
	c.first, c.rows, c.misfits, c.escaped = 0, 0, c.misfits[:0], c.escaped[:0]
}

// confirm completes the straddling row, and keeps the guess if that row ends at one of its starts.
func (c *cutter) confirm(in *pipeline.Split, h *handover) bool {
	if len(c.starts) == 0 || !h.pastFirst || h.skip > 0 || h.crlf != c.crlf || h.isLong(in) {
		return false
	}
	// The row is put together after the split's own bytes, so that all fields lie in one buffer.
	size, joined := len(in.Data), in.Data
	ending := in.Data[:min(size, c.starts[len(c.starts)-1].at+lookAhead)]
	if need := size + len(h.rest) + len(ending) + column.Slack; need > cap(joined) {
		c.room = append(slices.Grow(c.room[:0], need), in.Data...)
		joined = c.room
	}
	joined = append(append(joined, h.rest...), ending...)
	c.head.reset(joined, size, 0, false, h.crlf)
	if !c.head.row() || c.head.rows != 1 {
		return false
	}
	i := slices.IndexFunc(c.starts, func(p place) bool { return p.at == c.head.at-size-len(h.rest) })
	if i < 0 {
		return false
	}
	start := c.starts[i]
	c.data, c.first, c.firstLine = joined, start.rows-1, h.line+int64(c.head.line-start.line)
	c.misfits = slices.DeleteFunc(c.misfits, func(m misfit) bool { return m.start < start.at })
	c.escaped = slices.DeleteFunc(c.escaped, func(f escapedField) bool { return f.row < start.rows })
	for column := range c.fields {
		c.spans[column*c.stride+c.first] = c.head.spans[column*c.head.stride]
	}
	for _, f := range c.head.escaped {
		c.escaped = append(c.escaped, escapedField{f.column, c.first, f.quoted})
	}
	c.lines[c.first] = c.head.lines[0] + int32(start.line-c.head.line)
	return true
}

var byteOrderMark = []byte("\uFEFF")

// rescan scans the split from the start of the row that reaches into it.
func (c *cutter) rescan(in *pipeline.Split, h *handover) *loaderr.Error {
	data, inherited := in.Data, len(h.rest) > 0
	if inherited {
		data = append(column.GrowToward(h.rest, len(in.Data)+column.Slack, value.MaxRowSize), in.Data...)
	}
	c.dropRows()
	c.at, c.line, c.firstLine = 0, 0, h.line
	if in.Last || h.pastMark || len(data) >= len(byteOrderMark) {
		if err := c.scanFromStart(data, in, h); err != nil {
			return err
		}
	}
	switch h.line += int64(c.line); {
	case !inherited:
		h.rest = append(h.rest[:0], data[c.at:]...)
	case c.at > 0:
		// This worker goes on with the rows in data, so the two buffers trade places.
		h.rest, c.room = append(c.room[:0], data[c.at:]...), data
	default:
		h.rest = data
	}
	return nil
}

func (c *cutter) scanFromStart(data []byte, in *pipeline.Split, h *handover) *loaderr.Error {
	from := 0
	if !h.pastMark && c.charset.Encoding == nil && !c.charset.Binary && bytes.HasPrefix(data, byteOrderMark) {
		from = len(byteOrderMark)
	}
	h.pastMark = true
	if h.isLong(in) {
		defer c.pursue(data, from, in.Last, h)()
	} else {
		c.reset(data, from, 0, in.Last, h.crlf)
	}
	for more := true; more; more = h.skip > 0 {
		whole := c.row()
		line := c.firstLine + int64(c.line)
		if whole {
			line = c.firstLine + int64(c.last.line)
		}
		if !whole && len(data)-c.at > value.MaxRowSize+c.undecided() || whole && c.last.end-c.last.start > value.MaxRowSize {
			return onLine(line, rowTooLong(c.syntax, data[from:]))
		}
		if !whole {
			return nil
		}
		if !h.pastFirst {
			c.crlf = c.last.withCR || c.mixedEnds && c.mayCRLF
			h.pastFirst, h.crlf = true, c.crlf
			h.crlfGuess.Store(h.crlf)
		}
		if h.skip > 0 && c.last.ending != unclosed {
			if hint := lineEndHint(c.syntax, data[c.last.start:c.at]); hint != "" && c.last.ending == inputEnd {
				return onLine(line, loaderr.New(loaderr.TooManyFields, "The line to skip is all the rest of the file%s", hint))
			}
			h.skip--
			c.dropRows()
		}
	}
	c.scanAll()
	return nil
}

func onLine(line int64, err *loaderr.Error) *loaderr.Error {
	err.Line = line
	return err
}
