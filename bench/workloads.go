package main

import "cmp"

func init() {
	plain := func(e entry) ([]*contender, error) { return []*contender{e.sql("directload", e.plainScript())}, nil }
	addSuite("ordered", "lineitem in the order of its key", ordered, plain)
	addSuite("pairs", "two integer columns", pairs, plain)
	addSuite("sparse", "200 sparse columns", sparse, plain)
	addSuite("prefix", "keys that share a 40-byte prefix", prefix, plain)
	addSuite("duplicates", "lineitem with each row twice", duplicates, plain)
	for name, suffix := range map[string]string{"gzip16": ".gz", "zstd16": ".zst"} {
		addSuite(name, "lineitem as 16 compressed files", lineitem, func(e entry) (_ []*contender, err error) {
			e.input, err = e.sixteenFiles(suffix)
			contenders, other := plain(e)
			return contenders, cmp.Or(err, other)
		})
	}
}
