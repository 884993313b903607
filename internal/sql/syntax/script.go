package syntax

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unsafe"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
)

// A Script cuts a stream into statements, as the mysql client does. It reads no
// further than the end of the statement asked for, so the stream may be a
// terminal, or a dump of any size.
type Script struct {
	in        *bufio.Reader
	delimiter string
	line      int
	text      []byte
	readErr   error
}

// A Piece is one statement of a script, without its delimiter and the comments before it.
type Piece struct {
	// Text is cut off one byte past MaxStatementSize, which Parse refuses.
	Text string
	// Line is where the statement starts, from 1.
	Line int
	// Vertical is set if it ended with \G.
	Vertical bool
}

// NewScript returns a script that reads from r.
func NewScript(r io.Reader) *Script {
	return &Script{in: bufio.NewReaderSize(r, 64<<10), delimiter: ";"}
}

// Unfinished reports whether Next has read part of a statement and waits for the rest.
func (s *Script) Unfinished() bool { return len(s.text) > 0 }

// Next returns the next statement, or io.EOF after the last, which needs no
// delimiter. After any other error, what was read of the statement is dropped.
func (s *Script) Next(dialect Dialect) (Piece, error) {
	s.text, s.readErr = s.text[:0], nil
	if s.line == 0 {
		s.line++
		s.accept("\xef\xbb\xbf")
	}
	var piece Piece
	for ended := false; !ended || len(s.text) == 0; {
		if len(s.text) == 0 {
			piece = Piece{Line: s.line}
		}
		ended = s.step(dialect, &piece)
		if errors.Is(s.readErr, io.EOF) && len(s.text) > 0 {
			break
		} else if s.readErr != nil {
			return Piece{}, s.readErr
		}
	}
	if len(s.text) <= MaxStatementSize {
		s.text = bytes.TrimRight(s.text, " \t\r\n")
	}
	if cap(s.text) > column.LargestKept {
		// The buffer becomes the text, so that a long statement is not held twice.
		piece.Text, s.text = unsafe.String(unsafe.SliceData(s.text), len(s.text)), nil
	} else {
		piece.Text = string(s.text)
	}
	return piece, nil
}

// step reads one byte, comment or quoted text, and reports whether the statement has ended.
func (s *Script) step(dialect Dialect, piece *Piece) (ended bool) {
	c, ok := s.read()
	switch {
	case !ok:
	case c == s.delimiter[0] && s.accept(s.delimiter[1:]):
		return true
	case c == '\\':
		return s.backslashCommand(piece)
	case c == '\'' || c == '"' || c == '`':
		s.keepQuoted(c, dialect)
	case c == '#' && (!dialect.Oracle || len(s.text) == 0 || !isWordByte(s.text[len(s.text)-1])),
		c == '-' && s.sees("-") && (dialect.Oracle || s.seesSpaceAt(1)):
		s.skipLine()
	case c == '/' && s.sees("*") && !s.sees("*!"):
		s.keepComment()
	case c == '\n' || c == ' ' || c == '\t':
		return s.blank(c)
	case len(s.text) > 0 || !isSpace(c):
		s.keep(c)
	}
	return false
}

// blank handles white space, which can end the commands that need no delimiter.
func (s *Script) blank(c byte) (ended bool) {
	const longestCommand = 1024
	if len(s.text) == 0 {
		return false
	}
	if c != '\n' && bytes.EqualFold(s.text, []byte("delimiter")) {
		s.text = s.text[:0]
		if words := strings.Fields(s.skipLine()); len(words) > 0 {
			s.delimiter = words[0]
		}
		return false
	}
	if c == '\n' && len(s.text) < longestCommand {
		words := strings.Fields(strings.ToLower(string(s.text)))
		if len(words) == 1 && IsQuit(words[0]) || len(words) == 2 && words[0] == "use" {
			return true
		}
	}
	s.keep(c)
	return false
}

// IsQuit reports whether a statement asks the client to stop reading.
func IsQuit(text string) bool {
	return strings.EqualFold(text, "quit") || strings.EqualFold(text, "exit")
}

func (s *Script) backslashCommand(piece *Piece) (ended bool) {
	switch {
	case s.accept("G"):
		piece.Vertical = true
		return true
	case s.accept("g"):
		return true
	case s.accept("q"):
		s.text = append(s.text[:0], "quit"...)
		return true
	case s.accept("c"):
		s.text = s.text[:0]
	default:
		s.keep('\\')
	}
	return false
}

func (s *Script) keepQuoted(quote byte, dialect Dialect) {
	escapes := dialect.escapesWithin(quote)
	s.keep(quote)
	for escaped := false; ; {
		c, ok := s.read()
		if !ok {
			return
		}
		if s.keep(c); c == quote && !escaped {
			return
		}
		escaped = (escapes && c == '\\' || dialect.Charset.IsLead(c)) && !escaped
	}
}

// keepComment reads a comment whose slash has been read. One that comes before
// a statement is dropped, unless it is never closed.
func (s *Script) keepComment() {
	leading := len(s.text) == 0
	s.accept("*")
	s.keep('/')
	s.keep('*')
	for previous := byte(0); ; {
		c, ok := s.read()
		if !ok {
			return
		}
		if s.keep(c); previous == '*' && c == '/' {
			break
		}
		previous = c
	}
	if leading {
		s.text = s.text[:0]
	}
}

// errLinesEndInCR keeps a comment from swallowing a whole script.
var errLinesEndInCR = loaderr.New(loaderr.Syntax, "A comment on the first line goes on after a CR: save the script with lines that end in LF or CRLF")

// skipLine reads up to the end of the line, and returns how it starts.
func (s *Script) skipLine() string {
	var start []byte
	for afterCR := false; !s.sees("\n"); {
		c, ok := s.read()
		if !ok {
			break
		}
		if afterCR = afterCR || c == '\r'; afterCR && s.line == 1 && !isSpace(c) {
			s.readErr = errLinesEndInCR
		}
		if len(start) < 64 {
			start = append(start, c)
		}
	}
	return string(start)
}

func (s *Script) keep(c byte) {
	if len(s.text) <= MaxStatementSize {
		s.text = append(column.GrowToward(s.text, 1, MaxStatementSize), c)
	}
}

func (s *Script) read() (c byte, ok bool) {
	if s.readErr != nil {
		return 0, false
	}
	if c, s.readErr = s.in.ReadByte(); c == '\n' {
		s.line++
	}
	return c, s.readErr == nil
}

// peek returns the byte at an index of what comes next. Bytes before an error are still to be read.
func (s *Script) peek(i int) (byte, bool) {
	if s.readErr != nil {
		return 0, false
	}
	ahead, err := s.in.Peek(i + 1)
	if err != nil {
		if len(ahead) == 0 || !errors.Is(err, io.EOF) {
			s.readErr = err
		}
		return 0, false
	}
	return ahead[i], true
}

// sees looks ahead one byte at a time, so that it never waits for a line that it does not need.
func (s *Script) sees(text string) bool {
	for i := range len(text) {
		if c, ok := s.peek(i); !ok || c != text[i] {
			return false
		}
	}
	return true
}

func (s *Script) seesSpaceAt(i int) bool {
	c, ok := s.peek(i)
	return !ok || isSpace(c)
}

func (s *Script) accept(text string) bool {
	if !s.sees(text) {
		return false
	}
	_, _ = s.in.Discard(len(text)) // The bytes are in the buffer.
	return true
}
