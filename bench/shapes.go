package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// ordered has the lines of lineitem, in the order of their keys.
var ordered = func() dataset {
	d := lineitem
	d.name, d.inOrder = "ordered", true
	return d
}()

// duplicates has half as many rows of lineitem, each of them twice.
var duplicates = func() dataset {
	d := lineitem
	d.name, d.twice = "duplicates", true
	d.partitioning = func(rows int) string { return orderRanges(rows/2, 8, "") }
	return d
}()

// thousand is so few rows of lineitem that starting and stopping take most of the time.
var thousand = func() dataset {
	d := lineitem
	d.name, d.rows, d.unscaled = "thousand", 1000, true
	return d
}()

// barred is a table with no partitions, from a file in lineitem's format.
func barred(name string, rows int, columns, key string, line func(dst []byte, r *rand.Rand, i int) []byte) dataset {
	d := lineitem
	d.name, d.rows, d.columns, d.key, d.line = name, rows, columns, key, line
	d.partitioning = func(int) string { return "" }
	return d
}

// pairs has the narrowest rows, so that what each row costs counts the most.
var pairs = barred("pairs", 50_000_000, "id BIGINT NOT NULL, amount INT NOT NULL", "id", func(dst []byte, r *rand.Rand, i int) []byte {
	dst = append(strconv.AppendInt(dst, int64(i*16+r.IntN(16)), 10), '|')
	return append(strconv.AppendInt(dst, int64(r.IntN(1_000_000)), 10), '\n')
})

// sharedPrefix starts every key of the dataset prefix.
const sharedPrefix = "acme/production/eu-west-1/orders/object/"

var prefix = barred("prefix", 5_000_000, "path VARCHAR(64) NOT NULL, size BIGINT NOT NULL, class VARCHAR(10) NOT NULL", "path",
	func(dst []byte, r *rand.Rand, i int) []byte {
		return fmt.Appendf(dst, "%s%08x%08x|%d|%s\n", sharedPrefix, r.Uint32(), i, r.IntN(1<<30), pick(r, "standard", "cold", "archive"))
	})

const sparseColumns = 200

// sparseKinds are the types of sparse's columns, which take turns.
var sparseKinds = []struct {
	sql   string
	value func(dst []byte, r *rand.Rand) []byte
}{
	{"INT", func(dst []byte, r *rand.Rand) []byte { return strconv.AppendInt(dst, int64(r.IntN(100_000)), 10) }},
	{"DECIMAL(12,2)", func(dst []byte, r *rand.Rand) []byte { return fmt.Appendf(dst, "%d.%02d", r.IntN(10_000), r.IntN(100)) }},
	{"DATE", func(dst []byte, r *rand.Rand) []byte {
		return time.Date(2020, 1, 1+r.IntN(2000), 0, 0, 0, 0, time.UTC).AppendFormat(dst, time.DateOnly)
	}},
	{"VARCHAR(20)", func(dst []byte, r *rand.Rand) []byte { return append(dst, pick(r, words...)...) }},
}

// sparse has a key and 200 columns, in which 19 fields of 20 are empty.
var sparse = func() dataset {
	columns := []string{"id BIGINT NOT NULL"}
	for c := range sparseColumns {
		columns = append(columns, fmt.Sprintf("c%d %s", c, sparseKinds[c%len(sparseKinds)].sql))
	}
	return barred("sparse", 1_000_000, strings.Join(columns, ", "), "id", func(dst []byte, r *rand.Rand, i int) []byte {
		dst = strconv.AppendInt(dst, int64(i), 10)
		for c := range sparseColumns {
			if dst = append(dst, '|'); r.IntN(20) == 0 {
				dst = sparseKinds[c%len(sparseKinds)].value(dst, r)
			}
		}
		return append(dst, '\n')
	})
}()
