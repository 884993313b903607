package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"
)

// chart draws three bars for each load: directload, and the fastest peer of each kind.
func (r *results) chart() []byte {
	const width, left, right, top, bar, gap = 860, 250, 250, 44, 14, 14
	series := []struct {
		legend, colour string
		of             func(outcome) *figures
	}{
		{"directload", "#d55e00", outcome.ours},
		{"fastest peer that does less", "#a9b4c0", func(o outcome) *figures { return o.fastest(lessWork) }},
		{"fastest peer with the same end state", "#35506e", func(o outcome) *figures { return o.fastest(sameEnd) }},
	}
	loads := slices.DeleteFunc(r.measured(tableNames()), func(w workload) bool { return r.Outcomes[w.name].fastest(floor) == nil })
	var longest float64
	for _, w := range loads {
		for _, s := range series {
			if f := s.of(r.Outcomes[w.name]); f != nil {
				longest = max(longest, median(f.Walls).Seconds())
			}
		}
	}
	var svg bytes.Buffer
	box := func(x, y int, width float64, colour string) {
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="%d" fill="%s"/>`+"\n", x, y, width, bar-2, colour)
	}
	label := func(x, y int, anchor, text string) {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="%s">%s</text>`+"\n", x, y+bar-4, anchor, html.EscapeString(text))
	}
	group := len(series)*bar + gap
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12" fill="#1f2328">`+"\n",
		width, top+len(loads)*group)
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	label(left-10, bar, "end", "Seconds to load; shorter is better")
	x := left
	for _, s := range series {
		box(x, bar, bar-2, s.colour)
		label(x+bar+2, bar, "start", s.legend)
		x += 3*bar + 6*len(s.legend)
	}
	for i, w := range loads {
		label(left-10, top+i*group+bar, "end", w.about)
		for j, s := range series {
			if f := s.of(r.Outcomes[w.name]); f != nil {
				y, length, text := top+i*group+j*bar, (width-left-right)*median(f.Walls).Seconds()/longest, f.seconds()
				if f.Kind.isPeer() {
					text += " " + f.Name
				}
				box(left, y, length, s.colour)
				label(left+int(length)+6, y, "start", text)
			}
		}
	}
	return append(svg.Bytes(), "</svg>\n"...)
}
