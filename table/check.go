package table

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// A Check makes a bad row of each row for which Condition is false. NULL passes.
type Check struct {
	// Name defaults to the table's, followed by _chk_ and a number.
	Name string `json:"name"`
	// Condition may depend on nothing but the row. It reads times in UTC.
	Condition *expr.Node `json:"condition"`
	// NotEnforced keeps the check in the definition, and lets every row pass.
	NotEnforced bool `json:"notEnforced,omitempty"`
}

// A Rule is an enforced Check, compiled.
type Rule struct {
	Check
	// Columns lists the columns that it reads.
	Columns []int

	table   *Table
	program *expr.Program
}

// Rules returns the checks that are enforced, which the caller must not change.
func (t *Table) Rules() []*Rule { return t.rules }

// Violations lists the rows that break the rule, or for which it cannot be
// computed. arrays has a place for each column of the table; only those of Columns are read.
func (r *Rule) Violations(mem memory.Allocator, arrays []arrow.Array, rows int) []value.Bad {
	met, bad := r.program.Eval(mem, arrays, rows)
	defer met.Release()
	for i, b := range bad {
		bad[i].Err = r.describe(loaderr.New(b.Err.Code, "Check constraint %s cannot be computed: %s", loaderr.Quote(r.Name), b.Err.Message), arrays, b.Row)
	}
	var violated *loaderr.Error
	view := column.Of(met)
	for row, truth := range column.As[int64](view.Data) {
		if truth != 0 || view.Null(row) {
			continue
		}
		if violated == nil {
			violated = loaderr.New(loaderr.CheckViolated, "Check constraint %s is violated: a row must have %.200s", loaderr.Quote(r.Name), r.Condition.SQL(r.table.Mode() == Oracle))
		}
		bad = append(bad, value.Bad{Row: row, Err: r.describe(new(*violated), arrays, row)})
	}
	return bad
}

func (r *Rule) describe(err *loaderr.Error, arrays []arrow.Array, row int) *loaderr.Error {
	err.Column, err.Value = r.table.Describe(arrays, r.Columns, row)
	return err
}

func (t *Table) compileChecks() error {
	def := &t.def
	if len(def.Checks) > MaxColumns {
		return loaderr.New(loaderr.TooManyColumns, "Too many check constraints: the limit is %d", MaxColumns)
	}
	scope, taken := expr.Scope{Oracle: def.Mode == Oracle}, map[string]bool{}
	for _, c := range def.Columns {
		scope.Inputs = append(scope.Inputs, expr.Input{Name: c.Name, Type: c.Type})
	}
	for _, c := range def.Checks {
		if c.Name != "" && taken[def.Mode.Fold(c.Name)] {
			return loaderr.New(loaderr.CheckRepeated, "Duplicate check constraint name %s", loaderr.Quote(c.Name))
		}
		taken[def.Mode.Fold(c.Name)] = true
	}
	number := 0
	for i := range def.Checks {
		c := &def.Checks[i]
		for c.Name == "" {
			number++
			if name := fmt.Sprint(def.CheckPrefix(), number); !taken[def.Mode.Fold(name)] {
				c.Name = name
			}
		}
		if err := CheckName(c.Name); err != nil {
			return err
		}
		program, err := expr.CompileCondition(c.Condition, scope)
		if err != nil {
			return loaderr.New(loaderr.CodeOf(err), "Check constraint %s: %w", loaderr.Quote(c.Name), err)
		}
		rule := &Rule{Check: *c, table: t, program: program}
		for _, name := range c.Condition.Columns() {
			if at := scope.Find(name); !slices.Contains(rule.Columns, at) {
				rule.Columns = append(rule.Columns, at)
			}
		}
		if !c.NotEnforced {
			t.rules = append(t.rules, rule)
		}
	}
	return nil
}

// CheckPrefix returns what the names start with that New gives to checks.
func (d *Definition) CheckPrefix() string {
	if d.Mode == Oracle {
		return fmt.Sprintf("%.118s_CHK_", d.Name)
	}
	return fmt.Sprintf("%.118s_chk_", d.Name)
}

// FindCheck returns the place of a check among Checks.
func (d *Definition) FindCheck(name string) (int, error) {
	if at := slices.IndexFunc(d.Checks, func(c Check) bool { return d.Mode.same(c.Name, name) }); at >= 0 {
		return at, nil
	}
	return 0, loaderr.New(loaderr.UnknownConstraint, "Check constraint %s is not found in table %s", loaderr.Quote(name), loaderr.Quote(d.Name))
}

// DropCheck removes a check.
func (d *Definition) DropCheck(name string) error {
	at, err := d.FindCheck(name)
	if err == nil {
		d.Checks = slices.Delete(d.Checks, at, at+1)
	}
	return err
}

// dropChecksOf removes the checks that read a column and no other.
func (d *Definition) dropChecksOf(name string) error {
	var kept []Check
	for _, c := range d.Checks {
		if err := c.Condition.Check(); err != nil {
			return err
		}
		read := c.Condition.Columns()
		switch others := slices.DeleteFunc(slices.Clone(read), func(other string) bool { return d.Mode.same(other, name) }); len(others) {
		case len(read):
			kept = append(kept, c)
		case 0:
		default:
			return loaderr.New(loaderr.ColumnChecked, "Check constraint %s uses column %s with others: drop the constraint first", loaderr.Quote(c.Name), loaderr.Quote(name))
		}
	}
	d.Checks = kept
	return nil
}
