package expr

import (
	"math/big"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/table/value"
)

// A merger fills one vector with rows of several. It holds all the memory that
// it may need from the start, so that each source can be freed once it is taken.
type merger struct {
	*frame
	out   vector
	done  []bool
	data  *[]byte
	spare *[]big.Int
}

// start makes every row null.
func (m *merger) start(t value.Type) {
	m.out.nulls = repeated(&m.flags, []bool{true}, m.size)
	switch {
	case isText(t):
		m.out.Texts = value.Texts{Data: (*m.data)[:0], Spans: m.spans.take(m.size)}
	case isFloat(t):
		m.out.floats = m.floats.take(m.size)
	default:
		m.out.ints = m.ints.take(m.size)
	}
}

// take copies the rows of v that are not passed.
func (m *merger) take(v *vector, passed []bool) {
	out, taken := &m.out, vector{nulls: m.union(passed, v.nulls)}
	if v.bigs != nil && out.ints != nil {
		out.bigs = column.Resize(m.spare, m.size)
		for i := range out.rows {
			out.bigs[i].SetInt64(out.ints[i])
		}
		out.ints = nil
	}
	for i, pass := range passed {
		m.done[i], out.nulls[i] = m.done[i] || !pass, out.nulls[i] && taken.nulls[i]
	}
	switch {
	case out.Spans != nil:
		for i := range taken.rows {
			m.put(out, i, append(out.Data, v.text(i)...))
		}
		*m.data = out.Data
	case out.floats != nil:
		for i := range taken.rows {
			out.floats[i] = v.floats[i]
		}
	case out.bigs != nil:
		bigs := m.widen(v)
		for i := range taken.rows {
			out.bigs[i].Set(&bigs[i])
		}
	default:
		for i := range taken.rows {
			out.ints[i] = v.ints[i]
		}
	}
}
