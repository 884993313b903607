package text

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/directload/directload/internal/charset"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
)

// A Planner lays out a file from its head, which it only borrows. It is called
// for one file at a time, in order. With no layout and no error, the file is
// passed over. The decoder sets the Charset of the layout's Format.
type Planner func(head Head) (*Layout, error)

// An opener holds back the splits of each file until its head is there to be laid out. It is touched only in order.
type opener struct {
	charset string
	plan    Planner
	room    sampleRoom

	held             []byte
	planned          bool
	layout, previous *layout
	// wide, if set, converts the file from UTF-16; held is then the bytes of an unfinished character.
	wide transform.Transformer
}

var wideOrders = map[string]unicode.Endianness{
	"utf16le": unicode.LittleEndian, "utf16be": unicode.BigEndian, "utf16": unicode.BigEndian,
}

func (o *opener) wideOrder() (order unicode.Endianness, ok bool) {
	order, ok = wideOrders[strings.ReplaceAll(strings.ToLower(o.charset), "-", "")]
	return order, ok
}

func (o *opener) check() (err error) {
	if _, wide := o.wideOrder(); !wide {
		_, err = charset.Named(o.charset)
	}
	return err
}

// admit returns the split to scan in place of in, or no layout if there is none to scan.
func (o *opener) admit(in *pipeline.Split, out *pipeline.Output) (_ *pipeline.Split, _ *layout, fatal *loaderr.Error) {
	if in.First {
		o.held, o.planned, o.layout, o.wide = nil, false, nil, nil
	}
	data, first := in.Data, !o.planned
	if len(o.held) > 0 {
		data = append(o.held, data...)
	}
	if o.held = nil; first && !in.Last && len(data) < HeadSize {
		if o.held = data; len(data) == len(in.Data) {
			o.held = slices.Clone(data)
		}
		return nil, nil, nil
	}
	if first {
		file, _ := out.Place(pipeline.OrdinalOf(in.Input, 0))
		if err := o.open(file, data[:min(len(data), HeadSize)]); err != nil && !errors.As(err, &fatal) {
			fatal = loaderr.New(loaderr.CodeOf(err), "%w", err)
		}
	}
	switch {
	case o.layout == nil:
		return nil, nil, fatal
	case o.wide != nil:
		data, o.held = narrow(o.wide, data, in.Last)
	case first == in.First:
		return in, o.layout, nil
	}
	return &pipeline.Split{Input: in.Input, First: first, Last: in.Last, Data: data}, o.layout, nil
}

func (o *opener) open(file string, data []byte) error {
	o.planned = true
	head := Head{File: file, Data: data, Whole: len(data) < HeadSize, charset: o.charset, room: &o.room}
	order, wide := o.wideOrder()
	if bytes.HasPrefix(data, byteOrderMark) {
		head.Data, head.charset = data[len(byteOrderMark):], ""
	} else if wide || bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		o.wide = unicode.UTF16(order, unicode.UseBOM).NewDecoder()
		head.Data, _ = narrow(o.wide, data, head.Whole)
		head.charset = ""
		o.wide.Reset()
	}
	planned, err := o.plan(head)
	if planned == nil || err != nil {
		return err
	}
	own := *planned
	own.Format.Charset = head.charset
	if o.layout, err = prepare(&own, o.previous); err == nil {
		o.layout.wide, o.previous = o.wide != nil, o.layout
	}
	return err
}

// narrow converts UTF-16 to UTF-8, and returns apart the start of a character that data cuts short.
func narrow(t transform.Transformer, data []byte, final bool) (text, rest []byte) {
	text = make([]byte, len(data)/2*3+256)
	written, read, _ := t.Transform(text, data, final) // With this much room, the only error is that of the rest.
	text = text[:written]
	// x/text writes U+FFFD for a fault. Invalid UTF-8 in its place gets the row rejected.
	if bytes.Contains(text, []byte("\uFFFD")) && !bytes.Contains(data, []byte("\xfd\xff")) && !bytes.Contains(data, []byte("\xff\xfd")) {
		text = bytes.ReplaceAll(text, []byte("\uFFFD"), []byte("\xff"))
	}
	return text, slices.Clone(data[read:])
}
