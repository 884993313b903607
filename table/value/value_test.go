package value_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/table/value"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func sqlType(name string, args ...int) value.Type {
	t, _ := value.Named(name, args...)
	t.Collation = value.GeneralCI
	return t
}

func withMembers(name string, members ...string) value.Type {
	t := sqlType(name)
	t.Members = members
	return t
}

// read returns how a text prints once parsed, or the number of its error. With
// room after it the text takes the quick parsers, and without, the general ones.
func read(t value.Type, text string, room int, o value.Options) string {
	a, bad := t.Parse(memory.DefaultAllocator, value.Texts{Data: []byte(text + strings.Repeat("7", room)), Spans: []value.Span{{End: uint32(len(text))}}}, o)
	if len(bad) > 0 {
		return fmt.Sprint(int(bad[0].Err.Code), "!")
	}
	return string(t.Formatter(a, o)(nil, 0))
}

func TestTextIsReadAsMySQLReadsIt(t *testing.T) {
	for _, c := range []struct {
		value.Type
		// pairs is texts, each followed by its value or its error.
		pairs []string
	}{
		{value.Int8, []string{"127", "127", "-128", "-128", " +07 ", "7", "1.5", "2", "-1.5", "-2", "1e2", "100", "128", "1264!", "12x", "1265!", "1,000", "1265!", "x", "1366!", "", "1366!", "-", "1366!"}},
		{value.Uint64, []string{"18446744073709551615", "18446744073709551615", "18446744073709551616", "1264!", "-0", "0", "-1", "1264!", "1e999999999", "1264!", "0e999999999", "0"}},
		{sqlType("mediumint"), []string{"-8388608", "-8388608", "8388608", "1264!"}},
		{sqlType("year"), []string{"1901", "1901", "69", "2069", "70", "1970", "0000", "0000", "1900", "1264!"}},
		{sqlType("bit", 9), []string{"8", "\x008", "\x01\xff", "\x01\xff", "\x02\x00", "1406!"}},
		{value.Decimal(5, 2), []string{"1.005", "1.01", "-.5", "-0.50", "7.", "7.00", "-0.004", "0.00", "999.995", "1264!", "1.2.3", "1366!", "1,5", "1366!"}},
		{value.Decimal(65, 30), []string{"-12345678901234567890123456789012345.5e0", "-12345678901234567890123456789012345.500000000000000000000000000000", "1e35", "1264!"}},
		{sqlType("number"), []string{"100", "100", "0.250", "0.25", "0", "0"}},
		{value.Float64, []string{"0.1", "0.1", "1e15", "1e15", "-1.5E-20", "-1.5e-20", "1e999", "1264!", "inf", "1292!", "0x10", "1292!", "1_0", "1292!"}},
		{sqlType("char", 3), []string{"ab    ", "ab", "春夏秋", "春夏秋", "abcd", "1406!", "a\xff", "1300!"}},
		{sqlType("varchar", 3), []string{"ab    ", "ab "}},
		{value.Varchar(3), []string{"ab ", "ab ", "ab  ", "1406!"}},
		{sqlType("binary", 3), []string{"a", "a\x00\x00", "abc ", "1406!"}},
		{value.Date, []string{"2024-02-29", "2024-02-29", "2024/3/5", "2024-03-05", "20240305", "2024-03-05", "2024-03-05 00:00:00", "2024-03-05", "2023-02-29", "1292!",
			"1900-02-29", "1292!", "0000-00-00", "1292!", "05/03/24", "1292!", "05/03/2024", "1292!", "2024-03-05 10:00", "1292!", "2024-13-01", "1292!", "2024-03", "1292!"}},
		{sqlType("datetime", 1), []string{"2019-12-31 23:59:59.95", "2020-01-01 00:00:00.0", "1969-12-31T23:59:59.9", "1969-12-31 23:59:59.9", "2024-01-01T01:00:00+02:00", "2023-12-31 23:00:00.0",
			"20240305010203", "2024-03-05 01:02:03.0", "9999-12-31 23:59:59.96", "1292!", "2024-01-01 24:00:00", "1292!", "2024-01-01 1:00:00 PM", "1292!"}},
		{sqlType("time", 2), []string{"-1:2:3.456", "-01:02:03.46", "838:59:59", "838:59:59.00", "2 03:04", "51:04:00.00", "10203", "01:02:03.00", "839:00:00", "1292!", "1:60", "1292!"}},
		{withMembers("enum", "small", "2", "large"), []string{"LARGE ", "large", "2", "2", "3", "large", "0", "1265!", "huge", "1265!"}},
		{withMembers("set", "a", "b", "c"), []string{"c,A,c", "a,c", "", "", "6", "b,c", "8", "1265!", "a,d", "1265!"}},
		{value.JSON, []string{`{"bb":[1.50,1e2,{}],"a":"\u00e9\n","a":null}`, `{"a": null, "bb": [1.5, 100.0, {}]}`, `0.12345678901234567890`, `0.12345678901234567890`,
			`{"a":`, "3140!", strings.Repeat("[", 101) + strings.Repeat("]", 101), "3140!"}},
	} {
		testkit.Check(t, c.Check())
		for pair := range slices.Chunk(c.pairs, 2) {
			if quick, general := read(c.Type, pair[0], 64, value.Options{}), read(c.Type, pair[0], 0, value.Options{}); quick != pair[1] || general != pair[1] {
				t.Errorf("%v of %q: got %q and %q, want %q", c.Type, pair[0], quick, general, pair[1])
			}
		}
	}
}

func TestQuickParsersAgreeWithTheGeneralOnes(t *testing.T) {
	number, date := `-?[0-9]{0,20}([.,/: ][0-9]{0,9})?`, `[0-9]{4}[-:][01][0-9][-,][0-3][0-9]([ Tt][0-2][0-9][:;][0-6][0-9][:0][0-6][0-9]([.,][0-9]{0,7})?)?`
	text := rapid.OneOf(rapid.StringMatching(number), rapid.StringMatching(date), rapid.StringMatching(`[-.09]{0,18}`),
		rapid.StringMatching(`-?[0-9]{1,9}(\.[0-9]{1,8})?`), rapid.StringMatching(`[0-9]{4}-[01][0-9]-[0-3][0-9]`), rapid.SampledFrom([]string{"", "NULL", "é ", "\xc3", "\xa9"}))
	types := []value.Type{value.Int8, value.Uint64, value.Bytes, value.Varchar(20), sqlType("char", 200), value.Decimal(18, 18), value.Int16, value.Uint32, value.Int64, value.Decimal(15, 2), value.Decimal(4, 4), value.Decimal(18, 7), value.Decimal(18, 17),
		value.Decimal(6, 0), value.Decimal(38, 0), value.Decimal(30, 4), value.Float32, value.Float64, value.Date, value.Datetime, sqlType("timestamp", 2)}
	rapid.Check(t, func(t *rapid.T) {
		texts, o := rapid.SliceOfN(text, 60, 70).Draw(t, "texts"), value.Options{EmptyIsNull: rapid.Bool().Draw(t, "empty is null")}
		var all value.Texts
		for _, text := range texts {
			span := value.Span{Start: uint32(len(all.Data)), End: uint32(len(all.Data) + len(text))}
			if text == "NULL" {
				span = value.NullSpan
			}
			all.Data, all.Spans = append(all.Data, text...), append(all.Spans, span)
		}
		for _, typ := range types {
			// A whole column takes the vector loops.
			a, bad := typ.Parse(memory.DefaultAllocator, all, o)
			for i, text := range texts {
				quick, general, together := read(typ, text, 64, o), read(typ, text, 0, o), string(typ.Formatter(a, o)(nil, i))
				if len(bad) > 0 && bad[0].Row == i {
					together, bad = fmt.Sprint(int(bad[0].Err.Code), "!"), bad[1:]
				}
				wantNull := strings.HasSuffix(general, "!") || text == "NULL" || general == "" && typ.Class() != value.ClassText && typ.Class() != value.ClassBytes
				if quick != general || text != "NULL" && together != general || a.IsNull(i) != wantNull {
					t.Fatalf("%v of %q: quickly %q, in a column %q (null: %v), generally %q", typ, text, quick, together, a.IsNull(i), general)
				}
			}
		}
	})
}

func TestEveryDayIsItself(t *testing.T) {
	var texts value.Texts
	first := time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)
	for day := first; day.Year() < 10000; day = day.AddDate(0, 0, 1) {
		texts.Spans = append(texts.Spans, value.Span{Start: uint32(len(texts.Data)), End: uint32(len(texts.Data) + 10)})
		texts.Data = day.AppendFormat(texts.Data, time.DateOnly)
	}
	days, bad := value.Date.Parse(memory.DefaultAllocator, texts, value.Options{})
	for i, day := range days.(*array.Date32).Date32Values() {
		if int64(day) != first.Unix()/86400+int64(i) {
			t.Fatalf("%s is day %d; %d are refused", texts.Data[10*i:10*i+10], day, len(bad))
		}
	}
}

func TestTimestampsAreReadInTheirZone(t *testing.T) {
	o := value.Options{Zone: time.FixedZone("", 8*3600)}
	a, _ := value.Timestamp.Parse(memory.DefaultAllocator, value.Texts{Data: []byte("1970-01-01 08:00:01"), Spans: []value.Span{{End: 19}}}, o)
	if got := a.(*array.Timestamp).Value(0); got != 1e6 || read(value.Timestamp, "1970-01-01 00:00:00Z", 64, o) != "1970-01-01 08:00:00.000000" {
		t.Errorf("got %d", got)
	}
}

func keyOf(t *rapid.T, typ value.Type, text string) []byte {
	a, err := typ.Array(value.Of(text))
	testkit.Check(t, err)
	return value.NewKeyEncoder([]value.Type{typ}, value.NoNulls).Encode([]arrow.Array{a}).At(0)
}

func TestKeysOrderAsTheirValues(t *testing.T) {
	numerically := func(a, b string) int {
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		return x.Cmp(y)
	}
	padded := func(fold func(string) string) func(a, b string) int {
		return func(a, b string) int { return cmp.Compare(fmt.Sprintf("%-9s", fold(a)), fmt.Sprintf("%-9s", fold(b))) }
	}
	weigh := strings.NewReplacer("a", "A", "é", "E", "e", "E", "😀", "\uFFFD").Replace
	const letters = `[aAeé中😀 \t\x00_]{0,4}`
	cases := []struct {
		value.Type
		pattern string
		compare func(a, b string) int
	}{
		{value.Int64, `-?([1-9][0-9]{0,17}|25[4-7]|0)`, numerically},
		{value.Uint64, `[1-9][0-9]{0,18}`, numerically},
		{value.Decimal(18, 2), `-?[0-9]{1,16}\.[0-9]{2}`, numerically},
		{value.Decimal(65, 2), `-?([0-9]{1,60}|2)\.[05][0-9]`, numerically},
		{value.Float64, `-?[0-9]{1,3}e-?[0-9]{1,2}`, numerically},
		{value.Bytes, `[\x00\x01aÿ]{0,4}`, strings.Compare},
		{value.String, letters, strings.Compare},
		{value.Type{Kind: value.KindText, Collation: value.Bin}, letters, padded(func(s string) string { return s })},
		{value.Type{Kind: value.KindText, Collation: value.GeneralCI}, letters, padded(weigh)},
		{value.Type{Kind: value.KindText, Collation: value.UnicodeAICI}, `[aAeé ]{0,4}`, func(a, b string) int { return cmp.Compare(weigh(a), weigh(b)) }},
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, c := range cases {
			texts := rapid.SliceOfN(rapid.StringMatching(c.pattern), 8, 8).Draw(t, "texts")
			for _, a := range texts {
				for _, b := range texts {
					x, y, want := keyOf(t, c.Type, a), keyOf(t, c.Type, b), c.compare(a, b)
					if bytes.Compare(x, y) != want || want != 0 && bytes.HasPrefix(x, y) || !bytes.Equal(x, keyOf(t, c.Widest(), a)) {
						t.Fatalf("%v %v: %q and %q have keys %x and %x", c.Type, c.Collation, a, b, x, y)
					}
				}
			}
		}
	})
}

func TestArrowValuesAreCastAsTheirText(t *testing.T) {
	p := arrow.PrimitiveTypes
	for _, c := range []struct {
		from       arrow.DataType
		to         value.Type
		json, want string
	}{
		{p.Int64, value.Uint8, `[255, null, -1, 256]`, "255 NULL 1264! 1264!"},
		{p.Uint64, value.Int64, `[1, "9223372036854775808"]`, "1 1264!"},
		{p.Int8, value.Decimal(4, 2), `[-99, 100]`, "-99.00 1264!"},
		{p.Int32, sqlType("bit", 8), `[56, 256, -1]`, "8 1406! 1264!"},
		{p.Float64, value.Decimal(6, 2), `[19.99, -0.5]`, "19.99 -0.50"},
		{p.Float64, value.Decimal(6, 2), `[1.005, "NaN"]`, "1.01 1366!"},
		{p.Float64, value.Float64, `[1.5, "+Inf"]`, "1.5 1292!"},
		{arrow.FixedWidthTypes.Boolean, value.Bool, `[true, false]`, "1 0"},
		{&arrow.Decimal128Type{Precision: 20, Scale: 3}, value.Decimal(5, 2), `["-1.235", "1000"]`, "-1.24 1264!"},
		{arrow.FixedWidthTypes.Timestamp_ns, sqlType("datetime", 3), `["1969-12-31T23:59:59.9996Z"]`, "1970-01-01 00:00:00.000"},
		{arrow.FixedWidthTypes.Timestamp_s, value.Date, `["2024-01-02T00:00:00Z", "2024-01-02T00:00:01Z"]`, "2024-01-02 1292!"},
		{arrow.FixedWidthTypes.Date32, value.Date, `[0, 3000000]`, "1970-01-01 1292!"},
		{arrow.FixedWidthTypes.Time32s, sqlType("time"), `["01:02:03"]`, "01:02:03"},
		{arrow.BinaryTypes.LargeString, value.Int8, `["7", "x"]`, "7 1366!"},
		{arrow.BinaryTypes.Binary, value.String, `["YQ==", "/w=="]`, "a 1300!"},
		{arrow.BinaryTypes.String, value.JSON, `["[1,2]"]`, "[1, 2]"},
		{arrow.Null, value.Int8, `[null]`, "NULL"},
	} {
		mem := testkit.Allocator(t)
		given, _, err := array.FromJSON(mem, c.from, strings.NewReader(c.json))
		testkit.Check(t, err)
		a, bad, err := c.to.Cast(mem, given, value.Options{})
		testkit.Check(t, err)
		got := make([]string, a.Len())
		for i := range got {
			got[i] = c.to.Datum(a, i).String()
		}
		for _, b := range bad {
			got[b.Row] = fmt.Sprint(int(b.Err.Code), "!")
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v %s to %v: got %q, want %s", c.from, c.json, c.to, got, c.want)
		}
		given.Release()
		a.Release()
	}
}

func TestACharacterCannotStraddleTwoFields(t *testing.T) {
	texts := value.Texts{Data: append([]byte("é"), make([]byte, 64)...), Spans: []value.Span{{End: 1}, {Start: 1, End: 2}}}
	if _, bad := value.String.Parse(memory.DefaultAllocator, texts, value.Options{}); len(bad) != 2 {
		t.Errorf("%d of the halves were refused", len(bad))
	}
}
