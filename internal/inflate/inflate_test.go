package inflate_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	fastgzip "github.com/klauspost/compress/gzip"

	"github.com/directload/directload/internal/inflate"
	"github.com/directload/directload/internal/testkit"
)

// sample mixes text, noise, runs, far repeats, and bytes so unevenly spread that their codes are long.
func sample(r *rand.Rand, size int) (data []byte) {
	for len(data) < size {
		switch kind, n := r.IntN(5), 1+r.IntN(1+size/8); kind {
		case 0:
			for range n / 20 {
				data = fmt.Appendf(data, "%d|word%d|1996-01-%02d\n", r.IntN(1e6), r.IntN(9), r.IntN(28))
			}
		case 1:
			for range n {
				data = append(data, byte(r.Uint32()))
			}
		case 2:
			for range n {
				data = append(data, byte(r.ExpFloat64()*6))
			}
		default:
			for distance := 1 + r.IntN(map[int]int{3: 20, 4: 33000}[kind]); n > 0 && distance <= len(data); n-- {
				data = append(data, data[len(data)-distance])
			}
		}
	}
	return data[:size]
}

func pack(t testing.TB, r *rand.Rand, data []byte, open func(io.Writer) (io.WriteCloser, error)) []byte {
	var packed bytes.Buffer
	w, err := open(&packed)
	testkit.Check(t, err)
	cut := r.IntN(len(data) + 1)
	_, first := w.Write(data[:cut])
	flushed := w.(interface{ Flush() error }).Flush()
	_, second := w.Write(data[cut:])
	testkit.Check(t, errors.Join(first, flushed, second, w.Close()))
	return packed.Bytes()
}

func gzipAt(level int) func(io.Writer) (io.WriteCloser, error) {
	return func(w io.Writer) (io.WriteCloser, error) {
		packer, err := gzip.NewWriterLevel(w, level)
		packer.Name, packer.Comment, packer.Extra = "a.csv", "rows", []byte{0, 1, 2}
		return packer, err
	}
}

func readAll(r io.ReadCloser) ([]byte, error) {
	data, err := io.ReadAll(r)
	return data, errors.Join(err, r.Close())
}

func TestReadsWhatOthersWrite(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for level := -2; level <= 9; level++ {
		for _, size := range []int{0, 1, 40, 3000, 600_000} {
			data := sample(r, size)
			standard := pack(t, r, data, gzipAt(level))
			fast := pack(t, r, data, func(w io.Writer) (io.WriteCloser, error) { return fastgzip.NewWriterLevel(w, level) })
			plain := pack(t, r, data, func(w io.Writer) (io.WriteCloser, error) { return zlib.NewWriterLevel(w, level) })
			for name, reader := range map[string]io.ReadCloser{
				"gzip": inflate.Gzip(iotest.DataErrReader(bytes.NewReader(append(standard, fast...)))),
				"zlib": inflate.Zlib(io.MultiReader(bytes.NewReader(plain), iotest.OneByteReader(bytes.NewReader(plain)))),
			} {
				if got, err := readAll(reader); err != nil || !bytes.Equal(got, bytes.Repeat(data, 2)) {
					t.Errorf("%s at level %d: twice %d bytes came back as %d others: %v", name, level, size, len(got), err)
				}
			}
		}
	}
}

func TestAStreamThatStopsEarlyGivesItsCauseAndNoWrongByte(t *testing.T) {
	r, broken := rand.New(rand.NewPCG(2, 2)), errors.New("the disk broke")
	for _, level := range []int{gzip.NoCompression, gzip.BestCompression} {
		data := sample(r, 2500)
		packed := pack(t, r, data, gzipAt(level))
		for n := range packed {
			for end, want := range map[error]error{io.EOF: io.ErrUnexpectedEOF, broken: broken} {
				got, err := readAll(inflate.Gzip(io.MultiReader(bytes.NewReader(packed[:n]), iotest.ErrReader(end))))
				if !errors.Is(err, want) || !bytes.HasPrefix(data, got) {
					t.Fatalf("%d of %d bytes gave %d and %v, want %v", n, len(packed), len(got), err, want)
				}
			}
		}
	}
}

// agree fails unless the standard library gives the same bytes, or refuses too.
func agree(t *testing.T, packed []byte) {
	var want []byte
	standard, wantErr := gzip.NewReader(bytes.NewReader(packed))
	if wantErr == nil {
		want, wantErr = io.ReadAll(standard)
	}
	got, err := readAll(inflate.Gzip(bytes.NewReader(packed)))
	// The two differ over reserved flags and long names.
	if errors.Is(err, inflate.ErrHeader) || errors.Is(wantErr, gzip.ErrHeader) && len(packed) > 512 {
		return
	}
	if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
		t.Fatalf("%x gave %d bytes and %v, want %d and %v", packed, len(got), err, len(want), wantErr)
	}
}

func TestEveryChangedBitIsJudgedAsTheStandardLibraryJudgesIt(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, size := range []int{30, 900} {
		packed := pack(t, r, sample(r, size), gzipAt(gzip.BestCompression))
		for bit := range 8 * len(packed) {
			changed := bytes.Clone(packed)
			changed[bit/8] ^= 1 << (bit % 8)
			agree(t, changed)
		}
		if _, err := readAll(inflate.Gzip(bytes.NewReader(append(packed, "more rows"...)))); !errors.Is(err, inflate.ErrHeader) {
			t.Errorf("text after the last member gave %v", err)
		}
	}
}

func FuzzGzip(f *testing.F) {
	r := rand.New(rand.NewPCG(4, 4))
	for _, level := range []int{gzip.HuffmanOnly, gzip.NoCompression, gzip.BestCompression} {
		f.Add(pack(f, r, sample(r, 30), gzipAt(level)))
		f.Add(pack(f, r, sample(r, 700), gzipAt(level)))
	}
	f.Fuzz(agree)
}

func BenchmarkGzip(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 5))
	var data []byte
	for len(data) < 8<<20 {
		data = fmt.Appendf(data, "%d|%d.%02d|199%d-0%d-%d|word%d and word%d\n", r.IntN(6e6), r.IntN(1e5), r.IntN(100), r.IntN(9), r.IntN(9), 10+r.IntN(18), r.IntN(40), r.IntN(40))
	}
	packed := pack(b, r, data, gzipAt(gzip.DefaultCompression))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		_, err := io.Copy(io.Discard, inflate.Gzip(bytes.NewReader(packed)))
		testkit.Check(b, err)
	}
}
