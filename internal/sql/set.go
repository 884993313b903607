package sql

import (
	"maps"
	"strconv"
	"strings"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/expr"
)

// changes are the assignments of one statement. All are checked before any takes effect.
type changes struct {
	session, global map[string]string
	user            map[string]*expr.Node
}

func (x *execution) set(statement *syntax.Set) error {
	return x.assign(statement.Settings, false)
}

func (x *execution) alterSettings(statement *syntax.AlterSettings) error {
	if first := statement.Settings[0]; !statement.System && len(statement.Settings) == 1 && strings.EqualFold(string(first.System), "current_schema") {
		name, err := x.settingText(first, "")
		if err != nil {
			return err
		}
		return x.use(name)
	}
	return x.assign(statement.Settings, statement.System)
}

// assign sets variables, or with parameters, what ALTER SYSTEM sets.
func (x *execution) assign(assignments []*syntax.Setting, parameters bool) error {
	c := changes{session: maps.Clone(x.variables), global: map[string]string{}, user: map[string]*expr.Node{}}
	for _, assignment := range assignments {
		if err := x.plan(&c, assignment, parameters); err != nil {
			return err
		}
	}
	settings, err := compileSettings(c.session, x.oracle())
	if err != nil {
		return err
	}
	if settings.autocommit && !x.settings.autocommit {
		if err := x.commit(); err != nil {
			return err
		}
	}
	for name, text := range c.global {
		if err := x.engine.setGlobal(name, text); err != nil {
			return err
		}
	}
	x.variables, x.settings = c.session, settings
	maps.Copy(x.userVariables, c.user)
	return nil
}

func (x *execution) plan(c *changes, s *syntax.Setting, parameters bool) (err error) {
	switch {
	case s.Charset != "":
		charset := strings.Replace(string(s.Charset), "DEFAULT", "utf8mb4", 1)
		for _, name := range namesVariables {
			if err := x.plan(c, &syntax.Setting{System: syntax.Name(name), Word: syntax.Name(charset)}, parameters); err != nil {
				return err
			}
		}
		return nil
	case s.User != nil && s.Value == nil:
		return loaderr.New(loaderr.Syntax, "Syntax error: %s is not an expression", s.Word)
	case s.User != nil:
		c.user[string(*s.User)], err = x.evaluate(s.Value.Node, x.scope())
		return err
	}
	name, v, global, err := findVariable(string(s.System))
	if err != nil {
		return err
	}
	global = global || s.Global || parameters
	if _, fixed := x.connection.client.Variables[name]; fixed {
		return loaderr.New(loaderr.ReadOnlyVariable, "Variable %s is read-only: it is set by the flags of the server", loaderr.Quote(name))
	}
	if err := v.checkReach(name, global, parameters); err != nil {
		return err
	}
	target, fallback := c.session, x.engine.global(name)
	if global {
		target, fallback = c.global, v.initial
	}
	text, err := x.settingText(s, fallback)
	if err != nil {
		return err
	}
	target[name], err = normalized(name, text)
	return err
}

func normalized(name, text string) (string, error) {
	usual, err := variables[name].normalize(text)
	if err != nil {
		return "", loaderr.New(loaderr.CodeOf(err), "Variable %s cannot be set to %s: %w", loaderr.Quote(name), loaderr.Quote(text), err)
	}
	return usual, nil
}

func (v variable) checkReach(name string, global, byAlterSystem bool) error {
	switch name = loaderr.Quote(name); {
	case v.reach == readOnly:
		return loaderr.New(loaderr.ReadOnlyVariable, "Variable %s is read-only", name)
	case v.reach == parameter && !byAlterSystem:
		return loaderr.New(loaderr.UnknownVariable, "%s is a parameter: use ALTER SYSTEM SET", name)
	case v.reach != parameter && byAlterSystem:
		return loaderr.New(loaderr.UnknownVariable, "%s is a variable: use SET GLOBAL", name)
	case v.reach == globalOnly && !global:
		return loaderr.New(loaderr.GlobalVariable, "Variable %s is global: use SET GLOBAL", name)
	}
	return nil
}

// settingText returns the value of an assignment, in which a bare word stands for itself.
func (x *execution) settingText(s *syntax.Setting, byDefault string) (string, error) {
	switch {
	case s.Value == nil:
		return string(s.Word), nil
	case s.Value.Node.Op == syntax.OpDefault:
		return byDefault, nil
	case s.Value.Node.Op == expr.OpColumn:
		return s.Value.Node.Name, nil
	}
	literal, err := x.evaluate(s.Value.Node, x.scope())
	if err != nil {
		return "", err
	}
	if literal.Value.IsNull() && x.oracle() {
		return "", nil
	}
	return literal.Value.String(), nil
}

// findVariable looks up a name that may start with a scope.
func findVariable(written string) (name string, v variable, global bool, err error) {
	name, global = strings.CutPrefix(strings.ToLower(written), "global.")
	name = strings.TrimPrefix(strings.TrimPrefix(name, "session."), "local.")
	if trait, old := strings.CutPrefix(name, "tx_"); old {
		name = "transaction_" + trait
	}
	v, ok := variables[name]
	if !ok {
		err = loaderr.New(loaderr.UnknownVariable, "Unknown system variable %s: SHOW VARIABLES and SHOW PARAMETERS list them all", loaderr.Quote(name))
	}
	return name, v, global, err
}

func (s *Session) variableText(name string, global bool) string {
	if text, fixed := s.connection.client.Variables[name]; fixed {
		return text
	}
	if global || variables[name].reach != anywhere {
		return s.engine.global(name)
	}
	return s.variables[name]
}

// systemVariable returns the literal that @@name stands for.
func (s *Session) systemVariable(written string) (*expr.Node, error) {
	if strings.TrimPrefix(written, "session.") == "warning_count" {
		return integer(s.previous.count), nil
	}
	name, v, global, err := findVariable(written)
	if err != nil {
		return nil, err
	}
	text := s.variableText(name, global)
	isSwitch := v.initial == on || v.initial == off
	if isSwitch {
		text = strings.NewReplacer(on, "1", off, "0").Replace(text)
	}
	if _, err := strconv.ParseInt(v.initial, 10, 64); err == nil || isSwitch {
		return expr.Number(text)
	}
	return expr.Text(text), nil
}
