package text_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"pgregory.net/rapid"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// scanned decodes data into binary fields, and describes each good row and then each bad one.
func scanned(t testkit.T, f text.Format, fields int, data string, chunkSize, workers int) (good, bad []string) {
	columns := make([]table.Column, fields)
	for i := range columns {
		columns[i] = table.Column{Name: fmt.Sprint("c", i), Type: value.Bytes}
	}
	collect := pipeline.SinkFunc("collect", func(_ context.Context, in *pipeline.Batch) error {
		for row := range in.Len() {
			line := fmt.Sprint(in.Ordinal(row) - pipeline.OrdinalOf(0, 0))
			for _, a := range in.Record().Columns() {
				line += spell(string(a.(*array.Binary).Value(row)), a.IsNull(row))
			}
			good = append(good, line)
		}
		return nil
	})
	note := func(e *loaderr.Error) error { bad = append(bad, fmt.Sprint(e.Line, " ", int(e.Code))); return nil }
	splits := sources.Read(sources.Reader("data", strings.NewReader(data)), &sources.ReadOptions{ChunkSize: chunkSize})
	_, err := pipeline.Decode(splits, text.Decoder(f, columns, value.Options{})).To(collect).
		Run(context.Background(), &pipeline.Options{Workers: workers, MaxErrors: 1 << 30, Rejects: note, Allocator: testkit.Allocator(t)})
	var fatal *loaderr.Error
	if errors.As(err, &fatal) {
		_ = note(fatal)
		return nil, append(bad, "fatal")
	}
	testkit.Check(t, err)
	return good, bad
}

func spell(field string, null bool) string {
	if null {
		return " NULL"
	}
	return fmt.Sprintf(" %q", field)
}

// A reference reads the same grammar byte by byte, with the whole input at hand.
type reference struct {
	text.Format
	rest         string
	line         int
	crlf, withCR bool
}

// terminator takes the longest terminator that comes next, and returns it.
func (r *reference) terminator() (found string) {
	candidates := []string{r.LineTerminator, r.FieldTerminator, "\r\n"}
	for _, c := range candidates[:2+map[bool]int{true: 1}[r.crlf]] {
		if strings.HasPrefix(r.rest, c) && len(c) > len(found) {
			found = c
		}
	}
	r.rest = r.rest[len(found):]
	if r.withCR = r.crlf && found == "\r\n"; r.withCR || found == r.LineTerminator {
		r.line++
		return r.LineTerminator
	}
	return found
}

func (r *reference) take() string {
	if strings.HasPrefix(r.rest, r.LineTerminator) {
		r.line++
	}
	c := r.rest[:1]
	r.rest = r.rest[1:]
	return c
}

func (r *reference) field() (spelled, end string, blank, closed bool) {
	quoted := r.Enclosure != "" && strings.HasPrefix(r.rest, r.Enclosure)
	if quoted {
		r.take()
	}
	var raw, content string
	for closed = !quoted; r.rest != ""; {
		if r.Escape != r.Enclosure && r.rest[:1] == r.Escape && len(r.rest) > 1 {
			r.take()
			c := r.take()
			raw, content = raw+r.Escape+c, content+strings.NewReplacer("0", "\x00", "b", "\b", "n", "\n", "r", "\r", "t", "\t", "Z", "\x1a").Replace(c)
			continue
		}
		if quoted && r.rest[:1] == r.Enclosure {
			if r.take(); strings.HasPrefix(r.rest, r.Enclosure) {
				r.take()
			} else if end = r.terminator(); end != "" || r.rest == "" {
				closed = true
				break
			}
			raw, content = raw+r.Enclosure, content+r.Enclosure
			continue
		}
		if !quoted {
			if end = r.terminator(); end != "" {
				break
			}
		}
		c := r.take()
		raw, content = raw+c, content+c
	}
	null := r.Escape != "" && r.Escape != r.Enclosure && raw == r.Escape+"N" || !quoted && raw != "" && raw == r.Null
	return spell(content, null), end, !quoted && raw == "", closed
}

func (r *reference) read(fields int) (good, bad []string) {
	r.rest, r.line, r.crlf = strings.TrimPrefix(r.rest, "\uFEFF"), 1, r.LineTerminator == "\n"
	for n := 0; r.rest != ""; n++ {
		skipped, rest, found := strings.Cut(r.rest, r.LinePrefix)
		if !found {
			break
		}
		r.rest, r.line, r.withCR = rest, r.line+strings.Count(skipped, r.LineTerminator), false
		line, row, blank := r.line, []string{}, false
		for more := true; more; {
			spelled, end, isBlank, closed := r.field()
			if !closed {
				return nil, append(bad, fmt.Sprint(line, " 1261"), "fatal")
			}
			row, blank = append(row, spelled), isBlank
			more = end == r.FieldTerminator && (end != r.LineTerminator || len(row) < fields)
		}
		if n == 0 {
			r.crlf = r.withCR
		}
		switch {
		case n < r.SkipLines, len(row) == 1 && blank && fields > 1:
		case len(row) == fields, len(row) == fields+1 && blank:
			good = append(good, fmt.Sprint(line)+strings.Join(row[:fields], ""))
		case len(row) < fields:
			bad = append(bad, fmt.Sprint(line, " 1261"))
		default:
			bad = append(bad, fmt.Sprint(line, " 1262"))
		}
	}
	return good, bad
}

func drawInput(t *rapid.T) (f text.Format, fields int, data string) {
	from := func(name string, options ...string) string { return rapid.SampledFrom(options).Draw(t, name) }
	f = text.Format{
		FieldTerminator: from("field", ",", ",", ",", "::", "~^~"), LineTerminator: from("line", "\n", "\n", "\n", "\r\n", "<e>", ",\n", ","),
		LinePrefix: from("prefix", "", "", "", "x>"), Enclosure: from("quote", `"`, `"`, ""), Escape: from("escape", `\`, `\`, "", `"`),
		Null: from("null", "", "NULL"), SkipLines: rapid.IntRange(0, 2).Draw(t, "skip"),
	}
	fields = rapid.IntRange(1, 4).Draw(t, "fields")
	lineEnd := f.LineTerminator
	if lineEnd == "\n" && rapid.Bool().Draw(t, "crlf") {
		lineEnd = "\r\n"
	}
	atom := rapid.SampledFrom([]string{"a", "bcdefgh", "N", "NULL", `\N`, `\`, `\\`, `"`, `""`, "\r", "\n", ":", "~", "x", "n", "\uFEFF", f.FieldTerminator, lineEnd, f.LinePrefix})
	noise := rapid.Map(rapid.SliceOfN(atom, 0, 4), func(atoms []string) string { return strings.Join(atoms, "") })
	plain := rapid.SampledFrom([]string{"", "1", "word", "some more words", `\N`, "NULL", `"quoted"`, `""`, `"a,b"`})
	quoted := rapid.Map(noise, func(s string) string { return `"` + strings.NewReplacer(`"`, `""`, `\`, `\\`).Replace(s) + `"` })
	field := rapid.OneOf(plain, plain, plain, plain, quoted, quoted, noise)
	ends := []string{lineEnd, lineEnd, lineEnd, lineEnd, f.FieldTerminator + lineEnd, lineEnd + lineEnd}
	if rapid.Bool().Draw(t, "mostly bare") {
		bare := rapid.SampledFrom([]string{"", "1", "word", "some more words", "\r"})
		field = rapid.OneOf(append(slices.Repeat([]*rapid.Generator[string]{bare}, 30), field)...)
		ends = append(slices.Repeat([]string{from("usual end", ends...)}, 60), ends...)
	}
	data = from("start", "", "", "\uFEFF")
	for range rapid.IntRange(0, 40).Draw(t, "rows") {
		data += f.LinePrefix + strings.Join(rapid.SliceOfN(field, fields, fields).Draw(t, "row"), f.FieldTerminator)
		data += from("end", ends...)
	}
	return f, fields, data + noise.Draw(t, "tail")
}

// checkAgainstReference reads data whole, and in chunks of each size.
func checkAgainstReference(t testkit.T, f text.Format, fields int, data string, workers int, chunkSizes ...int) {
	wantGood, wantBad := (&reference{Format: f, rest: data}).read(fields)
	for i, chunkSize := range append([]int{1 << 16}, chunkSizes...) {
		good, bad := scanned(t, f, fields, data, chunkSize, workers)
		if i == 0 && slices.Equal(bad[min(len(bad), 1):], []string{"fatal"}) && strings.HasSuffix(bad[0], "1262") && len(wantGood)+len(wantBad) == 0 {
			// Skipping would swallow a file with other line ends, and that is refused.
			wantGood, wantBad = good, bad
		}
		if !slices.Equal(good, wantGood) || !slices.Equal(bad, wantBad) {
			t.Fatal(fmt.Sprintf("%#v, %d fields, chunks of %d\n%q\n got %q %q\nwant %q %q", f, fields, chunkSize, data, good, bad, wantGood, wantBad))
		}
	}
}

func TestAnyChunkSizeGivesTheRowsOfAReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 5 {
			f, fields, data := drawInput(t)
			checkAgainstReference(t, f, fields, data, rapid.IntRange(1, 4).Draw(t, "workers"), rapid.IntRange(1, 8).Draw(t, "tiny"), rapid.IntRange(9, 300).Draw(t, "small"))
		}
	})
}

func TestAnEndlessRowIsRefusedByItsSize(t *testing.T) {
	data := "a,b\n\"never closed" + strings.Repeat("x,y and some more text\n", value.MaxRowSize/22)
	if _, bad := scanned(t, text.CSV(false), 2, data, 1<<20, 2); !slices.Equal(bad, []string{"2 1235", "fatal"}) {
		t.Errorf("got %q", bad)
	}
}

func TestSkippingAHeaderNeverSwallowsTheFile(t *testing.T) {
	for lineTerminator, data := range map[string]string{"\n": "a,b\r1,2\r3,4\r", "\r\n": "a,b\n1,2\n3,4\n"} {
		f := text.Format{FieldTerminator: ",", LineTerminator: lineTerminator, SkipLines: 1}
		if _, bad := scanned(t, f, 2, data, 5, 2); !slices.Equal(bad, []string{"1 1262", "fatal"}) {
			t.Errorf("%q: got %q", data, bad)
		}
	}
}

func TestASkippedLineIsRefusedOnItsOwnLine(t *testing.T) {
	f := text.Format{FieldTerminator: ",", LineTerminator: "\n", SkipLines: 2}
	for _, chunkSize := range []int{1, 9, 100} {
		if _, bad := scanned(t, f, 2, "title\na,b\r1,2\r3,4\r", chunkSize, 2); !slices.Equal(bad, []string{"2 1262", "fatal"}) {
			t.Errorf("chunks of %d: got %q", chunkSize, bad)
		}
	}
}
