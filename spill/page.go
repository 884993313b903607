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

// appendRecords appends the records that fill data.
func appendRecords(records []Record, data []byte) []Record {
	for at := 0; at < len(data); {
		r := recordAt(data, at)
		records, at = append(records, r), at+r.Size()
	}
	return records
}
