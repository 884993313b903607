package spill

// A page holds records end to end.
type page struct {
	data []byte
	used int
	// weight is about what the records count towards pieces. samples has the offsets of some, drawn by weight.
	weight  int
	samples []uint32
	// ends is set once the page has been dealt: piece i has the bytes from ends[i] up to ends[i+1].
	ends []uint32
}

func (p *page) room() int { return len(p.data) - p.used - Slack }

// lightestRecord is the least that a record counts towards a pieceSize.
const lightestRecord = pieceSize / pieceRecords

// touch brings data into the cache. Unlike a prefetch, a load is never dropped.
//
//go:noinline
func touch(data []byte) (sum byte) {
	for at := 0; at < len(data); at += 64 {
		sum += data[at]
	}
	return sum
}

// appendRecords appends the records that fill data.
func appendRecords(records []Record, data []byte) []Record {
	// Each record tells where the next is, so the walk would meet its cache misses one at a time.
	touch(data[:min(len(data), pieceSize)])
	for at := 0; at < len(data); {
		r := recordAt(data, at)
		records, at = append(records, r), at+r.Size()
	}
	return records
}
