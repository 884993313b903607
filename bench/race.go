package main

import (
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"time"
)

const (
	// A peer runs no further rounds if in the first it took farBehind times as long as the best of its kind.
	farBehind = 1.25
	// leastPatience is how long any peer may take, however quick the others are.
	leastPatience = 3 * time.Second
)

// A race is the contenders of a suite, who take turns.
type race struct {
	name string
	entry
	want       digest
	contenders []*contender
}

// runSuites runs the first round of every suite before the second of any, so that
// a run that is cut short has a figure for each. A suite that fails stops no other.
func (s settings) runSuites(names []string) error {
	saved, err := s.openResults()
	if err != nil {
		return err
	}
	var failures []error
	races := map[string]*race{}
	for round := range max(s.runs, 1) {
		for _, name := range names {
			if time.Now().After(s.deadline) {
				break
			}
			var err error
			if round == 0 {
				races[name], err = s.start(name)
			}
			if r := races[name]; r != nil && s.runs > 0 {
				if err = r.round(round); err == nil {
					err = saved.put(name, r.outcome())
				}
			}
			if err != nil {
				log.Printf("%s failed", name)
				failures, races[name] = append(failures, fmt.Errorf("%s: %w", name, err)), nil
			}
		}
	}
	return errors.Join(append(failures, saved.report(names, s.page))...)
}

// start makes a suite's data and contenders. It runs a study to its end, and returns no race.
func (s settings) start(name string) (_ *race, err error) {
	suite := suites[name]
	e := entry{settings: s, data: s.scaled(suite.data)}
	if e.input, err = s.file(e.data); err != nil {
		return nil, err
	}
	if study := studies[name]; study != nil {
		if s.runs == 0 {
			return nil, nil
		}
		fmt.Printf("\n%s: %s\n", name, suite.about)
		return nil, study(e)
	}
	r := &race{name: name, entry: e}
	if r.want, err = digestOfFile(e.input); err != nil {
		return nil, err
	}
	if r.contenders, err = suite.contenders(e); err != nil {
		return nil, err
	}
	r.contenders = slices.DeleteFunc(r.contenders, func(c *contender) bool { return !s.only.MatchString(c.name) })
	return r, nil
}

func (r *race) round(round int) error {
	for _, c := range r.contenders {
		best := r.best(c.kind)
		if c.missing != "" || c.failure != "" || round > 0 && c.kind.isPeer() && (len(c.walls) == 0 || c.walls[0].Seconds() > farBehind*best.Seconds()) {
			continue
		}
		if c.limit = 0; round == 0 && c.kind.isPeer() && best > 0 {
			c.limit = max(time.Duration(float64(best)*r.patience), leastPatience)
		}
		want := r.want
		if c.want != nil {
			want = *c.want
		} else if r.data.twice && c.kind != lessWork {
			want = want.halved()
		}
		start := time.Now()
		err := c.run(filepath.Join(r.dir, "target"), want, round == 0 && c.dump != nil)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		log.Printf("%s, round %d: %s: %s (%.0f s with its checks)", r.name, round+1, c.name, c.figures().seconds(), time.Since(start).Seconds())
	}
	return nil
}

// best is the lowest time of a kind in the first round, or 0 if none has finished.
func (r *race) best(k kind) (best time.Duration) {
	for _, c := range r.contenders {
		if c.kind == k && len(c.walls) > 0 && (best == 0 || c.walls[0] < best) {
			best = c.walls[0]
		}
	}
	return best
}

func (r *race) outcome() outcome {
	o := outcome{Rows: r.data.rows, Bytes: r.want.bytes}
	for _, c := range r.contenders {
		o.Contenders = append(o.Contenders, c.figures())
	}
	return o
}
