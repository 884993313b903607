package spill

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func TestKeptPagesGiveWayToClaimsAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 1 << 20
		a := NewArea(16*size, vfs.NewMem(), "")
		a.KeepPages(time.Second)
		var pages [3][]byte
		for i := range pages {
			pages[i], _ = a.allocate(size)
		}
		for _, page := range pages {
			a.free(page)
		}
		again, _ := a.allocate(size)
		if a.free(again); &again[0] != &pages[0][0] {
			t.Error("the page was not used again")
		}
		var held int64
		if a.claim(&held, 14*size, 1); a.idle.size != 2*size {
			t.Errorf("%d bytes are kept beside a claim of %d", a.idle.size, held)
		}
		time.Sleep(2 * time.Second)
		if a.Usage(); a.idle.size != 0 {
			t.Errorf("%d bytes are still kept", a.idle.size)
		}
	})
}
