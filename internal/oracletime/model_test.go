package oracletime

import (
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/directload/directload/loaderr"
)

func TestAppend(t *testing.T) {
	at := time.Date(1998, time.May, 3, 0, 4, 5, 60_000_000, time.UTC)
	for model, want := range map[string]string{
		DefaultDate:                   "03-MAY-98",
		DefaultTimestamp:              "03-MAY-98 12.04.05.060000 AM",
		`yyyy-mm-dd"T"hh24:mi:ss.ff2`: "1998-05-03T00:04:05.06",
		"Day|month|DDD|D|Q":           "Sunday   |may      |123|1|2",
		"FMDy, Month DD p.m.":         "Sun, May 3 a.m.",
	} {
		l, err := Compile(model)
		if err != nil {
			t.Fatal(err)
		}
		if got := string(l.Append(nil, at)); got != want {
			t.Errorf("%s: got %q, want %q", model, got, want)
		}
	}
}

func TestParse(t *testing.T) {
	for _, c := range [][3]string{
		{DefaultDate, "31-jan-24", "2024-01-31 00:00:00"},
		{DefaultDate, "1/January/50", "1950-01-01 00:00:00"},
		{DefaultDate, "01-FEB-1824", "1824-02-01 00:00:00"},
		{DefaultTimestamp, "29-FEB-24 12.30.00 AM", "2024-02-29 00:30:00"},
		{DefaultTimestamp, "29-FEB-24 01.30.00.25 PM", "2024-02-29 13:30:00.25"},
		{"YYYY-MM-DD HH24:MI:SS", "2024-1-2", "2024-01-02 00:00:00"},
		{"YYMMDD", "990102", "2099-01-02 00:00:00"},
		{"YYYY DDD", "2024 366", "2024-12-31 00:00:00"},
		{DefaultDate, "2024-01-31", ""},
		{DefaultDate, "30-FEB-24", ""},
		{DefaultDate, "31-JAN", ""},
		{"YYYY DDD", "2023 366", ""},
		{"YYYY-MM-DD", "2024-01-02 10:00:00", ""},
		{"YYYY-MM-DD HH", "2024-01-02 13", ""},
	} {
		l, _ := Compile(c[0])
		got := ""
		if at, err := l.Parse([]byte(c[1])); err == nil {
			got = at.Format("2006-01-02 15:04:05.999")
		}
		if got != c[2] {
			t.Errorf("%q as %s: got %q, want %q", c[1], c[0], got, c[2])
		}
	}
}

func TestUnknownElementIsRefused(t *testing.T) {
	for _, model := range []string{"YYYY-WW", `DD "open`} {
		if _, err := Compile(model); !errors.Is(err, loaderr.BadArgument) {
			t.Errorf("%s: got %v", model, err)
		}
	}
}

func TestPrintedTimesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, _ := Compile(rapid.SampledFrom([]string{"YYYYMMDDHH24MISSFF6", "Day DD Month RRRR HH:MI:SSXFF P.M.", "FMYYYY-DDD HH24:MI:SS.FF9"}).Draw(t, "model"))
		at := time.UnixMicro(rapid.Int64Range(-5e16, 2e17).Draw(t, "micros")).UTC()
		text := l.Append(nil, at)
		if got, err := l.Parse(text); err != nil || !got.Equal(at) {
			t.Fatalf("%v printed as %q and read as %v, %v", at, text, got, err)
		}
	})
}
