package spill

import (
	"context"
	"math/bits"
	"unsafe"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/simd"
)

// A Batch describes records column by column. Key i is Keys[KeyOffsets[i]:KeyOffsets[i+1]].
type Batch struct {
	Groups       []uint16
	Keys         []byte
	KeyOffsets   []int32
	Ordinals     []uint64
	PayloadSizes []int32
}

// AddMany is Add for the records of a batch from first on: at least one, and at most
// len(payloads). It returns their payloads as offsets in a page, and the caller fills them
// before its next call. The bytes between them are not the caller's; Slack follows the last.
func (w *Writer) AddMany(ctx context.Context, b *Batch, first int, payloads []uint32) (page []byte, _ []uint32, _ error) {
	keySize := int(b.KeyOffsets[first+1] - b.KeyOffsets[first])
	size := keyAt + keySize + ordinalSizeOf(b.Ordinals[first]) + int(b.PayloadSizes[first])
	if size >= longRecord {
		size += 4
	}
	if w.current == nil || size > w.current.room() || keySize > MaxKeySize {
		if err := w.turnPage(ctx, keySize, size); err != nil {
			return nil, nil, err
		}
	}
	p := w.current
	if p.weight >= w.nextSample {
		w.sample()
	}
	start := p.used
	// No record starts beyond the next sample, so that each sample is the first of some call.
	payloads = payloads[:min(len(payloads), (w.nextSample-p.weight)/lightestRecord+1)]
	n := p.fill(b, first, payloads, start+w.nextSample-p.weight)
	p.weight += max(p.used-start, n*lightestRecord)
	simd.Prefetch(p.data[p.used:min(p.used+min(p.used-start, mostPrefetched), len(p.data))])
	return p.data, payloads[:n], nil
}

func ordinalSizeOf(ordinal uint64) int { return (bits.Len64(ordinal|1) + 7) / 8 }

// fill writes all but the payloads of the records that fit and start by lastStart, and returns how many they are.
func (p *page) fill(b *Batch, first int, payloads []uint32, lastStart int) (n int) {
	ordinals := b.Ordinals[first:min(first+len(payloads), len(b.Ordinals))]
	groups, sizes := b.Groups[first:][:len(ordinals)], b.PayloadSizes[first:][:len(ordinals)]
	keyEnds, keyStart, keys := b.KeyOffsets[first+1:][:len(ordinals)], int(b.KeyOffsets[first]), b.Keys[:cap(b.Keys)]
	payloads, used, limit := payloads[:len(ordinals)], p.used, len(p.data)-Slack
	for ; n < len(ordinals) && used <= lastStart; n++ {
		keySize, ordinalSize := int(keyEnds[n])-keyStart, ordinalSizeOf(ordinals[n])
		payloadAt := keyAt + keySize + ordinalSize
		size := payloadAt + int(sizes[n])
		shortSize := size
		if size >= longRecord {
			if payloadAt, size, shortSize = payloadAt+4, size+4, 0; keySize > MaxKeySize {
				break
			}
		}
		if used+size > limit {
			break
		}
		r := column.At(p.data, used)
		*(*uint64)(r) = uint64(keySize) | uint64(shortSize<<3+ordinalSize-1)<<(8*sizesAt) | uint64(bits.ReverseBytes16(groups[n]))<<(8*groupAt)
		if keyStart+keySize+16 <= len(keys) {
			moveRoughly(unsafe.Add(r, keyAt), column.At(keys, keyStart), keySize)
		} else {
			// A call of copy would cost the loop its registers.
			for i, c := range keys[keyStart : keyStart+keySize] {
				*(*byte)(unsafe.Add(r, keyAt+i)) = c
			}
		}
		*(*uint64)(unsafe.Add(r, keyAt+keySize)) = ordinals[n]
		*(*uint32)(unsafe.Add(r, keyAt+keySize+ordinalSize)) = uint32(size)
		payloads[n], used, keyStart = uint32(used+payloadAt), used+size, keyStart+keySize
	}
	p.used = used
	return n
}

// moveRoughly copies size bytes and up to 16 more.
func moveRoughly(to, from unsafe.Pointer, size int) {
	*(*[16]byte)(to) = *(*[16]byte)(from)
	for at := 16; at < size; at += 16 {
		*(*[16]byte)(unsafe.Add(to, at)) = *(*[16]byte)(unsafe.Add(from, at))
	}
}

// Unzip describes records column by column, up to the one that takes them past mostBytes,
// and returns how many. Each payload is given by its first byte. CopyKeys completes the keys.
func Unzip(records []Record, mostBytes int, keyEnds []int32, ordinals []uint64, payloads []*byte) int {
	keyEnds, ordinals, payloads = keyEnds[:len(records)], ordinals[:len(records)], payloads[:len(records)]
	keyEnd := 0
	for i, r := range records {
		keySize, sizes := r.keySize(), r.uint16At(sizesAt)
		payloadAt, size := keyAt+keySize+sizes&7+1, sizes>>3
		if size == 0 {
			payloadAt, size = payloadAt+4, r.Size()
		}
		keyEnd += keySize
		keyEnds[i], ordinals[i], payloads[i] = int32(keyEnd), r.uint64At(keyAt+keySize)&ordinalMasks[sizes&7], (*byte)(unsafe.Add(r.at, payloadAt))
		if mostBytes -= size; mostBytes < 0 {
			return i + 1
		}
	}
	return len(records)
}

// CopyKeys copies the keys of records end to end. keys needs room for them and the Slack.
func CopyKeys(keys []byte, records []Record) {
	at := 0
	for _, r := range records {
		size := r.keySize()
		_ = keys[at+size+16]
		moveRoughly(column.At(keys, at), unsafe.Add(r.at, keyAt), size)
		at += size
	}
}
