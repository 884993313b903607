package directload_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/partitionswap"
)

func TestATableThatALoadCreatesAppearsWithItsRowsOrNotAtAll(t *testing.T) {
	refused := errors.New("refused")
	for _, verdict := range []error{nil, refused} {
		testkit.Bubble(t, func(t *testing.T) {
			db := open(t, nil)
			testkit.Check(t, db.DropTable(t.Context(), "items"))
			second := make(chan error, 1)
			_, err := db.Load(t.Context(), "items", csv("1,first\n"), &directload.LoadOptions{Create: &items, Check: func(_ context.Context, after *directload.Snapshot) error {
				now := db.Store().Snapshot()
				defer now.Close()
				tables, _ := now.Tables(partitionswap.Database{})
				if _, err := db.Table("items"); !errors.Is(err, loaderr.UnknownTable) || len(tables) > 0 || names(t, after)["first"] != 1 {
					t.Errorf("before the swap others get %v and %d tables, and the load has %v", err, len(tables), names(t, after))
				}
				go func() {
					_, err := db.Load(t.Context(), "items", csv("2,second\n"), &directload.LoadOptions{Create: &items})
					second <- err
				}()
				if synctest.Wait(); len(second) > 0 {
					t.Error("a second creator did not wait")
				}
				return verdict
			}})
			winner, secondWants := "first", error(loaderr.TableExists)
			if verdict != nil {
				winner, secondWants = "second", nil
			}
			if secondErr := <-second; !errors.Is(err, verdict) || !errors.Is(secondErr, secondWants) {
				t.Fatalf("got %v and %v", err, secondErr)
			}
			if got := names(t, db); len(got) != 1 || got[winner] != 1 {
				t.Errorf("the table has %v", got)
			}
		})
	}
}

func TestALoadOfNoRowsStillCreatesItsTable(t *testing.T) {
	db := open(t, nil)
	_, err := db.Load(t.Context(), "empty", csv(""), &directload.LoadOptions{Create: &items})
	testkit.Check(t, err)
	_, err = db.Table("empty")
	testkit.Check(t, err)
}
