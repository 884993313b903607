package syntax

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func pieces(t *testing.T, r io.Reader, dialect Dialect) (all []Piece) {
	t.Helper()
	for script := NewScript(r); ; {
		piece, err := script.Next(dialect)
		if errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		all = append(all, piece)
	}
}

func TestScript(t *testing.T) {
	for _, c := range []struct {
		dialect Dialect
		script  string
		want    []Piece
	}{
		{mysql, "\xef\xbb\xbfa;;\r\n\r\nb\r\n", []Piece{{"a", 1, false}, {"b", 3, false}}},
		{mysql, "-- it's;\n# ;\n/* ;\n */ a /* ; */ b -- ;\nc;", []Piece{{"a /* ; */ b \nc", 4, false}}},
		{mysql, "a ';\\';\n' `;\\` \";\";b", []Piece{{"a ';\\';\n' `;\\` \";\"", 1, false}, {"b", 2, false}}},
		{mysql, "/*!40101 a */;\n1--1;", []Piece{{"/*!40101 a */", 1, false}, {"1--1", 2, false}}},
		{mysql, "DELIMITER ;;\na; b;;\ndelimiter ;\nc;", []Piece{{"a; b", 2, false}, {"c", 4, false}}},
		{mysql, "a\\G b\\c\nuse d\nexit\n", []Piece{{"a", 1, true}, {"use d", 2, false}, {"exit", 3, false}}},
		{mysql, "a; /* open", []Piece{{"a", 1, false}, {"/* open", 1, false}}},
		{mysql, "a; -- end", []Piece{{"a", 1, false}}},
		{oracle, "'\\';a#b--c;\n;", []Piece{{`'\'`, 1, false}, {"a#b", 1, false}}},
	} {
		for _, r := range []io.Reader{strings.NewReader(c.script), iotest.OneByteReader(strings.NewReader(c.script))} {
			if got := pieces(t, r, c.dialect); !slices.Equal(got, c.want) {
				t.Errorf("%q: got %#v", c.script, got)
			}
		}
	}
}

func TestScriptReadsNoFurtherThanItMust(t *testing.T) {
	broken := errors.New("broken")
	script := NewScript(io.MultiReader(strings.NewReader("a;\nhalf a stat"), iotest.ErrReader(broken)))
	if piece, err := script.Next(mysql); piece.Text != "a" || err != nil {
		t.Fatalf("got %v, %v", piece, err)
	}
	if piece, err := script.Next(mysql); !errors.Is(err, broken) {
		t.Fatalf("a statement that was cut short came back as %v, %v", piece, err)
	}
}

func TestACommentDoesNotSwallowLinesThatEndInCR(t *testing.T) {
	if piece, err := NewScript(strings.NewReader("-- orders\rSELECT 1;\r")).Next(mysql); !errors.Is(err, errLinesEndInCR) {
		t.Errorf("got %v, %v", piece, err)
	}
	if got := pieces(t, strings.NewReader("-- orders\r\r\na;\r\n-- a\rname\n"), mysql); !slices.Equal(got, []Piece{{"a", 2, false}}) {
		t.Errorf("got %v", got)
	}
}
