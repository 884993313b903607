package spill

// A page holds records end to end.
type page struct {
	data []byte
	used int
	// weight adds up that of the records. samples has the offsets of some, drawn by weight.
	weight  int
	samples []uint32
	// ends is set once the page has been dealt: piece i has the bytes from ends[i] up to ends[i+1].
	ends []uint32
}

func (p *page) room() int { return len(p.data) - p.used - Slack }

// weightOf is what a record of some size counts towards a pieceSize.
func weightOf(size int) int { return max(size, pieceSize/pieceRecords) }

// appendRecords appends the records that fill data.
func appendRecords(records []Record, data []byte) []Record {
	for at := 0; at < len(data); {
		r := recordAt(data, at)
		records, at = append(records, r), at+r.Size()
	}
	return records
}
