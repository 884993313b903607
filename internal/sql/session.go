// Package sql executes OceanBase's load dialect on a directload database.
//
// An [Engine] owns the directory, and each [Session] runs one statement at a
// time. Nothing here knows of terminals or networks: rows go to a [Receiver].
package sql

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// A Session has a mode, a current database, variables and at most one
// transaction. It serves one goroutine at a time.
type Session struct {
	engine     *Engine
	connection *Connection
	id         int64
	mode       table.Mode
	database   string

	variables     map[string]string
	settings      settings
	userVariables map[string]*expr.Node
	transaction   transaction
	// tables is set between LOCK TABLES and UNLOCK TABLES.
	tables *partitionswap.Hold

	// What the statement before left behind.
	previous      diagnostics
	lastTraceID   string
	lastAffected  int64
	lastInsertID  uint64
	currentValues currentValues
}

// A Receiver takes the rows that a statement returns. An error from it ends the statement.
type Receiver interface {
	// Start comes first, even if there are no rows. Values are spelled with value.Type.Formatter and spelling.
	Start(columns []table.Column, spelling value.Options) error
	// Write borrows a batch until it returns.
	Write(batch arrow.RecordBatch) error
}

// An Outcome describes a statement that succeeded.
type Outcome struct {
	// ReturnedRows tells whether Rows were returned or affected.
	ReturnedRows bool
	Rows         int64
	// Info is the line that starts with "Records:", if the statement has one.
	Info     string
	Warnings int64
	// InsertID is the first id that the statement generated and stored, or else the last that it was given for an AUTO_INCREMENT column.
	InsertID uint64
	// Load describes the stages of LOAD DATA, or of a query that filled a table.
	Load *pipeline.Stats
}

// Dialect tells how the session reads text now; SET sql_mode changes it.
func (s *Session) Dialect() syntax.Dialect { return s.settings.dialect }

// Database returns the current database, or nothing if it was dropped.
func (s *Session) Database() string { return s.database }

// Close rolls back the open transaction, and releases all locks.
func (s *Session) Close() {
	s.rollback()
	s.releaseTables()
}

func (s *Session) oracle() bool { return s.mode == table.Oracle }

func (s *Session) sameName(a, b string) bool { return s.mode.Fold(a) == s.mode.Fold(b) }

// An execution is one run of one statement.
type execution struct {
	*Session
	ctx      context.Context
	start    time.Time
	parsed   *syntax.Parsed
	receiver Receiver
	outcome  Outcome
	raised   diagnostics
	// advanced lists the sequences that the current row of VALUES has taken its value of.
	advanced []sequence
}

// Execute runs one statement. If it fails it has changed nothing, though it may
// have committed the open transaction first, and have given rows to the
// receiver. loaderr.CodeOf gives the number of the error.
func (s *Session) Execute(ctx context.Context, text string, receiver Receiver, arguments ...syntax.Argument) (Outcome, error) {
	ctx, end := s.connection.Begin(ctx, text)
	defer end()
	s.engine.running.Add(1)
	defer s.engine.running.Add(-1)
	defer func() { s.connection.enter(s.mode, s.database) }()
	ctx, span := startStatement(ctx)
	x := &execution{Session: s, ctx: ctx, start: time.Now(), receiver: receiver}
	kind, err := x.parseAndRun(text, arguments)
	if err != nil {
		err = s.explain(err)
		x.raised.add(levelError, err)
		x.outcome = Outcome{}
	}
	x.outcome.Warnings = x.raised.count
	x.log(kind, err)
	s.lastTraceID, s.lastAffected = span.end(kind, err), x.outcome.Rows
	if err != nil || x.outcome.ReturnedRows {
		s.lastAffected = -1
	}
	if err != nil || !x.showsDiagnostics() {
		s.previous = x.raised
	}
	return x.outcome, err
}

func (x *execution) parseAndRun(text string, arguments []syntax.Argument) (kind string, err error) {
	if x.parsed, err = syntax.Parse(text, x.settings.dialect, arguments...); err != nil {
		return "invalid statement", err
	}
	kind, run := x.dispatch()
	if err := x.expireTransaction(); err != nil {
		return kind, err
	}
	if err := x.admit(kind); err != nil {
		return kind, err
	}
	if x.tables != nil {
		x.ctx = x.tables.Context(x.ctx)
	}
	if limit := x.timeLimit(); limit > 0 {
		var cancel context.CancelFunc
		x.ctx, cancel = context.WithTimeout(x.ctx, limit)
		defer cancel()
	}
	if !x.settings.foreignKeyChecks {
		x.ctx = partitionswap.WithoutForeignKeyChecks(x.ctx)
	}
	return kind, run()
}

// dispatch names the kind of statement, for logs and traces, and returns what runs it.
func (x *execution) dispatch() (kind string, run func() error) {
	switch s := x.parsed; {
	case s.Select != nil:
		return "SELECT", with(x.query, s.Select)
	case s.Insert != nil:
		return "INSERT", with(x.insert, s.Insert)
	case s.Load != nil:
		return "LOAD DATA", with(x.loadData, s.Load)
	case s.LoadFiles != nil:
		return "LOAD DATA", with(x.loadFiles, s.LoadFiles)
	case s.CreateDatabase != nil:
		return "CREATE DATABASE", with(x.createDatabase, s.CreateDatabase)
	case s.DropDatabase != nil:
		return "DROP DATABASE", with(x.dropDatabase, s.DropDatabase)
	case s.CreateTable != nil:
		return "CREATE TABLE", with(x.createTable, s.CreateTable)
	case s.CreateIndex != nil:
		return "CREATE INDEX", with(x.createIndex, s.CreateIndex)
	case s.DropIndex != nil:
		return "DROP INDEX", with(x.dropIndex, s.DropIndex)
	case s.CreateSequence != nil:
		return "CREATE SEQUENCE", with(x.createSequence, s.CreateSequence)
	case s.DropSequence != nil:
		return "DROP SEQUENCE", with(x.dropSequence, s.DropSequence)
	case s.Explain != nil:
		return "EXPLAIN", with(x.explainQuery, s.Explain)
	case s.DropTable != nil:
		return "DROP TABLE", with(x.dropTables, s.DropTable)
	case s.AlterTable != nil:
		return "ALTER TABLE", with(x.alterTable, s.AlterTable)
	case s.Truncate != nil:
		return "TRUNCATE", with(x.alterTable, &syntax.AlterTable{Table: *s.Truncate, Truncate: true})
	case s.Rename != nil:
		return "RENAME TABLE", with(x.renameTables, s.Rename)
	case s.Optimize != nil:
		return "OPTIMIZE TABLE", with(x.optimizeTables, s.Optimize)
	case s.Set != nil:
		return "SET", with(x.set, s.Set)
	case s.AlterSettings != nil:
		return "SET", with(x.alterSettings, s.AlterSettings)
	case s.Show != nil:
		return "SHOW", with(x.show, s.Show)
	case s.Describe != nil:
		return "DESCRIBE", with(x.show, &syntax.Show{Columns: s.Describe})
	case s.Use != nil:
		return "USE", with(x.use, string(*s.Use))
	case s.Control != nil:
		return x.dispatchControl(s.Control)
	}
	return "empty statement", func() error { return nil }
}

func with[T any](run func(T) error, statement T) func() error {
	return func() error { return run(statement) }
}

func (x *execution) timeLimit() time.Duration {
	if hinted := x.parsed.Hints.Timeout; hinted > 0 {
		return hinted
	}
	return x.settings.queryTimeout
}

// log leaves out the text of the statement and of its error, since both can hold values.
func (x *execution) log(kind string, err error) {
	attributes := []slog.Attr{slog.String("statement", kind), slog.Int64("session", x.id), slog.Duration("elapsed", time.Since(x.start))}
	if err != nil {
		x.engine.log.LogAttrs(x.ctx, slog.LevelWarn, "statement failed",
			append(attributes, slog.Int("error", int(loaderr.CodeOf(err))))...)
		return
	}
	x.engine.log.LogAttrs(x.ctx, slog.LevelInfo, "statement done",
		append(attributes, slog.Int64("rows", x.outcome.Rows), slog.Int64("warnings", x.outcome.Warnings))...)
}

// oracleNumbers are the ORA numbers that Oracle mode puts before a message.
var oracleNumbers = map[loaderr.Code]int{
	loaderr.NullValue: 1400, loaderr.UnknownTable: 942, loaderr.NoTableToDrop: 942, loaderr.TableExists: 955,
	loaderr.UnknownColumn: 904, loaderr.ColumnRepeated: 957, loaderr.DuplicateKey: 1, loaderr.Syntax: 900,
	loaderr.OutOfRange: 1438, loaderr.BadTime: 1861, loaderr.TooLong: 12899, loaderr.NoPartition: 14400,
	loaderr.UnknownPartition: 2149, loaderr.BadJSON: 40441, loaderr.OutsidePartitions: 14401,
	loaderr.BadValue: 1722, loaderr.Truncated: 1722, loaderr.DivisionByZero: 1476, loaderr.NoDefault: 1400, loaderr.UnknownKeyColumn: 904,
	loaderr.CheckViolated: 2290, loaderr.NoParentRow: 2291, loaderr.StillReferenced: 2292, loaderr.NoParentKey: 2270, loaderr.NoParentTable: 942,
	loaderr.ForeignKeyTypes: 2267, loaderr.ForeignKeyMismatch: 2256, loaderr.TableReferenced: 2449, loaderr.IndexNeeded: 2273, loaderr.IndexRepeated: 955,
	loaderr.CheckRepeated: 2264, loaderr.ForeignKeyRepeated: 2264, loaderr.UnknownConstraint: 2443, loaderr.BadCheck: 2436, loaderr.SeveralKeys: 2260,
	loaderr.UnknownSequence: 2289, loaderr.NoCurrentValue: 8002, loaderr.IDsExhausted: 8004, loaderr.IDGiven: 32795,
}

// explain words an error for a user of SQL, who knows nothing of contexts or stages.
func (s *Session) explain(err error) error {
	code := loaderr.CodeOf(err)
	var numbered *loaderr.Error
	switch {
	case code == loaderr.Interrupted:
		return &loaderr.Error{Code: code, Message: "Query execution was interrupted", Cause: err}
	case code == loaderr.Timeout && !errors.As(err, &numbered):
		return &loaderr.Error{Code: code, Message: "Timeout: the statement took longer than ob_query_timeout or its query_timeout hint allows", Cause: err}
	case errors.As(err, &numbered):
		err = numbered
	}
	if number, ok := oracleNumbers[code]; ok && s.oracle() {
		return fmt.Errorf("ORA-%05d: %w", number, err)
	}
	return err
}
