package value

import (
	"bytes"
	"encoding/binary"
	"math"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/internal/column"
)

// Hash chains each value of a into the matching element of hashes, as
// OceanBase's KEY partitioning does. Values that compare equal hash alike.
func (t Type) Hash(hashes []uint64, a arrow.Array, skipNulls bool) {
	c, v := t.codec(), column.Of(a)
	var scratch []byte
	for i, h := range hashes {
		if v.Null(i) {
			if !skipNulls {
				hashes[i] = murmur([]byte{0, 0, 0, 0}, h)
			}
			continue
		}
		var piece int
		scratch, piece = appendHashed(scratch[:0], c, v.Bytes(i))
		if piece == 0 {
			hashes[i] = murmur(scratch, h)
			continue
		}
		for at := 0; at < len(scratch); at += piece {
			h = murmur(scratch[at:min(at+piece, len(scratch))], h)
		}
		hashes[i] = h
	}
}

// appendHashed appends the bytes that stand for a value. If piece is not 0
// they are hashed that many at a time.
func appendHashed(dst []byte, c codec, raw []byte) (_ []byte, piece int) {
	var n uint64
	switch c := c.(type) {
	case chars:
		return c.collation.appendHashed(dst, raw)
	case float:
		if v := c.read(raw); v != 0 {
			n = math.Float64bits(v)
		}
	case numbered:
		n, _ = c.number(raw)
	case datetime:
		if n = uint64(c.read(raw)); !c.instant {
			t := time.UnixMicro(int64(n)).UTC()
			day := (t.Year()*13+int(t.Month()))*32 + t.Day()
			n = (uint64(day)<<17+uint64(t.Hour()<<12+t.Minute()<<6+t.Second()))<<24 + uint64(t.Nanosecond()/1000)
		}
	case counter:
		n = uint64(c.counts().read(raw))
	default:
		return c.key(dst, raw), 0
	}
	return binary.LittleEndian.AppendUint64(dst, n), 0
}

func (c Collation) appendHashed(dst, text []byte) (_ []byte, piece int) {
	switch c {
	case Exact:
		return append(dst, text...), 0
	case Bin:
		return append(dst, bytes.TrimRight(text, " ")...), 0
	case GeneralCI:
		weights := generalWeights()
		for text = bytes.TrimRight(text, " "); len(text) > 0; {
			r, size := utf8.DecodeRune(text)
			dst, text = binary.LittleEndian.AppendUint16(dst, generalWeight(weights, r)), text[size:]
		}
		return dst, 128
	}
	return c.AppendKey(dst, text), 0
}

// murmur is MurmurHash64A.
func murmur(data []byte, seed uint64) uint64 {
	const m = 0xc6a4a7935bd1e995
	h := seed ^ uint64(len(data))*m
	for ; len(data) >= 8; data = data[8:] {
		k := binary.LittleEndian.Uint64(data) * m
		h = (h ^ (k^k>>47)*m) * m
	}
	if len(data) > 0 {
		var tail [8]byte
		copy(tail[:], data)
		h = (h ^ binary.LittleEndian.Uint64(tail[:])) * m
	}
	h = (h ^ h>>47) * m
	return h ^ h>>47
}
