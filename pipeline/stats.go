package pipeline

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/directload/directload/internal/telemetry"
)

// Stats describe a run, while it goes on or after it has ended.
type Stats struct {
	Counts
	// InputBytes is the size of all files, or 0 if it is not known.
	InputBytes int64
	Elapsed    time.Duration
	// Stages starts with the source.
	Stages []StageStats
}

// StageStats describe one stage.
type StageStats struct {
	Name    string
	Workers int
	// RowsIn and BytesIn were received; RowsOut and BytesOut were emitted.
	RowsIn, RowsOut, BytesIn, BytesOut int64
	// Busy is the time in the stage's own code, and Blocked the time that it
	// waited for the next stage or for its turn. Both add up over its workers.
	Busy, Blocked time.Duration
	// InputEnded is set once the stage has received all its input, and Done once it has finished.
	InputEnded, Done bool
}

// Bottleneck names the stage whose workers were busy the longest.
func (s Stats) Bottleneck() string {
	if len(s.Stages) == 0 {
		return ""
	}
	return slices.MaxFunc(s.Stages, func(a, b StageStats) int {
		return cmp.Compare(a.Busy/time.Duration(a.Workers), b.Busy/time.Duration(b.Workers))
	}).Name
}

// A meter keeps an actor's figures, for Stats, its span and the metrics alike.
type meter struct {
	mu     sync.Mutex
	stats  StageStats
	counts Counts
	// renumbered counts the emitted rows that have no ordinal yet.
	renumbered int64

	rows, bytes metric.Int64Counter
	stage       metric.AddOption
}

func newMeter(name string, workers int) *meter {
	return &meter{
		stats: StageStats{Name: name, Workers: workers},
		rows:  telemetry.Counter("directload.stage.rows", "{row}", "Rows that a stage has received"),
		bytes: telemetry.Counter("directload.stage.bytes", "By", "Bytes that a stage has received"),
		stage: metric.WithAttributes(attribute.String("directload.stage", name)),
	}
}

func (m *meter) update(change func(s *StageStats)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.stats)
}

func (m *meter) received(ctx context.Context, in message) {
	var rows int64
	if in.batch != nil {
		rows = int64(in.batch.Len())
	}
	m.update(func(s *StageStats) { s.RowsIn, s.BytesIn = s.RowsIn+rows, s.BytesIn+in.size })
	m.rows.Add(ctx, rows, m.stage)
	m.bytes.Add(ctx, in.size, m.stage)
}

func (m *meter) emitted(b *Batch, size int64) {
	m.update(func(s *StageStats) {
		if s.BytesOut += size; b != nil {
			if s.RowsOut += int64(b.Len()); b.marks.Ordinals == nil {
				m.renumbered += int64(b.Len())
			}
		}
	})
}

func (m *meter) spent(busy, blocked time.Duration) {
	m.update(func(s *StageStats) { s.Busy, s.Blocked = s.Busy+busy, s.Blocked+blocked })
}

func (m *meter) count(c Counts) { m.update(func(*StageStats) { m.counts.Add(c) }) }

// missing is the number of rows that came in or were read, and have neither left nor been counted.
func (m *meter) missing() (rows int64) {
	m.update(func(s *StageStats) {
		rows = s.RowsIn + m.counts.Read - (s.RowsOut - m.renumbered) - m.counts.accounted()
	})
	return rows
}

func (m *meter) attributes() (attributes []attribute.KeyValue) {
	m.update(func(s *StageStats) {
		attributes = []attribute.KeyValue{
			attribute.Int("directload.workers", s.Workers),
			attribute.Int64("directload.rows.in", s.RowsIn), attribute.Int64("directload.rows.out", s.RowsOut),
			attribute.Int64("directload.bytes.in", s.BytesIn), attribute.Int64("directload.bytes.out", s.BytesOut),
			attribute.Float64("directload.busy.seconds", s.Busy.Seconds()),
			attribute.Float64("directload.blocked.seconds", s.Blocked.Seconds()),
		}
	})
	return attributes
}
