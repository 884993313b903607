package parquet_test

import (
	"io"
	"testing"
	"testing/synctest"
	"time"

	arrowparquet "github.com/apache/arrow-go/v18/parquet"

	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table/match"
)

type farSource struct{ memorySource }

func (farSource) Pace() sources.Pace { return sources.Pace{Requests: 32, RangeSize: 1 << 20} }

// Each request takes a second of the fake clock, and decoding takes none.
func TestSeveralRowGroupsOfAFarSourceCostOneDelay(t *testing.T) {
	const groups, edgesPerGroup = 24, 3
	content, want := numbered(t, groups*1500, arrowparquet.WithMaxRowGroupLength(1500), arrowparquet.WithDictionaryDefault(false))
	synctest.Test(t, func(t *testing.T) {
		source := farSource{memorySource{content, func(body io.Reader, _ int64) io.Reader { time.Sleep(time.Second); return body }}}
		start := time.Now()
		rows, err := load(t, source, idAndName, match.Rules{}, pipeline.Options{Workers: 2, EdgeBytes: int64(len(content) / groups / edgesPerGroup)})
		rowtest.Equal(t, rows, err, want...)
		if delays := int(time.Since(start).Seconds()); delays > groups/2 {
			t.Errorf("%d row groups waited for %d delays", groups, delays)
		}
	})
}
