package spill

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/directload/directload/internal/lz"
	"github.com/directload/directload/loaderr"
)

// A runFile holds runs one after another. It lives no longer than its process,
// so it is never synced and its layout can change freely.
type runFile struct {
	fs    vfs.FS
	path  string
	file  vfs.File
	out   *bufio.Writer
	size  int64
	holds func(group int) string
	// runs counts those that are yet to be merged.
	runs int

	// frugal is set in a large sort.
	frugal bool

	raw, packed, index []byte
	// plainBlocks is how many more are written as they are, before compression is tried again.
	plainBlocks int
}

func (s *Sorter) newFile() (*runFile, error) {
	fs, path := s.area.TempFile(".spill")
	file, err := fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, fmt.Errorf("spilling: %w", err)
	}
	f := &runFile{holds: s.Holds, fs: fs, path: path, file: file, out: bufio.NewWriterSize(file, 256<<10)}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files = append(s.files, f)
	return f, nil
}

func (f *runFile) remove() error {
	if f.file == nil {
		return nil
	}
	file := f.file
	f.file = nil
	return errors.Join(file.Close(), f.fs.Remove(f.path))
}

func (f *runFile) write(data []byte) error {
	f.size += int64(len(data))
	_, err := f.out.Write(data)
	return err
}

func (f *runFile) damaged(group int) error {
	name := loaderr.Quote(f.path)
	if f.holds != nil {
		name += ", which holds rows for " + f.holds(group) + ","
	}
	return loaderr.New(loaderr.Corrupt, "Temporary file %s is damaged: check the disk, and load again", name)
}

// A run is sorted records in blocks, followed by an index. For each
// block the index has a blockInfo and the label of the first record.
type run struct {
	file                 *runFile
	start, indexAt, size int64
	// largestBlock is the most memory that one of its blocks takes.
	largestBlock int64
}

type blockInfo struct {
	// The sizes are equal if the block is not compressed.
	packedSize, rawSize uint32
	// checksum covers the packed block and the first record in the index.
	checksum uint32
}

const blockInfoSize = 12

// writeRun appends all the pieces of c to f.
func (s *Sorter) writeRun(ctx context.Context, f *runFile, c cutter) (*run, error) {
	r := &run{file: f, start: f.size}
	// A block of each run is in memory during a merge, so a small area needs small
	// blocks. First blocks differ in size, so that runs do not need their next ones all at once.
	blockSize := int(min(max(s.area.Usage().Size/1024, 1<<10), 128<<10))
	target := blockSize * int(1+s.runs.Add(1)*37%64) / 64
	f.raw, f.index, f.frugal = f.raw[:0], f.index[:0], s.Spilled()/largeSort > s.area.Usage().Size
	add := func(records []Record) error {
		for _, record := range records {
			var err error
			if raw := record.view(0, record.Size()); len(raw) > pieceSize {
				// So large a record is a block of its own, and is not copied first.
				err = cmp.Or(r.flushBlock(), r.writeBlock(raw))
			} else if f.raw = append(f.raw, raw...); len(f.raw) >= target {
				target, err = blockSize, r.flushBlock()
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	for piece, err := range piecesOf(ctx, c) {
		if err != nil {
			return nil, err
		}
		if err := piece.Read(add); err != nil {
			return nil, fmt.Errorf("spilling: %w", err)
		}
	}
	_ = r.flushBlock() // The writer keeps its first error for Flush.
	r.indexAt = f.size
	_ = f.write(f.index)
	if err := f.out.Flush(); err != nil {
		return nil, fmt.Errorf("spilling: %w", err)
	}
	r.size, f.runs = f.size-r.start, f.runs+1
	if r.largestBlock > pieceSize {
		f.raw, f.packed = nil, nil
	}
	s.spilled.Add(r.size)
	s.area.countSpilled(ctx, r.size)
	return r, nil
}

func (r *run) flushBlock() error {
	raw := r.file.raw
	if r.file.raw = raw[:0]; len(raw) == 0 {
		return nil
	}
	return r.writeBlock(raw)
}

func (r *run) writeBlock(raw []byte) error {
	f, first := r.file, recordAt(raw, 0)
	packed := f.pack(raw)
	for _, field := range [...]uint32{uint32(len(packed)), uint32(len(raw)), checksum(packed, first)} {
		f.index = binary.LittleEndian.AppendUint32(f.index, field)
	}
	f.index = append(f.index, raw[:first.labelSize()]...)
	r.largestBlock = max(r.largestBlock, int64(len(raw)))
	return f.write(packed)
}

// blocksPerTrial is how often compression is tried while it does not pay.
const blocksPerTrial = 32

// largeSort is how many areas a sort spills before space counts for more than time. By default that is twice the memory limit.
const largeSort = 40

// pack compresses a block if that halves it, or in a large sort saves an eighth. Otherwise it costs more time than the disk would.
func (f *runFile) pack(raw []byte) []byte {
	if f.plainBlocks--; f.plainBlocks > 0 {
		return raw
	}
	most := len(raw) / 2
	if f.frugal {
		most = len(raw) - len(raw)/8
	}
	if f.packed = lz.Append(f.packed[:0], raw, lz.Fastest); len(f.packed) > most {
		f.plainBlocks = blocksPerTrial
		return raw
	}
	return f.packed
}

// A runReader walks a run's index.
type runReader struct {
	*run
	index *bufio.Reader
	at    int64
}

const indexBuffer = 512

func (r *run) open() *runReader {
	index := io.NewSectionReader(r.file.file, r.indexAt, r.start+r.size-r.indexAt)
	return &runReader{run: r, index: bufio.NewReaderSize(index, indexBuffer), at: r.start}
}

// nextBlock returns the next block, unread, or nil after the last.
func (r *runReader) nextBlock() (*block, error) {
	if r.at == r.indexAt {
		return nil, nil
	}
	head, err := r.index.Peek(blockInfoSize + keyAt)
	var entry []byte
	if err == nil {
		size := blockInfoSize + recordAt(head, blockInfoSize).labelSize()
		entry = make([]byte, size, size+Slack)
		_, err = io.ReadFull(r.index, entry)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, r.file.damaged(-1)
	} else if err != nil {
		return nil, fmt.Errorf("reading spilled rows: %w", err)
	}
	field := func(i int) uint32 { return binary.LittleEndian.Uint32(entry[4*i:]) }
	b := &block{blockInfo: blockInfo{field(0), field(1), field(2)}, file: r.file, at: r.at, first: recordAt(entry, blockInfoSize)}
	if r.at += int64(b.packedSize); r.at > r.indexAt || int64(b.rawSize) > r.largestBlock {
		return nil, r.file.damaged(-1)
	}
	return b, nil
}
