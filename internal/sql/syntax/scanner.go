package syntax

import (
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/directload/directload/internal/ascii"
)

// The types of token. The grammar matches keywords by value alone, so the value
// of every token that holds a user's text starts with a mark that no keyword has.
const (
	identToken          lexer.TokenType = iota + 1 // a word that is not reserved, or nameMark and a quoted name
	keywordToken                                   // a reserved word, in upper case
	numberToken                                    // as written
	stringToken                                    // textMark and the decoded text
	bytesToken                                     // textMark and the bytes of a hexadecimal or bit literal
	userVariableToken                              // textMark and the name
	systemVariableToken                            // textMark and the name, with its scope
	symbolToken                                    // an operator or punctuation
	rowsToken                                      // all that follows the VALUES of an INSERT
)

const (
	nameMark = "`"
	textMark = "'"
)

var tokenTypes = map[string]lexer.TokenType{
	"EOF": lexer.EOF, "Ident": identToken, "Keyword": keywordToken, "Number": numberToken, "String": stringToken,
	"Bytes": bytesToken, "UserVariable": userVariableToken, "SystemVariable": systemVariableToken, "Rows": rowsToken,
}

// reserved words name nothing unless they are quoted. MySQL reserves each of
// them too, or else they could be mistaken for an alias.
var reserved = wordSet(`ALL AND AS ASC BETWEEN BY CASE CHECK COLLATE CONSTRAINT CREATE CROSS DEFAULT DESC DISTINCT
	DIV DROP ELSE EXCEPT EXISTS FALSE FETCH FOR FORCE FOREIGN FROM FULLTEXT GROUP HAVING IGNORE IN INDEX INNER INSERT
	INTERSECT INTERVAL INTO IS JOIN KEY LEFT LIKE LIMIT LOCK MAXVALUE MOD NATURAL NOT NULL ON OR ORDER OVER PARTITION
	PRIMARY REFERENCES REGEXP RIGHT RLIKE SELECT SET SPATIAL STRAIGHT_JOIN TABLE THEN TRUE UNION UNIQUE UPDATE USE
	USING VALUES WHEN WHERE WINDOW WITH XOR`)

// mysqlOnlyReserved are ordinary names in Oracle mode.
var mysqlOnlyReserved = wordSet("DIV FORCE FULLTEXT IGNORE KEY MAXVALUE SPATIAL USE WINDOW XOR")

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// newestVersion is the highest server version whose /*!12345 ... */ comments are read as code.
const newestVersion = 99999

// A scanner cuts one statement into tokens. Positions hold only an offset, and
// the name of the mode, which is how the hand-written productions learn it.
type scanner struct {
	Dialect
	text        string
	at          int
	inVersioned bool
	afterName   bool
	afterDot    bool
	hints       []string
	// arguments are those of the question marks to come, and afterPrefix is set within one.
	arguments   []Argument
	afterPrefix bool
	// introduced is set after _binary or the like, whose string is not in the client's character set.
	introduced bool
	// written is the last string as the client wrote it, if converting it to UTF-8 changed it.
	written string
}

func (s *scanner) Next() (lexer.Token, error) {
	if err := s.skipBlanks(); err != nil {
		return lexer.Token{}, err
	}
	token := lexer.Token{Type: lexer.EOF, Pos: lexer.Position{Filename: s.modeName(), Offset: s.at}}
	if s.at == len(s.text) {
		if s.inVersioned {
			return token, mistakeAt(s.at, "a comment is not closed")
		}
		return token, nil
	}
	var err error
	token.Type, token.Value, err = s.token()
	if s.Charset != nil {
		s.convert(&token)
	}
	s.afterName, s.afterDot = token.Type == identToken, token.Type == symbolToken && token.Value == "."
	return token, err
}

// convert turns a token from the client's character set to UTF-8.
func (s *scanner) convert(token *lexer.Token) {
	written, introduced := token.Value, s.introduced
	s.introduced = token.Type == identToken && strings.HasPrefix(written, "_")
	// Bare words and variables are converted earlier, before their case is folded.
	if token.Type == stringToken && !introduced || token.Type == identToken && strings.HasPrefix(written, nameMark) {
		token.Value = s.Charset.Decode(written)
	}
	if token.Type == stringToken {
		if s.written = ""; token.Value != written {
			s.written = unmark(written)
		}
	}
}

func (s *scanner) skipBlanks() error {
	for s.at < len(s.text) {
		switch rest := s.text[s.at:]; {
		case isSpace(rest[0]):
			s.at++
		case rest[0] == '#', strings.HasPrefix(rest, "--") && (s.Oracle || len(rest) == 2 || isSpace(rest[2])):
			line, _, _ := strings.Cut(rest, "\n")
			s.at += len(line)
		case s.inVersioned && strings.HasPrefix(rest, "*/"):
			s.inVersioned = false
			s.at += 2
		case strings.HasPrefix(rest, "/*"):
			if err := s.skipComment(rest[2:]); err != nil {
				return err
			}
		default:
			return nil
		}
	}
	return nil
}

func (s *scanner) skipComment(body string) error {
	if code, ok := strings.CutPrefix(body, "!"); ok {
		digits := code[:span(code, ascii.IsDigit)]
		if len(digits) < 5 {
			digits = ""
		}
		if version, _ := strconv.Atoi(digits); version <= newestVersion {
			s.inVersioned = true
			s.at += len("/*!") + len(digits)
			return nil
		}
	}
	body, _, closed := strings.Cut(body, "*/")
	if !closed {
		return mistakeAt(s.at, "a comment is not closed")
	}
	if hint, ok := strings.CutPrefix(body, "+"); ok {
		s.hints = append(s.hints, hint)
	}
	s.at += len(body) + len("/**/")
	return nil
}

func (s *scanner) token() (lexer.TokenType, string, error) {
	rest := s.text[s.at:]
	switch c := rest[0]; {
	case c == '`' || c == '"' && s.quotesNames():
		name, err := s.quoted(nameMark)
		return identToken, name, err
	case c == '\'' || c == '"':
		text, err := s.quoted(textMark)
		return stringToken, text, err
	case c == '?' && len(s.arguments) > 0:
		return s.argument()
	case c == '@':
		return s.variable()
	case len(rest) > 1 && rest[1] == '\'' && strings.IndexByte("xXbBnN", c) >= 0:
		return s.prefixedString()
	case ascii.IsDigit(c) && !s.afterDot, c == '.' && !s.afterName && len(rest) > 1 && ascii.IsDigit(rest[1]):
		if n := numberLength(rest); n == len(rest) || !isWordByte(rest[n]) || strings.Contains(rest[:n], ".") {
			return numberToken, s.take(n), nil
		}
		return s.word()
	case isWordByte(c):
		return s.word()
	}
	return s.symbol()
}

func (s *scanner) take(n int) string {
	s.at += n
	return s.text[s.at-n : s.at]
}

func (s *scanner) word() (lexer.TokenType, string, error) {
	var trailing bool
	word := s.take(span(s.text[s.at:], func(c byte) bool {
		belongs := trailing || isWordByte(c) || c == '#' && s.Oracle
		trailing = !trailing && s.Charset.IsLead(c)
		return belongs
	}))
	if len(word) > 2 && word[0] == '0' && (word[1] == 'x' || word[1] == 'b') {
		if raw, ok := decodeDigits(word[1], word[2:]); ok {
			return bytesToken, textMark + raw, nil
		}
	}
	word = s.Charset.Decode(word)
	upper := strings.ToUpper(word)
	switch {
	case reserved[upper] && !s.afterDot && (!s.Oracle || !mysqlOnlyReserved[upper]), s.Oracle && upper == "MINUS":
		return keywordToken, upper, nil
	case word == "$$": // The mysql client tries this, and expects a syntax error.
		return symbolToken, word, nil
	case s.Oracle:
		return identToken, upper, nil
	}
	return identToken, word, nil
}

func (s *scanner) symbol() (lexer.TokenType, string, error) {
	rest := s.text[s.at:]
	if strings.IndexByte("(),", rest[0]) < 0 {
		for _, symbol := range [...]string{"<=>", "->>", "<=", ">=", "<>", "!=", "<<", ">>", "&&", "||", ":=", "->"} {
			if !strings.HasPrefix(rest, symbol) {
				continue
			}
			s.at += len(symbol)
			if symbol == "||" && !s.Oracle && !s.PipesAsConcat {
				return keywordToken, "OR", nil
			}
			return symbolToken, symbol, nil
		}
	}
	return symbolToken, s.take(1), nil
}

func (s *scanner) variable() (kind lexer.TokenType, name string, err error) {
	kind = userVariableToken
	if s.at++; strings.HasPrefix(s.text[s.at:], "@") {
		kind = systemVariableToken
		s.at++
	}
	if s.at < len(s.text) && strings.IndexByte("'\"`", s.text[s.at]) >= 0 {
		name, err = s.quoted(textMark)
	} else {
		name = textMark + s.take(span(s.text[s.at:], func(c byte) bool { return isWordByte(c) || c == '.' }))
	}
	return kind, strings.ToLower(s.Charset.Decode(name)), err
}

// prefixedString reads X'..', B'..' or N'..'.
func (s *scanner) prefixedString() (lexer.TokenType, string, error) {
	start, base := s.at, s.take(1)[0]|0x20
	text, err := s.quoted(textMark)
	if err != nil || base == 'n' {
		return stringToken, text, err
	}
	digits := text[len(textMark):]
	raw, ok := decodeDigits(base, digits)
	if !ok || base == 'x' && len(digits)%2 != 0 {
		return 0, "", mistakeAt(start, "expected pairs of hexadecimal digits after X, or zeros and ones after B")
	}
	return bytesToken, textMark + raw, nil
}

// decodeDigits returns the bytes that hexadecimal (base x) or binary (base b) digits spell.
func decodeDigits(base byte, digits string) (string, bool) {
	if base == 'x' {
		raw, err := hex.DecodeString("0"[:len(digits)%2] + digits)
		return string(raw), err == nil
	}
	number, ok := new(big.Int).SetString("0"+digits, 2)
	if !ok {
		return "", false
	}
	return string(number.FillBytes(make([]byte, (len(digits)+7)/8))), true
}

// quoted decodes what stands between the quote at the cursor and its partner.
func (s *scanner) quoted(mark string) (string, error) {
	start, quote := s.at, s.text[s.at]
	escapes := s.escapesWithin(quote)
	decoded := []byte(nil)
	from := start + 1
	for i := from; i < len(s.text); i++ {
		switch c, last := s.text[i], i+1 == len(s.text); {
		case c == '\\' && escapes && !last:
			decoded = appendEscape(append(decoded, s.text[from:i]...), s.text[i+1])
		case c != quote:
			if s.Charset.IsLead(c) {
				i++
			}
			continue
		case !last && s.text[i+1] == quote:
			decoded = append(decoded, s.text[from:i+1]...)
		default:
			s.at = i + 1
			return mark + string(decoded) + s.text[from:i], nil
		}
		i++
		from = i + 1
	}
	return "", mistakeAt(start, "a quote is not closed")
}

// appendEscape appends what a backslash and c stand for.
func appendEscape(dst []byte, c byte) []byte {
	if i := strings.IndexByte("0bnrtZ", c); i >= 0 {
		return append(dst, "\x00\b\n\r\t\x1a"[i])
	}
	if c == '%' || c == '_' {
		dst = append(dst, '\\') // These two are escapes of LIKE.
	}
	return append(dst, c)
}

// unescape decodes the backslash sequences of a string that was read without them.
func unescape(text string) string {
	var decoded []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			i++
			decoded = appendEscape(decoded, text[i])
		} else {
			decoded = append(decoded, text[i])
		}
	}
	return string(decoded)
}

func numberLength(text string) int {
	n := span(text, ascii.IsDigit)
	if n < len(text) && text[n] == '.' {
		n += 1 + span(text[n+1:], ascii.IsDigit)
	}
	if n+1 < len(text) && text[n]|0x20 == 'e' {
		digitsAt := n + 1
		if text[digitsAt] == '+' || text[digitsAt] == '-' {
			digitsAt++
		}
		if digits := span(text[digitsAt:], ascii.IsDigit); digits > 0 {
			n = digitsAt + digits
		}
	}
	return n
}

// span counts the leading bytes of text that belong.
func span(text string, belongs func(byte) bool) (n int) {
	for n < len(text) && belongs(text[n]) {
		n++
	}
	return n
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || ascii.IsDigit(c) || c == '_' || c == '$' || c >= 0x80
}
