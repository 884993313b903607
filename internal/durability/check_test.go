package durability

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/internal/testkit"
)

type record struct{ key, value []byte }

// stored holds a directory's records by the first byte of their keys, for a test to change behind valid checksums.
type stored map[byte][]record

func (s stored) editCatalog(pattern, replacement string) {
	for i, r := range s[1] {
		s[1][i].value = regexp.MustCompile(pattern).ReplaceAll(r.value, []byte(replacement))
	}
}

func (s stored) swapValues(space byte, i, j int) {
	s[space][i].value, s[space][j].value = s[space][j].value, s[space][i].value
}

func TestCheckFindsWhatChecksumsCannot(t *testing.T) {
	for want, forge := range map[string]func(stored){
		"(partition 'p0') is damaged: row 1 of run 0 belongs in another partition": func(s stored) { s.editCatalog(`\b1000\b`, `1`) },
		"(partition 'p1') is damaged: it has 4 rows, and the catalog counts 5":     func(s stored) { s.editCatalog(`\],"rows":4}`, `],"rows":5}`) },
		"(partition 'p1') is damaged: run 1 has 2 rows, and the catalog counts 3":  func(s stored) { s.editCatalog(`"id":1,"rows":2`, `"id":1,"rows":3`) },
		"(partition 'p1') is damaged: run 1 has 0 rows":                            func(s stored) { s[3] = s[3][:1] },
		"(partition 'p1') is damaged: stored rows are damaged":                     func(s stored) { s[4] = s[4][:1] },
		"(partition 'p1') is damaged: row 1 of run 4 is stored under another key":  func(s stored) { s.swapValues(2, 0, 1) },
		"(partition 'p0') is damaged: row 2 of run 0 is out of order": func(s stored) {
			s[3][0].value[len(s[3][0].value)-1] = 0b01 // The ids are 1 and 2, a bit each.
		},
		"(partition 'p0') is damaged: row 2 of run 0 is stored under another key": func(s stored) {
			s[3][0].key, s[4][0].key = append(s[3][0].key, 1), append(s[4][0].key, 1)
		},
		"(partition 'p1') is damaged: column 'kind' is NOT NULL": func(s stored) { s.editCatalog(`"name":"kind"`, `"name":"kind","notNull":true`) },
		"The catalog is damaged": func(s stored) {
			s[1] = append(s[1], record{[]byte("\x01l\x00\x00\x00\x00\x00\x00\x00\x01x"), []byte("{")})
		},
	} {
		t.Run(want, func(t *testing.T) {
			c := forged(t, `INSERT OVERWRITE t VALUES (1, 1, 'a'), (2, 2, 'b'), (1001, 1, 'c'), (1002, 2, 'd');
INSERT INTO t VALUES (1003, NULL, 'e'), (1004, 4, 'f')`, forge)
			defer c.close(t)
			report, err := c.Check(t.Context())
			wantDamage(t, err, "Directory 'data' is damaged")
			wantDamage(t, errors.Join(report.Problems...), want)
		})
	}
}

func TestCheckComparesIndexesWithRows(t *testing.T) {
	const script = "CREATE INDEX by_kind ON t (kind);\nINSERT INTO t VALUES (1, 85, 'a')"
	c := forged(t, script, func(s stored) {
		s[2][0].value = bytes.Replace(s[2][0].value, []byte{85, 0, 0, 0}, []byte{86, 0, 0, 0}, 1)
	})
	defer c.close(t)
	_, err := c.Check(t.Context())
	wantDamage(t, err, "(partition 'p0') (index 'by_kind') is damaged: the index does not agree")
}

// forged runs a script on the table t, changes the records, and opens the directory again.
func forged(t *testing.T, script string, forge func(stored)) *client {
	mem := clone(smooth(t).disks[1])
	c := open(t, mem)
	c.must(t, script)
	c.wantState(t)
	c.close(t)

	testkit.Check(t, mem.Remove(dir+"/SEAL"))
	db, err := pebble.Open(dir+"/store", &pebble.Options{FS: mem, Logger: silent{}})
	testkit.Check(t, err)
	iter, err := db.NewIter(nil)
	testkit.Check(t, err)
	records, batch := stored{}, db.NewBatch()
	for iter.First(); iter.Valid(); iter.Next() {
		records[iter.Key()[0]] = append(records[iter.Key()[0]], record{slices.Clone(iter.Key()), bytes.Clone(iter.Value())})
		testkit.Check(t, batch.Delete(iter.Key(), nil))
	}
	forge(records)
	for _, space := range records {
		for _, r := range space {
			testkit.Check(t, batch.Set(r.key, r.value, nil))
		}
	}
	testkit.Check(t, errors.Join(iter.Close(), batch.Commit(pebble.Sync), db.Close()))
	return open(t, mem)
}
