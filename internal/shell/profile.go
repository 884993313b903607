package shell

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/directload/directload/pipeline"
)

// Profile draws a table of where the time of a load went, stage by stage.
func Profile(stats pipeline.Stats) string {
	if len(stats.Stages) == 0 {
		return ""
	}
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.3f s", d.Seconds()) }
	var rows [][]string
	for _, stage := range stats.Stages {
		note := ""
		if stage.Name == stats.Bottleneck() {
			note = "bottleneck"
		}
		rows = append(rows, []string{
			stage.Name, fmt.Sprint(stage.Workers), humanize.Comma(stage.RowsIn), humanize.Comma(stage.RowsOut),
			humanize.IBytes(uint64(stage.BytesOut)), seconds(stage.Busy), seconds(stage.Blocked), note,
		})
	}
	names := []string{"stage", "workers", "rows in", "rows out", "bytes out", "busy", "blocked", ""}
	return drawBox(names, rows, func(column int) bool { return column > 0 })
}
