package fileload_test

import (
	"cmp"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/directload/directload/internal/fileload"
	"github.com/directload/directload/internal/fileload/sniff"
	"github.com/directload/directload/internal/fileload/spelling"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

const clean = "id,name,amount,day\n1,Zoë,1234.50,2024-01-31\n2,,-0.25,2024-02-03\n"

var (
	cleanRows    = []string{"1|Zoë|1234.50|2024-01-31", "2|NULL|-0.25|2024-02-03"}
	cleanColumns = []table.Column{
		{Name: "id", Type: value.Int64}, {Name: "name", Type: value.String}, {Name: "amount", Type: value.Decimal(18, 2)}, {Name: "day", Type: value.Date},
	}
)

func changed(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func encoded(e encoding.Encoding) string {
	content, _ := e.NewEncoder().String(clean)
	return content
}

// inBoth runs a check with no table, and with one.
func inBoth(t *testing.T, name string, check func(*testing.T, directory)) {
	t.Run(name+"/new", func(t *testing.T) { check(t, open(t)) })
	t.Run(name+"/existing", func(t *testing.T) { check(t, open(t, cleanColumns...)) })
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, content := range map[string]string{
		"clean":              clean,
		"semicolons":         changed(",", ";"),
		"tabs":               changed(",", "\t"),
		"bars":               changed(",", "|"),
		"padded bars":        changed(",", " | "),
		"space after commas": changed(",", ", ", "Zoë", `"Zoë"`),
		"CRLF":               changed("\n", "\r\n"),
		"CR":                 changed("\n", "\r"),
		"doubled CR":         changed("\n", "\r\r\n"),
		"mixed line ends":    changed("31\n", "31\r\n"),
		"no last line end":   strings.TrimSpace(clean),
		"byte order mark":    "\uFEFF" + changed("id", `"id"`),
		"UTF-16LE":           encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":           encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"sep line":           "sep=;\r\n" + changed(",", ";"),
		"title":              "Orders, by day\n\n" + clean,
		"padded title":       "Orders,,,\n,,,\n" + clean,
		"notes":              "Exported:,2024-03-01,by Ann,\n\n" + clean,
		"group names":        "Who,,What,\n" + clean,
		"empty rows":         "\n" + changed("\n2", "\n\n  \n,,,\n2") + ",,,\n\n",
		"last delimiter":     changed("\n", ",\n"),
		"empty columns":      changed("\n", ",,\n"),
		"spaces":             changed("1234.50", " 1234.50\u00a0", "name", " name ", "2024-01-31", " 2024-01-31 "),
		"decimal comma":      changed(",", ";", ".", ","),
		"quoted comma":       changed("1234.50", `"1234,50"`, "-0.25", `"-0,25"`),
		"thousands commas":   changed("1234.50", `"1,234.50"`),
		"thousands points":   changed("1234.50", "1.234,50", ",", ";", ".", ","),
		"thousands spaces":   changed("1234.50", "1\u202f234,50", ",", ";", ".", ","),
		"apostrophes":        changed("1234.50", "1'234.50"),
		"brackets":           changed("-0.25", "(0.25)"),
		"minus after":        changed("-0.25", "0.25-"),
		"minus sign":         changed("-0.25", "−0.25"),
		"day first":          changed("2024-01-31", "31.01.2024", "2024-02-03", "03.02.2024"),
		"month first":        changed("2024-01-31", "1/31/2024", "2024-02-03", "2/3/2024"),
		"month names":        changed("2024-01-31", `"Wed, January 31st, 2024"`, "2024-02-03", "03-FEB-2024"),
		"year first":         changed("2024-01-31", "2024/1/31", "2024-02-03", "2024年2月3日"),
	} {
		inBoth(t, name, func(t *testing.T, d directory) {
			got, err := d.loadRows(t, fileload.Request{}, content)
			rowtest.Equal(t, got, err, cleanRows...)
		})
	}
}

func TestAMessageNamesTheFlagThatSettlesIt(t *testing.T) {
	type request = fileload.Request
	spelled := func(c spelling.Convention) request { return request{Spelling: spelling.Reader{Convention: c}} }
	for name, c := range map[string]struct {
		content string
		code    loaderr.Code
		message []string
		settled request
		want    []string
	}{
		"day or month": {changed("2024-01-31", "01/01/2024", "2024-02-03", "03/02/2024"), loaderr.BadTime, []string{"--date-format", "line 3", "'day'", "'03/02/2024'"},
			spelled(spelling.Convention{Order: spelling.DayFirst, OrderStated: true}), []string{"1|Zoë|1234.50|2024-01-01", cleanRows[1]}},
		"thousand or one": {changed("1234.50", `"1,250"`, "-0.25", "7"), loaderr.BadValue, []string{"--decimal", "line 2", "'1,250'"},
			request{Types: map[string]value.Type{"amount": value.Decimal(18, 2)}, Spelling: spelled(spelling.Convention{Mark: ','}).Spelling}, []string{"1|Zoë|1.25|2024-01-31", "2|NULL|7.00|2024-02-03"}},
		"point among semicolons": {changed("1234.50", "1.250", "-0.25", "7", ",", ";"), loaderr.BadValue, []string{"--decimal", "'1.250'"},
			request{Types: map[string]value.Type{"amount": value.Decimal(18, 2)}, Spelling: spelled(spelling.Convention{Mark: ','}).Spelling}, []string{"1|Zoë|1250.00|2024-01-31", "2|NULL|7.00|2024-02-03"}},
		"Windows-1252":         {encoded(charmap.Windows1252), loaderr.BadCharacter, []string{"--encoding", "line 2"}, request{Encoding: "windows-1252"}, cleanRows},
		"UTF-16 with no mark":  {encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)), loaderr.BadCharacter, []string{"--encoding utf-16le"}, request{Encoding: "utf-16le"}, cleanRows},
		"a quote that is data": {changed("Zoë", `"Zoë`), loaderr.TooFewFields, []string{"--no-quotes", "line 2"}, request{Layout: sniff.Hints{NoQuotes: true}}, []string{`1|"Zoë|1234.50|2024-01-31`, cleanRows[1]}},
		"no header":            {changed("id,name,amount,day\n", ""), 0, []string{"--no-header", "line 1"}, request{Layout: sniff.Hints{NoHeader: true}}, cleanRows},
	} {
		inBoth(t, name, func(t *testing.T, d directory) {
			// No allowance turns a doubt about the whole column into bad rows.
			lenient := request{}
			if name == "day or month" {
				lenient.Load.MaxErrors = 9
			}
			_, err := d.loadRows(t, lenient, c.content)
			rowtest.Fails(t, err, cmp.Or(c.code, loaderr.CodeOf(err)), c.message...)
			got, err := d.loadRows(t, c.settled, c.content)
			rowtest.Equal(t, got, err, c.want...)
		})
	}
}

func TestFilesThatAreNotTables(t *testing.T) {
	for content, message := range map[string]string{
		"":                     "is empty",
		"\x1f\x8b\x08":         "--compression gzip",
		"PK\x03\x04":           "save or unpack it as CSV",
		`{"id": 1}`:            "--format jsonl",
		"a,b;c\n1,2;3\n":       "--delimiter",
		"name\nDoe, J\nRoe, R": "--skip 0",
		"a,A\n1,2\n":           "twice",
	} {
		d := open(t)
		_, err := d.loadRows(t, fileload.Request{}, content)
		rowtest.Fails(t, err, loaderr.CodeOf(err), message, "in.csv")
		d.checkHasNoTable(t)
	}
}

func TestHeadersAreMatchedFileByFile(t *testing.T) {
	d := open(t, cleanColumns...)
	files := map[string]string{"a.csv": "DAY;Amount; id ;name\n31/01/2024;1234,5;1;Zoë\n", "b.csv": "", "day=2024-02-03/c.tsv": "amount\tname\tid\n-.25\t\t2\n"}
	_, err := d.load(t, fileload.Request{}, files)
	rowtest.Equal(t, d.rows(t, "t"), err, cleanRows...)

	files = map[string]string{"a.csv": clean, "b.csv": "id,colour\n3,red\n"}
	_, err = d.load(t, fileload.Request{}, files)
	rowtest.Fails(t, err, loaderr.UnknownColumn, "'colour'", "--ignore-extra", "b.csv")
	_, err = d.load(t, fileload.Request{Rules: match.Rules{DropUnknown: true}}, files)
	rowtest.Fails(t, err, loaderr.NoDefault, "'name', 'amount', 'day'", "--allow-missing", "b.csv")
	_, err = d.load(t, fileload.Request{Rules: match.Rules{DropUnknown: true, AllowMissing: true}}, files)
	rowtest.Equal(t, d.rows(t, "t")[2:], err, append(cleanRows[:2:2], "3|NULL|NULL|NULL")...)
}

func TestValuesInDeclaredColumns(t *testing.T) {
	bit, clock := value.Type{Kind: value.KindBit, Length: 4}, value.Type{Kind: value.KindTime}
	short := spelling.Reader{Convention: spelling.Convention{Order: spelling.DayFirst, OrderStated: true}}
	for _, c := range []struct {
		typ    value.Type
		reader spelling.Reader
		// want is the rows, or a part of the error.
		fields, want string
	}{
		{typ: value.String, fields: `a\n;\N;NULL;"";; b `, want: `a\n;\N;'NULL';;NULL; b `},
		{typ: value.String, reader: spelling.Reader{Null: "NA"}, fields: `NA;"NA";NAT`, want: "NULL;NA;NAT"},
		{typ: value.Int32, reader: spelling.Reader{Null: "NA"}, fields: `NA;"NA";"";007;+5;12.0;1.2e3;"1,234";"12,34,567"`, want: "NULL;NULL;NULL;7;5;12;1200;1234;1234567"},
		{typ: value.Int32, fields: "1.5", want: "--round"},
		{typ: value.Int32, fields: "15e-1", want: "--round"},
		{typ: value.Int32, fields: "12 kg", want: "no unit"},
		{typ: value.Int32, fields: `"12,34,56"`, want: "Incorrect number"},
		{typ: value.Decimal(9, 2), reader: spelling.Reader{Round: true}, fields: "1.005", want: "1.01"},
		{typ: value.Decimal(9, 3), fields: `"1,234";"2,5"`, want: "1.234;2.500"},
		{typ: value.Decimal(9, 3), fields: `"1,234";2.5`, want: "1234.000;2.500"},
		{typ: value.Decimal(9, 3), fields: `1.234;"2,5"`, want: "1234.000;2.500"},
		{typ: value.Decimal(9, 3), fields: `1.5;"2,5";1.234`, want: "--decimal"},
		{typ: value.Bool, fields: "TRUE;no;Y;f;On;0", want: "1;0;1;0;1;0"},
		{typ: bit, fields: "8;0;true", want: "\x08;\x00;\x01"},
		{typ: bit, fields: "16", want: "from 0 to 15"},
		{typ: value.Date, fields: "20240131;5/5/2024", want: "2024-01-31;2024-05-05"},
		{typ: value.Date, fields: "13/1/2024;1/13/2024;1/2/2024", want: "--date-format"},
		{typ: value.Date, fields: "1/2/24", want: "--date-format"},
		{typ: value.Date, reader: short, fields: "1/2/24;01022024;010270;2024-03-04", want: "2024-02-01;2024-02-01;1970-02-01;2024-03-04"},
		{typ: value.Date, reader: short, fields: "1/13/2024", want: "puts the day first"},
		{typ: value.Date, fields: "45322", want: "serial number"},
		{typ: value.Date, fields: "0000-00-00", want: "--null"},
		{typ: value.Type{Kind: value.KindDatetime}, fields: "1/31/2024 12:05 AM;1/2/2024 1:05:09 pm;2024-01-31T10:00:00+02:00", want: "2024-01-31 00:05:00;2024-01-02 13:05:09;2024-01-31 08:00:00"},
		{typ: value.Type{Kind: value.KindDatetime}, fields: "2024-01-31 10:00:00.5", want: "--round"},
		{typ: clock, fields: "1:05 PM;-100:00:00", want: "13:05:00;-100:00:00"},
		{typ: clock, fields: "90", want: "Incorrect time"},
	} {
		d := open(t, table.Column{Name: "v", Type: c.typ}, table.Column{Name: "n", Type: value.Int8})
		content := "v,n\n" + strings.ReplaceAll(c.fields, ";", ",1\n") + ",1\n"
		rows, err := d.loadRows(t, fileload.Request{Spelling: c.reader, Layout: sniff.Hints{Null: c.reader.Null}}, content)
		if got := strings.ReplaceAll(strings.Join(rows, ";"), "|1", ""); err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s in %s gave %q, %v; want %q", c.fields, c.typ, got, err, c.want)
		}
	}
}

func TestDateFormatsStateAnOrder(t *testing.T) {
	for format, want := range map[string]spelling.Order{
		"DD/MM/YYYY": spelling.DayFirst, "%e.%c.%y %H:%i": spelling.DayFirst, "%b %d, %Y": spelling.MonthFirst, "mdy": spelling.MonthFirst,
		"yy-MM-dd HH:mm": spelling.YearFirst, "%Y-%d-%m": 0, "MM/YYYY": 0,
	} {
		if got, err := spelling.OrderOf(format); got != want || (err == nil) != (want != 0) {
			t.Errorf("%s gave %d, %v", format, got, err)
		}
	}
}
