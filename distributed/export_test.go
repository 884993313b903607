package distributed

// WithFanIn returns a cluster that merges at most so many runs at once.
func (c Cluster) WithFanIn(runs int) Cluster {
	c.fanIn = runs
	return c
}
