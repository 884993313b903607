package progress

import (
	"testing"
	"time"

	"github.com/directload/directload"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages"
)

func TestEachPhaseHasItsOwnRateAndTimeLeft(t *testing.T) {
	var m meter
	for _, step := range []struct {
		state                        directload.JobState
		seconds, size, read, in, out int64
		want                         reading
	}{
		{directload.Loading, 0, 100, 0, 0, 0, reading{"reading", "0 rows", 0}},
		{directload.Loading, 2, 0, 25, 4000, 0, reading{"reading", "4,000 rows  2,000/s", 0}},
		{directload.Loading, 2, 100, 25, 4000, 0, reading{"reading", " 25%  4,000 rows  2,000/s  6s left", 0.25}},
		{directload.Merging, 8, 100, 100, 16000, 0, reading{"writing", "0 rows", 0}},
		{directload.Merging, 9, 100, 100, 16000, 8000, reading{"writing", " 50%  8,000 rows  8,000/s  1s left", 0.5}},
		{directload.Merged, 10, 100, 100, 16000, 16000, reading{"swapping", "", 1}},
	} {
		stats := pipeline.Stats{InputBytes: step.size, Elapsed: time.Duration(step.seconds) * time.Second,
			Stages: []pipeline.StageStats{{BytesOut: step.read}, {Name: stages.SortName, RowsIn: step.in, RowsOut: step.out}}}
		if got := m.read(directload.Job{State: step.state, Stats: stats}); got != step.want {
			t.Errorf("got %+v, want %+v", got, step.want)
		}
	}
}
