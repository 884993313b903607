package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// The results replace what lies between these two lines of a page.
const (
	startMark = "<!-- Written by go run ./bench -page, from here. -->\n"
	endMark   = "<!-- To here. -->\n"
	chartFile = "benchmarks.svg"
)

var english = message.NewPrinter(language.English)

func seconds(d time.Duration) string {
	if d < time.Second/4 {
		return fmt.Sprintf("%.3f", d.Seconds())
	}
	return fmt.Sprintf("%.2f", d.Seconds())
}

func timesAsLong(f, than figures) float64 {
	return median(f.Walls).Seconds() / median(than.Walls).Seconds()
}

// A markdown is a page that is being written.
type markdown struct{ strings.Builder }

func (m *markdown) printf(format string, args ...any) {
	m.WriteString(english.Sprintf(format, args...))
}

func (m *markdown) row(cells ...string) { m.printf("| %s |\n", strings.Join(cells, " | ")) }

// head starts a table. A title that begins with ">" is that of a column of numbers.
func (m *markdown) head(titles ...string) {
	rule := "|"
	for i, title := range titles {
		if title, isNumber := strings.CutPrefix(title, ">"); isNumber {
			titles[i], rule = title, rule+"--:|"
		} else {
			rule += "---|"
		}
	}
	m.printf("\n")
	m.row(titles...)
	m.printf("%s\n", rule)
}

// report prints the results of some suites, and writes those of the whole table to a page, if one is named.
func (r *results) report(names []string, page string) error {
	var m markdown
	r.summary(&m, names)
	r.details(&m, names)
	fmt.Print(m.String())
	if page == "" {
		return nil
	}
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(text), startMark)
	_, after, found := strings.Cut(rest, endMark)
	if !found {
		return fmt.Errorf("%s lacks the lines %q and %q", page, startMark, endMark)
	}
	m.Reset()
	m.printf("\n![Seconds that directload and the fastest peers take to load each input](%s)\n", chartFile)
	r.summary(&m, tableNames())
	m.printf("\n<details><summary>Every contender: spread, CPU time, memory and size on disk</summary>\n")
	r.details(&m, tableNames())
	m.printf("\n</details>\n\n")
	return cmp.Or(os.WriteFile(filepath.Join(filepath.Dir(page), chartFile), r.chart(), 0o644),
		os.WriteFile(page, []byte(before+startMark+m.String()+endMark+after), 0o644))
}

// measured returns the named workloads of the table that have a time for directload.
func (r *results) measured(names []string) []workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool {
		return !slices.Contains(names, w.name) || r.Outcomes[w.name].ours() == nil
	})
}

func (r *results) summary(m *markdown, names []string) {
	m.printf("\n%s\n", r.Setting)
	measured := r.measured(names)
	if len(measured) == 0 {
		return
	}
	m.head("Workload", ">directload, s", "Against", "Which is", ">Seconds", ">Speed-up", ">Target", "Met")
	for _, w := range measured {
		o := r.Outcomes[w.name]
		title, ours := w.about, o.ours().seconds()
		for _, g := range w.goals {
			m.row(append([]string{title, ours, g.against}, g.judge(o)...)...)
			title, ours = "", ""
		}
	}
	m.printf("\nSeconds through each way in. The target for the slowest is %g times the fastest.\n", evenWays)
	m.head("Workload", ">"+bySQL, ">"+byCommand, ">"+byAPI, ">"+byServer, ">Slowest to fastest", ">The floor")
	for _, w := range measured {
		o := r.Outcomes[w.name]
		ways := o.finished(wayIn)
		if len(ways) < 2 {
			continue
		}
		cells := []string{w.about}
		for _, way := range []string{bySQL, byCommand, byAPI, byServer} {
			if cells = append(cells, ""); slices.ContainsFunc(ways, named(way)) {
				cells[len(cells)-1] = ways[slices.IndexFunc(ways, named(way))].seconds()
			}
		}
		ratio := timesAsLong(slices.MaxFunc(ways, byMedian), *o.fastest(wayIn))
		cells = append(cells, fmt.Sprintf(map[bool]string{true: "**%.2f**", false: "%.2f"}[ratio > evenWays], ratio))
		m.row(append(cells, cmp.Or(o.fastest(floor), &figures{}).seconds())...)
	}
}

func named(way string) func(figures) bool {
	return func(f figures) bool { return f.Name == wayName(way) }
}

// judge returns the cells that compare directload with the fastest of the goal's kinds.
func (g goal) judge(o outcome) []string {
	other, ours, target := o.fastest(g.kinds...), *o.ours(), fmt.Sprintf("%.2g", g.speedUp)
	if g.orWithin > 0 {
		target += fmt.Sprintf(", or %g s", g.orWithin.Seconds())
	}
	if other == nil {
		return []string{"none finished", "", "", target, ""}
	}
	speedUp, met := timesAsLong(*other, ours), "**no**"
	if speedUp >= g.speedUp || median(ours.Walls) < g.orWithin {
		met = "yes"
	}
	return []string{other.Name, other.seconds(), fmt.Sprintf("%.2f", speedUp), target, met}
}

func (r *results) details(m *markdown, names []string) {
	for _, name := range names {
		o, ok := r.Outcomes[name]
		if !ok {
			continue
		}
		m.printf("\n`%s`: %s. The table has %d rows, which are %d MB of text.\n", name, suites[name].about, o.Rows, o.Bytes/1e6)
		m.head("Contender", ">Seconds", ">Range", ">Runs", ">Times as long", ">CPU s", ">Peak MiB", ">Disk MB")
		for _, f := range o.Contenders {
			if len(f.Walls) == 0 {
				m.row(f.Name, f.Absence, "", "", "", "", "", "")
				continue
			}
			first := o.Contenders[slices.IndexFunc(o.Contenders, func(f figures) bool { return len(f.Walls) > 0 })]
			m.row(f.Name, f.seconds(), seconds(slices.Min(f.Walls))+"–"+seconds(slices.Max(f.Walls)), fmt.Sprint(len(f.Walls)),
				fmt.Sprintf("%.2f", timesAsLong(f, first)), seconds(median(f.CPUs)), english.Sprint(f.Peak>>20), english.Sprint(f.Size/1e6))
		}
	}
}
