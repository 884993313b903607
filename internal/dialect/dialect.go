// Package dialect describes delimited text, for both its reader and its writer.
package dialect

import "github.com/directload/directload/loaderr"

// A Format holds the FIELDS, LINES and CHARACTER SET options of LOAD DATA.
type Format struct {
	// FieldTerminator separates fields.
	FieldTerminator string
	// LineTerminator ends rows. If it is "\n" and a file's first row ends in
	// "\r\n", so may the others. If it is empty or equals FieldTerminator, a row
	// ends after the expected number of fields.
	LineTerminator string
	// LinePrefix starts each row. All that comes before it is skipped.
	LinePrefix string
	// Enclosure is one byte, or none, that may quote a field. Doubled, it stands for itself.
	Enclosure string
	// Escape is one byte, or none, that makes the next character data. With
	// 0 b n r t or Z it spells a control character, and with N, as a whole field, NULL.
	Escape string
	// Null, if not empty, is NULL where it is a whole field and not enclosed.
	Null string
	// Charset names the encoding as MySQL or IANA does. The default is UTF-8.
	Charset string
	// SkipLines is the number of rows to pass over at the start of each file.
	SkipLines int
	// Header says that the row after those names the columns.
	Header bool
	// EmptyIsNull makes an empty field NULL unless it is enclosed, in columns of text too.
	EmptyIsNull bool
	// SkipEmptyRows passes over rows that hold only spaces and field terminators.
	SkipEmptyRows bool
	// SkipSpaces passes over the spaces before each field.
	SkipSpaces bool
	// MixedLineEnds lets any row end in "\r\n" if LineTerminator is "\n".
	MixedLineEnds bool
}

// longestDelimiter is OceanBase's limit.
const longestDelimiter = 50

// Normalise checks a format, and fills in the terminator that an empty one stands for.
func Normalise(f Format) (Format, error) {
	if f.LineTerminator == "" {
		f.LineTerminator = f.FieldTerminator
	}
	switch {
	case f.FieldTerminator == "":
		return f, loaderr.New(loaderr.NotSupported, "Fields of fixed width are not supported: give a field terminator")
	case len(f.Enclosure) > 1, len(f.Escape) > 1:
		return f, loaderr.New(loaderr.BadDelimiter, "The enclosure and the escape must each be one ASCII character, or empty")
	case max(len(f.FieldTerminator), len(f.LineTerminator), len(f.LinePrefix)) > longestDelimiter:
		return f, loaderr.New(loaderr.BadDelimiter, "A terminator or line prefix may be at most %d bytes long", longestDelimiter)
	case f.SkipLines < 0:
		return f, loaderr.New(loaderr.BadArgument, "The number of lines to skip cannot be negative")
	}
	for _, special := range []string{f.Enclosure, f.Escape} {
		if special == f.FieldTerminator || special == f.LineTerminator {
			return f, loaderr.New(loaderr.BadDelimiter, "%s cannot both end a field and enclose or escape one", loaderr.Quote(special))
		}
	}
	return f, nil
}
