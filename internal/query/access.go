package query

import (
	"slices"

	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/partitionswap"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/expr"
	"github.com/directload/directload/table/value"
)

// A Method is a way to read a source, under the name that MySQL's EXPLAIN has for it, where it has one.
type Method string

// The methods.
const (
	// NoRows reads nothing, since no row can meet the condition, and Counted only the catalog.
	NoRows  Method = "none"
	Counted Method = "count"
	// UniqueLookup gives one value to each column of a unique key, and Lookup to the first columns of any.
	UniqueLookup Method = "const"
	Lookup       Method = "ref"
	RangeScan    Method = "range"
	FullScan     Method = "ALL"
)

// An Access describes how a source is read.
type Access struct {
	Method     Method
	Partitions []string
	// Usable names the keys that the condition narrows. Key is the one chosen, Columns are its columns that are bounded, and Ranges counts its ranges.
	Usable  []string
	Key     string
	Columns []string
	Ranges  int
}

// A path is the ranges of one key that hold every row that a request needs.
type path struct {
	key     *table.Access
	ranges  []partitionswap.Range
	columns []string
	// points counts the columns that are bounded to single values, and ends the closed ends of the one after them.
	points, ends int
	// unique is set if each range holds at most one row.
	unique bool
}

// rank orders paths by how few rows they promise.
func (p path) rank() []int {
	promises := func(yes bool) int {
		if yes {
			return 1
		}
		return 0
	}
	return []int{promises(len(p.ranges) == 0), promises(p.unique), p.points, p.ends}
}

func (p path) method() Method {
	switch {
	case len(p.ranges) == 0:
		return NoRows
	case len(p.ranges) > 1 || p.points < len(p.columns):
		return RangeScan
	case p.unique:
		return UniqueLookup
	}
	return Lookup
}

func (s stored) names(leaves []int) (names []string) {
	for _, leaf := range leaves {
		if name := s.Table.Leaves()[leaf].Name; name != "" {
			names = append(names, name)
		}
	}
	return names
}

// choose returns the scan that holds every row that a request needs. Of keys that rank alike, the primary key comes first.
func (s stored) choose(leaves []int, r request) (q partitionswap.Query, access Access) {
	if leaves = s.Table.Prune(leaves, r.where, r.scope); len(leaves) == 0 {
		return q, Access{Method: NoRows}
	}
	q = partitionswap.Query{Allocator: r.mem, Partitions: s.names(leaves)}
	for _, i := range r.columns {
		q.Columns = append(q.Columns, s.columns()[i].Name)
	}
	var rows int64
	for _, leaf := range leaves {
		rows += s.Leaves[leaf].Rows
	}
	most := max(mostScans, int(rows)/len(leaves)/rowgroup.MaxRows)
	var best path
	access = Access{Method: FullScan, Partitions: q.Partitions}
	for _, key := range append([]*table.Access{{Name: table.PrimaryName, Columns: s.Table.Key(), Unique: true}}, s.Table.Indexes()...) {
		p := s.pathOf(key, most, r)
		if len(p.columns) == 0 {
			continue
		}
		if access.Usable = append(access.Usable, key.Name); best.key == nil || slices.Compare(p.rank(), best.rank()) > 0 {
			best = p
		}
	}
	if best.key == nil {
		return q, access
	}
	if q.Ranges = best.ranges; best.key.ID != 0 {
		q.Index = best.key.Name
	}
	access.Method, access.Key, access.Columns, access.Ranges = best.method(), best.key.Name, best.columns, len(best.ranges)
	return q, access
}

// pathOf narrows a key to at most so many ranges.
func (s stored) pathOf(key *table.Access, most int, r request) path {
	p := path{key: key, ranges: []partitionswap.Range{{}}}
	for _, i := range key.Columns {
		ranges, limited := r.scope.Ranges(r.where, expr.Column(s.columns()[i].Name))
		if !limited {
			break
		}
		if len(p.ranges)*len(ranges) > most {
			last := ranges[len(ranges)-1]
			ranges = []expr.Range{{Low: ranges[0].Low, High: last.High, ExcludesHigh: last.ExcludesHigh}}
		}
		p.ranges, p.columns = refine(p.ranges, ranges), append(p.columns, s.columns()[i].Name)
		if slices.ContainsFunc(ranges, func(r expr.Range) bool { return !r.IsPoint() }) {
			if p.ends = 1; !ranges[0].Low.IsNull() && !ranges[len(ranges)-1].High.IsNull() {
				p.ends = 2
			}
			break
		}
		p.points++
	}
	p.unique = key.Unique && p.points == len(key.Columns)
	return p
}

// mostScans is how many ranges are read one by one before one scan across them is
// cheaper, unless the partitions have more row groups than that.
const mostScans = 256

// refine splits single values of the key's first columns by ranges of the next.
func refine(points []partitionswap.Range, ranges []expr.Range) (refined []partitionswap.Range) {
	extend := func(prefix []value.Datum, d value.Datum) []value.Datum {
		if d.IsNull() {
			return prefix
		}
		return append(slices.Clip(prefix), d)
	}
	for _, whole := range points {
		for _, r := range ranges {
			q := whole
			if q.From = extend(whole.From, r.Low); r.ExcludesHigh {
				q.Below = extend(whole.From, r.High)
			} else {
				q.Through = extend(whole.From, r.High)
			}
			refined = append(refined, q)
		}
	}
	return refined
}
