package column

// GrowToward makes room for n more bytes in a buffer that is given up once it
// passes limit. Its sizes are the limit and the quarters of that, so all the
// earlier ones add up to a third of the last, where append's come to four times it.
func GrowToward(buffer []byte, n, limit int) []byte {
	need := len(buffer) + n
	if need <= cap(buffer) {
		return buffer
	}
	size := max(limit, need)
	for size/4 > need {
		size /= 4
	}
	return append(make([]byte, 0, size+2*n), buffer...)
}
