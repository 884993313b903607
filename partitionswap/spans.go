package partitionswap

import (
	"bytes"
	"slices"
	"sort"

	"github.com/directload/directload/table/value"
)

// A Range bounds a key or an index as the same fields of a Query do.
type Range struct{ From, Below, Through []value.Datum }

// A span is the encoded values from low up to high, which is nil if it is open.
type span struct{ low, high []byte }

func (s span) endsBy(v []byte) bool { return s.high != nil && bytes.Compare(s.high, v) <= 0 }

// spans are in order, and apart.
type spans []span

func (all spans) hold(v []byte) bool {
	i := sort.Search(len(all), func(i int) bool { return !all[i].endsBy(v) })
	return i < len(all) && bytes.Compare(all[i].low, v) <= 0
}

func (e *entry) spansOf(q Query) (united spans, _ error) {
	encode, ranges := e.table.EncodeKey, q.Ranges
	if q.Index != "" {
		index, err := e.table.Index(q.Index)
		if err != nil {
			return nil, err
		}
		encode = index.Encode
	}
	if len(ranges) == 0 || q.From != nil || q.Below != nil || q.Through != nil {
		ranges = append(slices.Clip(ranges), Range{q.From, q.Below, q.Through})
	}
	var all spans
	for _, r := range ranges {
		s, err := r.span(encode)
		if err != nil {
			return nil, err
		}
		if !s.endsBy(s.low) {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b span) int { return bytes.Compare(a.low, b.low) })
	for _, s := range all {
		if last := len(united) - 1; last < 0 || united[last].endsBy(s.low) {
			united = append(united, s)
		} else if united[last].high != nil && !s.endsBy(united[last].high) {
			united[last].high = s.high
		}
	}
	return united, nil
}

func (r Range) span(encode func([]value.Datum) ([]byte, error)) (_ span, err error) {
	var bounds [3][]byte
	for i, values := range [...][]value.Datum{r.From, r.Below, r.Through} {
		if bounds[i], err = encode(values); err != nil {
			return span{}, err
		}
	}
	s := span{bounds[0], bounds[1]}
	if through := after(bounds[2]); through != nil && !s.endsBy(through) {
		s.high = through
	}
	return s, nil
}
