package column

// LookUp sets the strings from index at on to the words that codes number. Word i is
// text[offsets[i]:offsets[i+1]], and ShortMove bytes follow the last. It reports
// false for a code that has no word, or if the array would pass most bytes.
func LookUp[Code uint32 | int64](b *Builder, at int, text []byte, offsets []int32, codes []Code, most int) bool {
	starts, ends := b.Offsets[at:][:len(codes)], b.Offsets[at+1:][:len(codes)]
	size, longest := int(b.Offsets[at]), int32(0)
	for i, code := range codes {
		if uint64(code) >= uint64(len(offsets)-1) {
			return false
		}
		n := offsets[code+1] - offsets[code]
		size, longest = size+int(n), max(longest, n)
		ends[i] = int32(size)
	}
	if size > most {
		return false
	}
	b.Reserve(size)
	data := b.Data
	switch {
	case longest <= 16:
		for i, code := range codes {
			*(*[16]byte)(At(data, int(starts[i]))) = *(*[16]byte)(At(text, int(offsets[code])))
		}
	case longest <= ShortMove:
		for i, code := range codes {
			MoveShort(At(data, int(starts[i])), At(text, int(offsets[code])))
		}
	default:
		for i, code := range codes {
			copy(data[starts[i]:], text[offsets[code]:offsets[code+1]])
		}
	}
	return true
}
