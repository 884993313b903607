package syntax

import (
	"errors"
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// A Statement has one field set.
type Statement struct {
	Select         *Select         `parser:"  @@"`
	Insert         *Insert         `parser:"| @@"`
	LoadFiles      *LoadFiles      `parser:"| 'LOAD' 'DATA' ( @@"`
	Load           *Load           `parser:"                | @@ )"`
	CreateDatabase *CreateDatabase `parser:"| 'CREATE' ( @@"`
	CreateIndex    *CreateIndex    `parser:"           | @@"`
	IndexSpread    *Partitioning   `parser:"             @@?"`
	CreateSequence *CreateSequence `parser:"           | @@"`
	CreateTable    *CreateTable    `parser:"           | @@ )"`
	DropDatabase   *DropDatabase   `parser:"| 'DROP' ( @@"`
	DropIndex      *DropIndex      `parser:"         | @@"`
	DropSequence   *DropSequence   `parser:"         | @@"`
	DropTable      *DropTable      `parser:"         | @@ )"`
	AlterSettings  *AlterSettings  `parser:"| 'ALTER' ( @@"`
	AlterTable     *AlterTable     `parser:"          | @@ )"`
	Truncate       *TableName      `parser:"| 'TRUNCATE' 'TABLE'? @@ (('DROP' | 'REUSE') 'STORAGE')?"`
	Rename         []*Renaming     `parser:"| 'RENAME' ('TABLE' | 'TABLES')? @@ (',' @@)*"`
	Optimize       []TableName     `parser:"| 'OPTIMIZE' ('NO_WRITE_TO_BINLOG' | 'LOCAL')? ('TABLE' | 'TABLES') @@ (',' @@)*"`
	Control        *Control        `parser:"| @@"`
	Set            *Set            `parser:"| @@"`
	Show           *Show           `parser:"| @@"`
	Explain        *Select         `parser:"| ('DESCRIBE' | 'DESC' | 'EXPLAIN') ( @@"`
	Describe       *TableName      `parser:"                                   | (?! 'ANALYZE' | 'FORMAT' '=' | 'PLAN' 'FOR') @@ )"`
	Use            *Name           `parser:"| 'USE' @Ident"`
}

// A Name is an identifier, without its quotes. Oracle mode has folded it already.
type Name string

// Capture implements participle.Capture.
func (n *Name) Capture(values []string) error {
	*n = Name(unmark(values[0]))
	return nil
}

// Names is a list of identifiers.
type Names []string

// Capture implements participle.Capture.
func (n *Names) Capture(values []string) error {
	*n = append(*n, unmark(values[0]))
	return nil
}

// A Text is a string literal, decoded, or a word that stands for one.
type Text = Name

func unmark(value string) string {
	if strings.HasPrefix(value, nameMark) || strings.HasPrefix(value, textMark) {
		return value[1:]
	}
	return value
}

// A Count is a whole number that is not negative. One that is too large for an int64 is the largest.
type Count int64

// Capture implements participle.Capture.
func (c *Count) Capture(values []string) error {
	n, err := strconv.ParseInt(values[0], 10, 64)
	if *c = Count(n); errors.Is(err, strconv.ErrRange) {
		return nil
	}
	return err
}

// An ID is a value of an AUTO_INCREMENT column.
type ID uint64

// Capture implements participle.Capture.
func (id *ID) Capture(values []string) error {
	n, err := strconv.ParseUint(values[0], 10, 64)
	*id = ID(n)
	return err
}

// A TableName names a table, in the current database if Database is empty.
type TableName struct {
	Database Name `parser:"((?= Ident '.') @Ident '.')?"`
	Name     Name `parser:"@Ident"`
}

// Select is a query of one table, or of none.
type Select struct {
	Distinct bool          `parser:"'SELECT' (@'DISTINCT' | 'ALL')? 'SQL_NO_CACHE'?"`
	Items    []*SelectItem `parser:"@@ (',' @@)*"`
	// Into may stand before FROM or at the end.
	Into    []*Outfile `parser:"@@?"`
	From    *From      `parser:"('FROM' @@)?"`
	Where   *Expr      `parser:"('WHERE' @@)?"`
	GroupBy []Expr     `parser:"('GROUP' 'BY' @@ (',' @@)*)?"`
	Having  *Expr      `parser:"('HAVING' @@)?"`
	OrderBy []*Order   `parser:"('ORDER' 'BY' @@ (',' @@)*)?"`
	Limit   *Limit     `parser:"@@?"`
	IntoEnd *Outfile   `parser:"@@?"`
}

// A SelectItem is an expression, or a star for all columns.
type SelectItem struct {
	Star      bool  `parser:"  @'*'"`
	StarTable *Name `parser:"| (?= Ident '.' '*') @Ident '.' '*'"`
	Expr      *Expr `parser:"| @@"`
	Alias     *Name `parser:"  ('AS' @(Ident | String) | @(Ident | String))?"`
}

// From is the table of a query. Joined is set if a comma and more tables follow.
type From struct {
	Table      TableName `parser:"@@"`
	Partitions Names     `parser:"((?= ('PARTITION' | 'SUBPARTITION') '(') ('PARTITION' | 'SUBPARTITION') '(' @Ident (',' @Ident)* ')')?"`
	Alias      Name      `parser:"('AS' @Ident | (?! 'OFFSET' Number) @Ident)?"`
	Joined     bool      `parser:"(@',' Ident (~EOF)*)?"`
}

// An Order is one key of ORDER BY.
type Order struct {
	Expr       Expr `parser:"@@"`
	Descending bool `parser:"('ASC' | @'DESC')?"`
	NullsFirst bool `parser:"('NULLS' ( @'FIRST'"`
	NullsLast  bool `parser:"         | @'LAST'))?"`
}

// A Limit is LIMIT, or Oracle's OFFSET and FETCH. Rows is nil if only an offset is given.
type Limit struct {
	Skip        Count  `parser:"  'LIMIT' ((?= Number ',') @Number ',')?"`
	Rows        *Count `parser:"  @Number"`
	Offset      Count  `parser:"  ('OFFSET' @Number)?"`
	FetchOffset Count  `parser:"| (?= 'OFFSET' | 'FETCH') ('OFFSET' @Number ('ROW' | 'ROWS'))?"`
	Fetch       *Count `parser:"  ('FETCH' ('FIRST' | 'NEXT') @Number ('ROW' | 'ROWS') 'ONLY')?"`
}

// Outfile is INTO OUTFILE.
type Outfile struct {
	File   Text       `parser:"'INTO' 'OUTFILE' @String"`
	Format FileFormat `parser:"@@ ('SINGLE' '='? 'TRUE')?"`
}

// A FileFormat is the clauses that LOAD DATA and INTO OUTFILE share. A delimiter that is not given is nil.
type FileFormat struct {
	Charset         Name       `parser:"(('CHARACTER' 'SET' | 'CHARSET') @(Ident | String))?"`
	FieldTerminator *Delimiter `parser:"(('FIELDS' | 'COLUMNS') (?= 'TERMINATED' | 'OPTIONALLY' | 'ENCLOSED' | 'ESCAPED') ( 'TERMINATED' @@"`
	Optionally      bool       `parser:"  | @'OPTIONALLY'?"`
	Enclosure       *Delimiter `parser:"    'ENCLOSED' @@"`
	Escape          *Delimiter `parser:"  | 'ESCAPED' @@ )+ )?"`
	LinePrefix      *Delimiter `parser:"('LINES' (?= 'STARTING' | 'TERMINATED') ( 'STARTING' @@"`
	LineTerminator  *Delimiter `parser:"  | 'TERMINATED' @@ )+ )?"`
}

// A Delimiter is BY and a string or bytes. Here, and nowhere else, Oracle mode reads backslash escapes.
type Delimiter struct{ Text string }

// Parse implements participle.Parseable.
func (d *Delimiter) Parse(tokens *lexer.PeekingLexer) error {
	p := newParser(tokens)
	p.expect("BY")
	d.Text = p.delimiter()
	return p.err
}

func (p *parser) delimiter() string {
	if p.Peek().Type == bytesToken {
		return unmark(p.Next().Value)
	}
	text := p.take(stringToken, "a string in quotes")
	if p.oracle {
		return unescape(text)
	}
	return text
}

// Load is LOAD DATA INFILE.
type Load struct {
	Local       bool          `parser:"('LOW_PRIORITY' | 'CONCURRENT')? ( @'LOCAL'"`
	Remote      bool          `parser:"| @'REMOTE_OSS' )?"`
	Files       Text          `parser:"'INFILE' @(String | Ident)"`
	Replace     bool          `parser:"( @'REPLACE'"`
	Ignore      bool          `parser:"| @'IGNORE' )?"`
	Table       TableName     `parser:"'INTO' 'TABLE' @@"`
	Partitions  Names         `parser:"(('PARTITION' | 'SUBPARTITION') '(' @Ident (',' @Ident)* ')')?"`
	Compression Name          `parser:"('COMPRESSION' '='? @(Ident | String))?"`
	Format      FileFormat    `parser:"@@"`
	SkipLines   Count         `parser:"('IGNORE' @Number ('LINES' | 'ROWS'))?"`
	Fields      []*Field      `parser:"('(' (@@ (',' @@)*)? ')')?"`
	Set         []*Assignment `parser:"('SET' @@ (',' @@)*)?"`
}

// A Field is where one field of a line goes: into a column or a variable.
type Field struct {
	Column   Name  `parser:"  @Ident"`
	Variable *Name `parser:"| @UserVariable"`
}

// An Assignment gives a column a value, which may be OpDefault.
type Assignment struct {
	Column Name `parser:"@Ident ('=' | ':=')"`
	Value  Expr `parser:"@@"`
}

// Insert is INSERT or REPLACE, with one of Values, Set and Select.
type Insert struct {
	Replace    bool          `parser:"('INSERT' | @'REPLACE') ('LOW_PRIORITY' | 'HIGH_PRIORITY' | 'DELAYED')?"`
	Ignore     bool          `parser:"@'IGNORE'?"`
	Overwrite  bool          `parser:"(@'OVERWRITE' (?! '(' | 'VALUES' | 'SET' | 'SELECT' | '.'))?"`
	Table      TableName     `parser:"'INTO'? 'TABLE'? @@"`
	Partitions Names         `parser:"(('PARTITION' | 'SUBPARTITION') '(' @Ident (',' @Ident)* ')')?"`
	Columns    Names         `parser:"((?! '(' 'SELECT') '(' (@Ident (',' @Ident)*)? ')')?"`
	Values     *Values       `parser:"( ('VALUES' | 'VALUE') @@"`
	Set        []*Assignment `parser:"| 'SET' @@ (',' @@)*"`
	Select     *Select       `parser:"| @@ | '(' @@ ')' )"`
}

// Set assigns variables.
type Set struct {
	Settings []*Setting `parser:"'SET' @@ (',' @@)*"`
}

// A Setting is SET NAMES, or gives a value to a user variable or a system variable.
type Setting struct {
	Charset Name  `parser:"  ('NAMES' | 'CHARSET' | 'CHARACTER' 'SET') @(Ident | String | 'DEFAULT') ('COLLATE' (Ident | String))?"`
	User    *Name `parser:"| ( @UserVariable"`
	Global  bool  `parser:"  | (@('GLOBAL' | 'PERSIST') | 'SESSION' | 'LOCAL')?"`
	// System may start with a scope, as in global.time_zone.
	System Name  `parser:"    @(Ident | SystemVariable) ) ('=' | ':=')"`
	Word   Name  `parser:"  ( @('ON' | 'ALL' | 'BINARY')"`
	Value  *Expr `parser:"  | @@ )"`
}

// AlterSettings is ALTER SYSTEM SET or ALTER SESSION SET.
type AlterSettings struct {
	System   bool       `parser:"(@'SYSTEM' | 'SESSION') 'SET'"`
	Settings []*Setting `parser:"@@ (',' @@)* (('SCOPE' | 'TENANT') '='? (Ident | String | 'ALL'))*"`
}

// Show is any form of SHOW.
type Show struct {
	Full           bool       `parser:"'SHOW' @'FULL'?"`
	CreateTable    *TableName `parser:"( 'CREATE' ( 'TABLE' @@"`
	CreateDatabase *Name      `parser:"           | ('DATABASE' | 'SCHEMA') ('IF' 'NOT' 'EXISTS')? @Ident )"`
	Databases      bool       `parser:"| @('DATABASES' | 'SCHEMAS')"`
	Tables         bool       `parser:"| ( @'TABLES'"`
	Indexes        *TableName `parser:"  | ('INDEX' | 'INDEXES' | 'KEYS') ('FROM' | 'IN') @@"`
	Columns        *TableName `parser:"  | ('COLUMNS' | 'FIELDS') ('FROM' | 'IN') @@ )"`
	Database       Name       `parser:"  (('FROM' | 'IN') @Ident)?"`
	Warnings       bool       `parser:"| @'WARNINGS'"`
	Errors         bool       `parser:"| @'ERRORS'"`
	Parameters     bool       `parser:"| @'PARAMETERS'"`
	Report         *Report    `parser:"| @@"`
	Global         bool       `parser:"| 'VARIABLES' | (@'GLOBAL' | 'SESSION' | 'LOCAL') 'VARIABLES' )"`
	Like           *Text      `parser:"( 'LIKE' @String"`
	Where          *Expr      `parser:"| 'WHERE' @@ )?"`
	Limit          *Limit     `parser:"@@?"`
}
