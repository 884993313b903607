package durability

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/directload/directload/internal/testkit"
)

func TestNoIDIsGivenTwice(t *testing.T) {
	for name, draw := range map[string]string{
		"rolled back": "BEGIN;\nINSERT INTO n (v) SELECT id FROM t;\nSELECT MAX(id) FROM n;\nROLLBACK",
		"loaded":      "INSERT INTO n (v) SELECT id FROM t;\nSELECT MAX(id) FROM n",
		"given":       "INSERT INTO n VALUES (NULL, 1);\nINSERT INTO n SELECT MAX(id) + 5000, 1 FROM n;\nSELECT MAX(id) FROM n",
		"sequence":    "SELECT s.NEXTVAL",
	} {
		t.Run(name, func(t *testing.T) {
			number := func(rows string) int {
				n, err := strconv.Atoi(strings.TrimSpace(rows))
				testkit.Check(t, err)
				return n
			}
			next := map[bool]string{true: draw, false: "INSERT INTO n (v) VALUES (0);\nSELECT LAST_INSERT_ID()"}[name == "sequence"]
			d := newDisk(clone(smooth(t).disks[before("load that spills")]))
			c := open(t, d)
			c.must(t, "CREATE TABLE n (id BIGINT AUTO_INCREMENT PRIMARY KEY, v INT);\nCREATE SEQUENCE s")
			wantAbove := func(mem *vfs.MemFS, seen int) {
				after := open(t, mem)
				defer after.close(t)
				if got := number(after.must(t, next)); got <= seen {
					t.Fatalf("got id %d, after %d had been given", got, seen)
				}
			}
			seen := 0
			for round := range 6 {
				// In every other round a write of the log fails, and the store reopens itself.
				f := fault{errno: syscall.EIO, hits: func(op errorfs.Op) bool { return round%2 == 1 && strings.HasSuffix(op.Path, ".log") }}
				f.during(d, round/2, func() {
					if rows, err := c.query(draw); err == nil && number(rows) <= seen {
						t.Errorf("got id %s, after %d had been given", rows, seen)
					} else if err == nil {
						seen = number(rows)
					}
				})
				wantAbove(crash(d.mem, 0), seen)
			}
			// Closing gives back the ids that were reserved.
			for _, o := range outages(t, d, []int{0, 100}, func() { c.close(t) }) {
				wantAbove(o.mem, seen)
			}
		})
	}
}
