package sql

import "github.com/directload/directload/internal/sql/syntax"

// StoredDefinition returns a table as the catalog keeps it, or nothing if there is none.
func (s *Session) StoredDefinition(name string) string {
	_, t, err := s.findTable(syntax.TableName{Name: syntax.Name(name)})
	if err != nil {
		return ""
	}
	stored, _ := t.MarshalJSON()
	return string(stored)
}
