package match

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// A Segment is a folder named key=value, as Hive and Spark lay out partitions.
type Segment struct {
	Key   string
	Value value.Datum
}

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// Segments returns the key=value folders of a file's path, outermost first, with
// their %XX escapes decoded. Of two with one key the inner counts.
func Segments(file string) (segments []Segment) {
	folders := strings.Split(filepath.ToSlash(file), "/")
	for _, folder := range folders[:len(folders)-1] {
		key, text, ok := strings.Cut(folder, "=")
		if !ok || key == "" {
			continue
		}
		s := Segment{Key: unescape(key)}
		if text != hiveNull {
			s.Value = value.Of(unescape(text))
		}
		segments = append(slices.DeleteFunc(segments, func(outer Segment) bool { return strings.EqualFold(outer.Key, s.Key) }), s)
	}
	return segments
}

// unescape leaves a text alone that has a percent sign which starts no escape.
func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// Constants are the values that a file's path gives, by the index of their
// column. Each is an array of one value, which needs no release.
type Constants map[int]arrow.Array

// Path converts the Segments of a file that name a column of t, unless the file has that column itself.
func Path(t *table.Table, file string, has func(column int) bool, options value.Options) (Constants, error) {
	constants := Constants{}
	options.EmptyIsNull = true
	for _, s := range Segments(file) {
		i := Column(t, s.Key)
		if i == Dropped || has(i) {
			continue
		}
		text := value.Texts{Data: []byte(s.Value.String()), Spans: []value.Span{value.NullSpan}}
		if !s.Value.IsNull() {
			text.Spans[0] = value.Span{End: uint32(len(text.Data))}
		}
		c := t.Columns()[i]
		a, bad := c.Type.Parse(memory.NewGoAllocator(), text, options)
		if len(bad) > 0 {
			err := bad[0].Err
			err.Message, err.File, err.Column = err.Message+"; the value is that of folder "+loaderr.Quote(s.Key+"="), file, c.Name
			return nil, err
		}
		constants[i] = a
	}
	return constants, nil
}

// Extend returns rows with a further column for each constant. The caller releases the result.
func (c Constants) Extend(mem memory.Allocator, t *table.Table, rows arrow.RecordBatch) arrow.RecordBatch {
	if len(c) == 0 {
		rows.Retain()
		return rows
	}
	fields, arrays := rows.Schema().Fields(), slices.Clone(rows.Columns())
	for _, a := range arrays {
		a.Retain()
	}
	for i, field := range t.Schema().Fields() {
		if field.Nullable = true; c[i] != nil {
			fields, arrays = append(fields, field), append(arrays, column.Repeat(mem, c[i], int(rows.NumRows())))
		}
	}
	return column.Record(arrow.NewSchema(fields, nil), arrays, int(rows.NumRows()))
}
