package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

func init() {
	for _, d := range []dataset{lineitem, events} {
		addStudy("spread-"+d.name, d.name+" over three workers against a local load, with duplicates and kills", d, onCluster(spreadDrills))
		addStudy("spread-cpu-"+d.name, "the CPU time of "+d.name+" over three workers", d, onCluster(spreadCPU))
	}
	addStudy("spread-splits", "Temporal's histories for a load of 100,000 splits", shortLineitem, onCluster(spreadSplits))
}

// spreadCPU counts whole processes: each round starts its workers, and stops them.
func spreadCPU(c *cluster) error {
	want, err := digestOfFile(c.input)
	if err != nil {
		return err
	}
	seconds := map[string][]float64{}
	note := func(name string, value float64) { seconds[name] = append(seconds[name], value) }
	ended := map[string]counts{}
	measure := func(kind string, check bool, flags ...string) (own float64, _ error) {
		dir, err := c.newStore(kind)
		if err != nil {
			return 0, err
		}
		load, s3Before, temporalBefore := c.load(dir, c.bucket, []string{"all"}, flags...), serverCPU("DIRECTLOAD_S3_PID"), serverCPU("DIRECTLOAD_TEMPORAL_PID")
		if ended[kind], err = countsOf(load); err != nil {
			return 0, err
		}
		c.stopWorkers()
		note(kind+", S3 server", (serverCPU("DIRECTLOAD_S3_PID") - s3Before).Seconds())
		note(kind+", Temporal server", (serverCPU("DIRECTLOAD_TEMPORAL_PID") - temporalBefore).Seconds())
		if check {
			err = checkRows(c.child("dump")(dir), want)
		}
		return cpuOf(load).Seconds(), err
	}
	for round := range c.runs {
		local, err := measure("local", false)
		if err != nil {
			return err
		}
		c.workerCPU = 0
		if err := c.startWorkers(); err != nil {
			return err
		}
		owner, err := measure("spread", round == 0, c.spreadFlags(c.bucket)...)
		if err != nil {
			return err
		}
		if ended["spread"] != ended["local"] {
			return fmt.Errorf("the counts differ: %+v", ended)
		}
		total := owner + c.workerCPU.Seconds()
		note("local", local)
		note("spread, owner", owner)
		note("spread, workers", c.workerCPU.Seconds())
		note("owner and workers, times the local load", total/local)
		note("the owner's share, percent", 100*owner/total)
	}
	fmt.Printf("CPU seconds for %d rows from a bucket. The spread load has the rows of the input, and the counts of the local one.\n", c.data.rows)
	for _, name := range []string{
		"local", "local, S3 server", "spread, owner", "spread, workers", "spread, S3 server", "spread, Temporal server",
		"owner and workers, times the local load", "the owner's share, percent",
	} {
		if all := seconds[name]; len(all) > 0 {
			fmt.Printf("  %-40s %6.2f  (%.2f-%.2f)\n", name, median(all), slices.Min(all), slices.Max(all))
		}
	}
	return c.wantNothingStaged()
}

// spreadSplits makes the splits tiny, since Temporal carries the same for a split of any size.
func spreadSplits(c *cluster) error {
	const mostEvents, mostBytes = 51_200, 50 << 20
	splits, start := max(int64(100_000*c.scale), 1), time.Now()
	info, err := os.Stat(c.input)
	if err != nil {
		return err
	}
	want, err := digestOfFile(c.input)
	if err != nil {
		return err
	}
	dir, err := c.newStore("spread")
	if err != nil {
		return err
	}
	if err := c.startWorkers(); err != nil {
		return err
	}
	if _, err := countsOf(c.load(dir, c.bucket, []string{"all"}, c.spreadFlags(c.bucket, "--split-size", fmt.Sprint(info.Size()/splits))...)); err != nil {
		return err
	}
	if err := checkRows(c.child("dump")(dir), want); err != nil {
		return err
	}
	all, err := c.histories(start)
	if err != nil {
		return err
	}
	var most history
	for _, h := range all {
		most.Events, most.Bytes = max(most.Events, h.Events), max(most.Bytes, h.Bytes)
	}
	fmt.Printf("%d splits took %d runs of the workflow. The longest history has %d events of the %d allowed, and %.1f of %d MiB.\n",
		splits, len(all), most.Events, mostEvents, float64(most.Bytes)/(1<<20), mostBytes>>20)
	if most.Events == 0 || most.Events > mostEvents || most.Bytes > mostBytes {
		return errors.New("the histories are missing, or too long")
	}
	return c.wantNothingStaged()
}
