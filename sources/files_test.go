package sources_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

func TestFoldersAreWalkedInSortedOrder(t *testing.T) {
	folder := rowtest.Folder(t, map[string]string{
		"b.csv": "", "a/z.csv": "", "a.csv": "", "a/_SUCCESS": "", ".a.csv.crc": "", "_tmp/c.csv": "", "none/.keep": "",
	})
	list := func(pattern string) (names []string, _ error) {
		objects, err := sources.Files(filepath.Join(folder, pattern)).List(t.Context())
		for _, object := range objects {
			names = append(names, filepath.ToSlash(object.Name[len(folder)+1:]))
		}
		return names, err
	}
	for pattern, want := range map[string]string{"": "a.csv a/z.csv b.csv", "_tmp": "_tmp/c.csv", "*": "a/z.csv a.csv b.csv", ".a*": ".a.csv.crc"} {
		names, err := list(pattern)
		rowtest.Equal(t, names, err, strings.Fields(want)...)
	}
	for _, pattern := range []string{"none", "*.parquet"} {
		_, err := list(pattern)
		rowtest.Fails(t, err, loaderr.NoSuchFile, pattern)
	}
}

var idAndDay = []table.Column{{Name: "id", Type: value.Int64}, {Name: "day", Type: value.Date}}

// loadIDs loads files that hold only the first column.
func loadIDs(t *testing.T, source sources.Source, chunk int, run pipeline.Options) ([]string, error) {
	into := rowtest.Table(t, idAndDay...)
	p := pipeline.Decode(sources.Read(source, &sources.ReadOptions{ChunkSize: chunk}), text.Decoder(text.CSV(false), idAndDay[:1], value.Options{}))
	return rowtest.Rows(t, p.Via(stages.PathColumns(into, value.Options{})), into, run)
}

func TestFoldersFillColumns(t *testing.T) {
	folder := rowtest.Folder(t, map[string]string{
		"day=1999-01-01/DAY=2024%2D01-31/other=x/a": "1\n2\n", "day=__HIVE_DEFAULT_PARTITION__/a": "3\n", "id=own/day=2024-02-01/a": "4\n",
		"plain/day=2024-03-01": "5\n", "_bad/day=soon/a": "6\n",
	})
	rows, err := loadIDs(t, sources.Files(folder), 2, pipeline.Options{})
	rowtest.Equal(t, rows, err, "1|2024-01-31", "2|2024-01-31", "3|NULL", "4|2024-02-01", "5|NULL")
	_, err = loadIDs(t, sources.Files(filepath.Join(folder, "_bad")), 2, pipeline.Options{})
	rowtest.Fails(t, err, loaderr.BadTime, "folder 'day='", "value 'soon'")
}

var suffixes = []string{".gz", ".zst", ".deflate", ".csv"}

func pack(t *testing.T, suffix, content string) []byte {
	var packed bytes.Buffer
	var packer io.WriteCloser
	switch suffix {
	case ".gz":
		packer = gzip.NewWriter(&packed)
	case ".deflate":
		packer = zlib.NewWriter(&packed)
	case ".zst":
		packer, _ = zstd.NewWriter(&packed, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstd.MinWindowSize))
	default:
		return []byte(content)
	}
	_, err := io.WriteString(packer, content)
	testkit.Check(t, errors.Join(err, packer.Close()))
	return packed.Bytes()
}

type paced struct{ sources.Source }

func (paced) Pace() sources.Pace { return sources.Pace{Requests: 9, RangeSize: 250} }

func TestManyCompressedFilesKeepTheirOrder(t *testing.T) {
	files := map[string][]byte{}
	var want []string
	for i := range 60 {
		var content strings.Builder
		for range 1 + i*i%7*100 {
			fmt.Fprintln(&content, len(want))
			want = append(want, fmt.Sprint(len(want), "|NULL"))
		}
		suffix := suffixes[i%len(suffixes)]
		files[fmt.Sprintf("%02d%s", i, suffix)] = pack(t, suffix, content.String())
	}
	local := sources.Files(rowtest.Folder(t, files))
	for _, source := range []sources.Source{local, paced{local}} {
		for _, run := range []pipeline.Options{{Workers: 1}, {Workers: 4}, {Workers: 3, EdgeBytes: 200}} {
			rows, err := loadIDs(t, source, 100, run)
			rowtest.Equal(t, rows, err, want...)
		}
	}
}

func TestACompressedFileThatIsCutAnywhereIsAnError(t *testing.T) {
	for _, suffix := range suffixes[:3] {
		whole := pack(t, suffix, strings.Repeat("1234\n56789\n", 200))
		for size := range whole {
			folder := rowtest.Folder(t, map[string][]byte{"a" + suffix: whole, "cut" + suffix: whole[:size], "z" + suffix: whole})
			_, err := loadIDs(t, sources.Files(folder), 64, pipeline.Options{Workers: 3})
			rowtest.Fails(t, err, loaderr.ReadFailed, "cut"+suffix)
		}
	}
}
