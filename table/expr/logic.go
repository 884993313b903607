package expr

import (
	"slices"

	"github.com/directload/directload/table/value"
)

func init() {
	define("AND", 2, unlimited, func(c *compiler, args []term) term { return c.connect(0, args...) })
	define("OR", 2, unlimited, func(c *compiler, args []term) term { return c.connect(1, args...) })
	define("XOR", 2, 2, func(c *compiler, args []term) term { return c.test(notEqual, c.asTruth(args[0]), c.asTruth(args[1])) })
	define("NOT", 1, 1, func(c *compiler, args []term) term { return c.not(args[0]) })
	define(OpIsNull+",ISNULL", 1, 1, func(c *compiler, args []term) term { return c.isNull(args[0]) })
	define(OpIsTrue, 1, 1, func(c *compiler, args []term) term { return truth(c.coalesce(c.asTruth(args[0]), integer(0))) })
	define(OpIsFalse, 1, 1, func(c *compiler, args []term) term { return truth(c.coalesce(c.not(args[0]), integer(0))) })
	define(OpCase, 2, unlimited, (*compiler).cases)
	define("IF", 3, 3, (*compiler).cases)
	define("COALESCE", 1, unlimited, func(c *compiler, args []term) term { return c.coalesce(args...) })
	define("IFNULL,NVL", 2, 2, func(c *compiler, args []term) term { return c.coalesce(args...) })
	define("NVL2", 3, 3, func(c *compiler, args []term) term { return c.cases([]term{c.isNull(args[0]), args[2], args[1]}) })
	define("NULLIF", 2, 2, func(c *compiler, args []term) term {
		return c.let(args[0], func(x term) term { return c.nullWhere(c.relate(x, args[1], equal), x) })
	})
	define("DECODE", 3, unlimited, func(c *compiler, args []term) term {
		return c.let(args[0], func(x term) term {
			branches := slices.Clone(args[1:])
			for i := 0; i+1 < len(branches); i += 2 {
				branches[i] = c.same(x, branches[i])
			}
			return c.cases(branches)
		})
	})
}

func truth(t term) term {
	t.truth = true
	return t
}

func (c *compiler) not(t term) term { return c.test(equal, c.asTruth(t), integer(0)) }

func (c *compiler) isNull(t term) term {
	return truth(c.derive(value.Int64, []term{t}, func(f *frame) vector {
		out := vector{nulls: f.union(), ints: f.ints.take(f.size)}
		for i, null := range t.eval(f).nulls {
			out.ints[i] = bit(null)
		}
		return out
	}))
}

// connect is AND if the decisive value is 0, and OR if it is 1. A row that is
// decided does not compute the later conditions.
func (c *compiler) connect(decisive int64, conditions ...term) term {
	conditions = each(conditions, c.asTruth)
	return truth(c.derive(value.Int64, conditions, func(f *frame) vector {
		out, decided := vector{nulls: f.union(), ints: f.ints.take(f.size)}, f.union(f.skipped)
		before := f.mark()
		for _, condition := range conditions {
			v := f.only(condition, decided)
			for i, x := range v.ints {
				decided[i] = bit(decided[i])|bit(x == decisive)&^bit(v.nulls[i]) != 0
			}
			include(out.nulls, v.nulls)
			f.rewind(before)
		}
		for i, done := range decided {
			out.ints[i], out.nulls[i] = decisive^bit(!done), bit(out.nulls[i])&^bit(done) != 0
		}
		return out
	}))
}

// nullWhere is t, but NULL where a condition is true.
func (c *compiler) nullWhere(condition, t term) term {
	result := c.derive(t.typ, []term{condition, t}, func(f *frame) vector {
		met, out := condition.eval(f), t.eval(f)
		out.nulls = f.union(out.nulls)
		for i := range met.rows {
			out.nulls[i] = out.nulls[i] || met.ints[i] != 0
		}
		return out
	})
	result.scale = t.scale
	return result
}

// cases takes conditions and results in turn, and last the result for all other rows.
func (c *compiler) cases(args []term) term {
	var conditions, results []term
	for ; len(args) >= 2; args = args[2:] {
		conditions, results = append(conditions, c.asTruth(args[0])), append(results, args[1])
	}
	if results = append(results, args...); len(args) == 0 {
		results = append(results, null(value.Type{}))
	}
	return c.choose(conditions, c.unify(results))
}

// choose is the result that goes with the first true condition, or else the last. The results have one type.
func (c *compiler) choose(conditions, results []term) term {
	return c.merge(results, conditions, func(f *frame, branch int, done []bool) (vector, []bool) {
		passed := f.union(done)
		if branch < len(conditions) {
			met := f.only(conditions[branch], done)
			for i, x := range met.ints {
				passed[i] = passed[i] || met.nulls[i] || x == 0
			}
		}
		return f.only(results[branch], passed), passed
	})
}

func (c *compiler) coalesce(args ...term) term {
	args = c.unify(args)
	return c.merge(args, nil, func(f *frame, branch int, done []bool) (vector, []bool) {
		v := f.only(args[branch], done)
		return v, f.union(done, v.nulls)
	})
}

// merge takes each row from the first of the results that does not pass it on.
// next computes one result for the rows that are not done.
func (c *compiler) merge(results, conditions []term, next func(f *frame, branch int, done []bool) (_ vector, passed []bool)) term {
	typ := results[0].typ
	merged := c.derive(typ, slices.Concat(results, conditions), func(f *frame) vector {
		m := merger{frame: f, done: f.union(f.skipped), data: f.bytes.next(), spare: f.bigs.next()}
		m.start(typ)
		before := f.mark()
		for branch := range results {
			v, passed := next(f, branch, m.done)
			m.take(&v, passed)
			f.rewind(before)
		}
		return m.out
	})
	merged.scale = results[0].scale
	return merged
}
