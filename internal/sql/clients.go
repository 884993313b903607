package sql

import (
	"context"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/directload/directload/internal/charset"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// Log returns the log in the data directory.
func (e *Engine) Log() *slog.Logger { return e.log }

// State is what a server must know of a session between its statements.
type State struct {
	Autocommit, InTransaction bool
	// HoldsLocks is true while the session keeps others from writing.
	HoldsLocks bool
	// WaitTimeout and WriteTimeout are how long the client may leave unsent its next command, and unread a result.
	WaitTimeout, WriteTimeout time.Duration
	// Results is the character set in which it wants text.
	Results *charset.Client
}

// State returns the state of the session.
func (s *Session) State() State {
	return State{
		Autocommit: s.settings.autocommit, InTransaction: !s.transaction.start.IsZero(), HoldsLocks: s.transaction.writes != nil || s.tables != nil,
		WaitTimeout: s.settings.waitTimeout, WriteTimeout: s.settings.writeTimeout, Results: s.settings.results,
	}
}

// Use does what USE does. The name is in the client's character set.
func (s *Session) Use(database string) error {
	err := s.use(s.settings.dialect.Charset.Decode(database))
	s.connection.enter(s.mode, s.database)
	return err
}

// SetNames does what SET NAMES does.
func (s *Session) SetNames(name string) error {
	values := maps.Clone(s.variables)
	for _, variable := range namesVariables {
		values[variable] = name
	}
	settings, err := compileSettings(values, s.oracle())
	if err == nil {
		s.variables, s.settings = values, settings
	}
	return err
}

// Prepare checks a statement with question marks, and counts them. It returns
// the columns of a query, as far as they can be known without the arguments.
func (s *Session) Prepare(ctx context.Context, text string) (parameters int, _ []table.Column, err error) {
	if parameters = syntax.Placeholders(text, s.settings.dialect); parameters > math.MaxUint16 {
		return 0, nil, loaderr.New(loaderr.TooManyParameters, "A prepared statement can have %d placeholders, and this has %d", math.MaxUint16, parameters)
	}
	one, _ := syntax.NumberArgument("1")
	x := &execution{Session: s, ctx: ctx, start: time.Now()}
	if x.parsed, err = syntax.Parse(text, s.settings.dialect, slices.Repeat([]syntax.Argument{one}, parameters)...); err != nil {
		return 0, nil, s.explain(err)
	}
	query := x.parsed.Select
	if query == nil || query.Into != nil || query.IntoEnd != nil {
		return parameters, nil, nil
	}
	rows, err := x.planQuery(query)
	if err == nil {
		defer rows.close()
		return parameters, rows.Columns(), nil
	}
	// Any other failure may be the fault of the made-up arguments.
	if code := loaderr.CodeOf(err); parameters == 0 || code == loaderr.UnknownTable || code == loaderr.UnknownColumn {
		return 0, nil, s.explain(err)
	}
	return parameters, nil, nil
}
