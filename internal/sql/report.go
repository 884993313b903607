package sql

import "github.com/directload/directload/internal/sql/syntax"

func (x *execution) report(s *syntax.Show) (listing, error) {
	if s.Full {
		return listing{viewColumns(processColumns), x.processRows(fullInfo)}, nil
	}
	return listing{viewColumns(processColumns), x.processRows(shortInfo)}, nil
}
