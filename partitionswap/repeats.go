package partitionswap

import (
	"context"
	"hash/maphash"
	"math/bits"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/internal/sorted"
	"github.com/directload/directload/spill"
)

// A repeatWatch proves that values are distinct far more cheaply than a sort, by their hashes. It
// deals those into buckets that fit the cache, and a sorter brings each bucket's blocks together.
type repeatWatch struct {
	blocks *spill.Sorter
	seed   maphash.Seed
	// waiting is by worker and bucket. The top bits of a hash, above shift, choose the bucket.
	waiting [][]hashBlock
	shift   int
}

type hashBlock struct {
	count  int
	hashes [63]uint64
}

func newRepeatWatch(area *spill.Area, workers int, values int64) *repeatWatch {
	bucketBits := min(bits.Len64(uint64(values>>15)), 11)
	w := &repeatWatch{blocks: area.NewSorter(workers, nil), seed: maphash.MakeSeed(), shift: 64 - bucketBits}
	for range workers {
		w.waiting = append(w.waiting, make([]hashBlock, 1<<bucketBits))
	}
	return w
}

func (w *repeatWatch) add(ctx context.Context, worker int, value []byte) error {
	hash := maphash.Bytes(w.seed, value) | 1
	b := &w.waiting[worker][hash>>w.shift]
	if b.hashes[b.count], b.count = hash, b.count+1; b.count < len(b.hashes) {
		return nil
	}
	return w.flush(ctx, worker, int(hash>>w.shift))
}

func (w *repeatWatch) flush(ctx context.Context, worker, bucket int) error {
	b := &w.waiting[worker][bucket]
	payload, err := w.blocks.Writer(worker).Add(ctx, uint16(bucket), nil, 0, 8*b.count)
	copy(column.As[uint64](payload), b.hashes[:b.count])
	b.count = 0
	return err
}

// mayRepeat is false only if all values differ.
func (w *repeatWatch) mayRepeat(ctx context.Context) (repeats bool, err error) {
	for worker := range w.waiting {
		for bucket := 0; bucket < len(w.waiting[worker]) && err == nil; bucket++ {
			err = w.flush(ctx, worker, bucket)
		}
	}
	if err != nil {
		return false, err
	}
	var seen wordSet
	current := -1
	for piece, err := range w.blocks.Pieces(ctx) {
		if err == nil {
			err = piece.Read(func(records []spill.Record) error {
				for bucket, records := range sorted.Groups(records) {
					if bucket != current {
						current = bucket
						seen.clear()
					}
					for i := 0; i < len(records) && !repeats; i++ {
						for _, hash := range column.As[uint64](records[i].Payload()) {
							repeats = seen.add(hash) || repeats
						}
					}
				}
				return nil
			})
		}
		if err != nil || repeats {
			return repeats, err
		}
	}
	return false, nil
}

// A wordSet holds numbers other than 0. The zero value is empty.
type wordSet struct {
	slots []uint64
	count int
	shift uint8
}

// add reports whether the set had the word already.
func (s *wordSet) add(word uint64) (had bool) {
	if 4*s.count >= len(s.slots) {
		s.grow()
	}
	for i := word * 0x9e3779b97f4a7c15 >> (s.shift & 63); ; i = (i + 1) & uint64(len(s.slots)-1) {
		switch s.slots[i] {
		case word:
			return true
		case 0:
			s.slots[i] = word
			s.count++
			return false
		}
	}
}

func (s *wordSet) grow() {
	old := s.slots
	s.slots, s.count = make([]uint64, max(2*len(old), 64)), 0
	s.shift = uint8(65 - bits.Len(uint(len(s.slots))))
	for _, word := range old {
		if word != 0 {
			s.add(word)
		}
	}
}

func (s *wordSet) clear() {
	clear(s.slots)
	s.count = 0
}
