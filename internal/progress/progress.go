// Package progress draws a bar for the load that is running.
package progress

import (
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/directload/directload"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/stages"
)

const (
	// A load that is over within grace shows no bar.
	grace    = 300 * time.Millisecond
	interval = 150 * time.Millisecond
	// steps is the bar's full length.
	steps = 1000
	// width leaves room on a line of 80 for the ^C that a terminal echoes.
	width = 20
)

// Watch draws the progress of any running load on a terminal, until stop is
// called. By the time that returns, the bar is gone.
func Watch(terminal io.Writer, jobs func() []directload.Job) (stop func()) {
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		var b *bar
		for pause := grace; ; pause = interval {
			select {
			case <-stopped:
				b.remove()
				return
			case <-time.After(pause):
			}
			all := jobs()
			if i := slices.IndexFunc(all, func(j directload.Job) bool { return j.Ended.IsZero() }); i >= 0 {
				if b == nil {
					b = newBar(terminal)
				}
				b.show(all[i])
			}
		}
	}()
	return func() { close(stopped); <-done }
}

type bar struct {
	container *mpb.Progress
	bar       *mpb.Bar
	meter     meter
	latest    atomic.Pointer[reading]
}

func newBar(terminal io.Writer) *bar {
	b := &bar{container: mpb.New(mpb.WithOutput(terminal), mpb.WithAutoRefresh(), mpb.WithRefreshRate(interval))}
	b.latest.Store(&reading{})
	// With no total at first the bar never completes by itself, so a second phase can start it again.
	b.bar = b.container.AddBar(0, mpb.BarWidth(width),
		mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return b.latest.Load().phase }, decor.WC{W: 8, C: decor.DindentRight})),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return b.latest.Load().figures })))
	b.bar.SetTotal(steps, false)
	return b
}

func (b *bar) show(j directload.Job) {
	r := b.meter.read(j)
	b.latest.Store(&r)
	b.bar.SetCurrent(int64(r.share * steps))
}

func (b *bar) remove() {
	if b != nil {
		b.bar.Abort(true)
		b.container.Wait()
	}
}

// A reading is what the bar shows. share is 0 if the size of the phase is not known.
type reading struct {
	phase, figures string
	share          float64
}

// A meter times the phases of a load.
type meter struct {
	state directload.JobState
	// since is how long the load had run when its phase was first seen, and before the rows that the phase had done by then.
	since  time.Duration
	before int64
}

func (m *meter) read(j directload.Job) reading {
	r, rows := reading{phase: "waiting"}, int64(0)
	switch stats := j.Stats; {
	case len(stats.Stages) == 0:
		return r
	case j.State == directload.Loading:
		if r.phase, rows = "reading", sorted(stats).RowsIn; stats.InputBytes > 0 {
			r.share = float64(stats.Stages[0].BytesOut) / float64(stats.InputBytes)
		}
	case j.State == directload.Merging:
		r.phase, rows = "writing", sorted(stats).RowsOut
		r.share = float64(rows) / float64(max(sorted(stats).RowsIn, 1))
	default:
		return reading{phase: "swapping", share: 1}
	}
	if j.State == directload.Loading {
		*m = meter{state: j.State}
	} else if j.State != m.state {
		*m = meter{j.State, j.Stats.Elapsed, rows}
	}
	r.share, r.figures = min(r.share, 1), humanize.Comma(rows)+" rows"
	if r.share > 0 {
		r.figures = fmt.Sprintf("%3.0f%%  %s", 100*r.share, r.figures)
	}
	rate := float64(rows-m.before) / (j.Stats.Elapsed - m.since).Seconds()
	if rows == m.before || j.Stats.Elapsed <= m.since {
		return r
	}
	if r.figures += "  " + humanize.Comma(int64(rate)) + "/s"; r.share > 0 {
		left := time.Duration(float64(rows) * (1/r.share - 1) / rate * float64(time.Second))
		r.figures += "  " + left.Round(time.Second).String() + " left"
	}
	return r
}

func sorted(stats pipeline.Stats) (sort pipeline.StageStats) {
	for _, s := range stats.Stages {
		if s.Name == stages.SortName {
			sort = s
		}
	}
	return sort
}
