package column

// TinyMove is how many bytes AppendTiny may touch.
const TinyMove = 16

// AppendTiny is append for bytes that are mostly few. It may read and scribble on spare capacity.
func AppendTiny(dst, src []byte) []byte {
	at := len(dst)
	if len(src) > TinyMove || cap(src) < TinyMove || cap(dst)-at < TinyMove {
		return append(dst, src...)
	}
	*(*[TinyMove]byte)(dst[at : at+TinyMove]) = [TinyMove]byte(src[:TinyMove])
	return dst[:at+len(src)]
}
