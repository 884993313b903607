package text

import (
	"bytes"
	"context"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table/value"
)

// admit returns the split to scan in place of in, or no layout if there is none to scan. It runs in order.
func (d *decoder) admit(ctx context.Context, in *pipeline.Split, out *pipeline.Output) (split *pipeline.Split, l *layout, fatal *loaderr.Error, err error) {
	switch split, l = in, d.current.Load(); {
	case in.Part != nil && in.Opens:
		l, fatal, err = d.openPart(ctx, in, out)
	case in.Part == nil && d.opener != nil:
		split, l, fatal = d.opener.admit(in, out)
	}
	d.current.Store(l)
	return split, l, fatal, err
}

// openPart lays out a part's file by its head, and leaves the handover as the splits before the part would have.
func (d *decoder) openPart(ctx context.Context, in *pipeline.Split, out *pipeline.Output) (l *layout, fatal *loaderr.Error, _ error) {
	part, size := in.Part, out.Inputs()[0].Size
	part.From, part.FirstLine = part.Start, 1
	head, err := part.Read(ctx, 0, min(size, HeadSize))
	if err != nil {
		return nil, nil, err
	}
	if l = d.current.Load(); d.opener != nil {
		_, l, fatal = d.opener.admit(&pipeline.Split{Input: in.Input, First: true, Last: size <= HeadSize, Data: head}, out)
	}
	if fatal != nil {
		return nil, fatal, nil
	}
	if l == nil || l.wide || l.syntax.counted {
		return nil, nil, pipeline.ErrWhole
	}
	// The first row says how lines end.
	c, h := &cutter{}, &d.handover
	c.use(l.syntax)
	for read := int64(len(head)); ; read += int64(len(head)) {
		if c.settle(&pipeline.Split{First: read == int64(len(head)), Data: head}, h, 0) != nil || read == size && !h.pastFirst {
			return nil, nil, pipeline.ErrWhole
		} else if h.pastFirst {
			break
		}
		if head, err = part.Read(ctx, read, min(size, 2*read)); err != nil {
			return nil, nil, err
		}
	}
	if part.Start == 0 {
		return l, nil, nil
	}
	if h.rest, h.line, h.long = nil, pipeline.LineWithin, nil; part.Guess {
		// A scan that starts within quotes falls into step after a row or two, as a rule.
		err = part.Lead(ctx, value.MaxRowSize, func(lead []byte) bool {
			from := bytes.Index(lead, c.newline)
			if from < 0 {
				return false
			}
			c.reset(lead, from+len(c.newline), 0, false, h.crlf)
			c.scanAll()
			h.rest = bytes.Clone(lead[c.at:])
			return c.rows > 0
		})
	}
	part.From, part.FirstLine = part.Start-int64(len(h.rest)), h.line
	return l, nil, err
}

// closePart leaves the row that straddles the part's end to the next.
func (h *handover) closePart(part *pipeline.Part, endsFile bool) {
	switch {
	case endsFile:
		part.To, part.NextLine = part.End, h.line
	case h.skip > 0 || !h.pastFirst:
		part.To, part.NextLine = 0, 1
	default:
		part.To, part.NextLine = part.End-int64(len(h.rest)), h.line
	}
}
