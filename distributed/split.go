package distributed

import (
	"fmt"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
)

// A split is the input of one task: some whole files, or a part of one. Each of
// those is a piece, which the task numbers as an input, so that ordinals are in
// the order of the load before anyone knows on which line a part starts.
type split struct {
	// File is the first of Files, and Piece its number as an input.
	File, Files, Piece int
	Bytes              int64
	// Part is set if the file is cut.
	Part *pipeline.Part
	// Sure is set if nothing that the task starts from is a guess, so that a failure is one of the load.
	Sure bool
	Done *outcome
}

// name tells the task from any other that could have another outcome.
func (s *split) name() string {
	if s.Part == nil {
		return fmt.Sprint(s.Piece)
	}
	return fmt.Sprintf("%d-%d-%t-%t", s.Piece, s.Part.Start, s.Part.Guess, s.Sure)
}

// mostFiles bounds a split of small files, each of which costs a request.
const mostFiles = 512

// splitSizeFor makes enough splits for a hundred workers, while they stay worth a task and quick to repeat.
func splitSizeFor(files []file) (size int64) {
	for _, f := range files {
		size += f.Size
	}
	return min(max(size/256, 64<<20), 512<<20)
}

// planSplits reads nothing: a file is cut by size alone.
func planSplits(files []file, size int64, cuts bool) (splits []split, _ error) {
	piece, named := 0, map[string]bool{}
	for i, f := range files {
		parts := (f.Size + size - 1) / size
		if !cuts || parts < 2 {
			parts = 1
		}
		if int64(piece)+parts > pipeline.MaxInputs {
			return nil, loaderr.New(loaderr.NotSupported, "A load may have at most %d files and parts of files: choose larger splits", pipeline.MaxInputs)
		}
		last := len(splits) - 1
		switch {
		case parts > 1:
			for n, each := int64(0), (f.Size+parts-1)/parts; n*each < f.Size; n, piece = n+1, piece+1 {
				part := &pipeline.Part{Start: n * each, End: min((n+1)*each, f.Size), Guess: n > 0}
				splits = append(splits, split{File: i, Files: 1, Piece: piece, Bytes: part.End - part.Start, Part: part, Sure: n == 0})
			}
			continue
		// A bad row is traced to its piece by the name of its file.
		case last >= 0 && splits[last].Part == nil && splits[last].Bytes+f.Size <= size && splits[last].Files < mostFiles && !named[f.Name]:
			splits[last].Files, splits[last].Bytes = splits[last].Files+1, splits[last].Bytes+f.Size
		default:
			splits = append(splits, split{File: i, Files: 1, Piece: piece, Bytes: f.Size, Sure: true})
			clear(named)
		}
		piece, named[f.Name] = piece+1, true
	}
	return splits, nil
}

// confirm checks each part's guess against the part before it, and sends back those that do not hold.
// It returns the splits to run next. With none, the load has read all that it will: that is
// the first count of the splits, of which the last may have failed or broken the allowance.
func confirm(splits []split, maxErrors int64) (pending []*split, count int, _ error) {
	var rejected int64
	var named []bool
	for i := range splits {
		s := &splits[i]
		if i == 0 || s.File != splits[i-1].File {
			named = nil
		} else if before := splits[i-1].Done; s.Done != nil && before != nil {
			if err := s.check(before.To, len(pending) == 0, named); err != nil {
				return nil, 0, err
			}
		}
		if s.Done == nil {
			pending = append(pending, s)
			continue
		}
		named = union(named, s.Done.Named)
		// Later splits can wait until this one is known to be no false alarm.
		if rejected += s.Done.Rejected; s.Done.Failure != nil || rejected > maxErrors {
			return pending, i + 1, nil
		}
	}
	return pending, len(splits), nil
}

// check takes back a part's outcome unless it follows on from the part before. sure is set if that one is confirmed.
func (s *split) check(start int64, sure bool, named []bool) error {
	if failed := s.Done.Failure != nil; failed && s.Sure || s.Done.From == start && (!failed || !sure) {
		return nil
	}
	if s.Sure || start >= s.Part.End {
		return fmt.Errorf("the parts of file number %d do not meet at byte %d", s.File+1, start)
	}
	s.Part, s.Sure, s.Done = &pipeline.Part{Start: start, End: s.Part.End}, sure, nil
	if sure {
		s.Part.Named = named
	}
	return nil
}

func union(a, b []bool) []bool {
	if a == nil || b == nil {
		return append(a[:len(a):len(a)], b...)
	}
	both := make([]bool, len(a))
	for i := range both {
		both[i] = a[i] || b[i]
	}
	return both
}

// A piece says where the lines of one input of the workers truly are.
type piece struct {
	file  int
	shift int64
}

// piecesOf returns those of confirmed splits, by their numbers.
func piecesOf(splits []split) (pieces []piece) {
	var line int64
	for i, s := range splits {
		if i == 0 || s.File != splits[i-1].File {
			line = s.Done.FirstLine
		}
		for n := range s.Files {
			pieces = append(pieces, piece{s.File + n, line - s.Done.FirstLine})
		}
		line += s.Done.NextLine - s.Done.FirstLine
	}
	return pieces
}
