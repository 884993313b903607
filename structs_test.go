package directload_test

import (
	"database/sql"
	"errors"
	"math/big"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/directload/directload"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

type (
	day    time.Time
	moment struct{ time.Time }
	buyer  struct {
		Name string `directload:"buyer"`
	}
	seller struct {
		Name string `directload:"seller"`
		ID   int8
	}
)

type shapes struct {
	buyer
	seller
	ID      int
	Note    sql.NullString
	Count   sql.Null[int16]
	Paid    *sql.NullTime
	Day     day
	At      moment
	Digest  [4]byte
	Address netip.Addr
	Host    net.IP
	Total   *big.Int
}

func TestStructsOfEveryShapeComeBack(t *testing.T) {
	db := open(t, nil)
	def := table.Definition{Name: "shapes", Key: []string{"id"}}
	for name, typ := range map[string]value.Type{
		"id": value.Int64, "buyer": value.String, "seller": value.String, "note": value.String, "count": value.Int64, "paid": value.Datetime,
		"day": value.Date, "at": value.Timestamp, "digest": value.Bytes, "address": value.String, "host": value.String, "total": value.Decimal(40, 0),
	} {
		def.Columns = append(def.Columns, table.Column{Name: name, Type: typ})
	}
	testkit.Check(t, db.CreateTable(def))
	at := time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
	want := []*shapes{{
		buyer{"Ann"}, seller{Name: "Bo"}, 1000, sql.NullString{Valid: true}, sql.Null[int16]{V: -3, Valid: true}, &sql.NullTime{Time: at, Valid: true},
		day(at), moment{at}, [4]byte{0, 255, 1, 2}, netip.MustParseAddr("2001:db8::1"), net.ParseIP("192.0.2.1"), new(big.Int).Lsh(big.NewInt(1), 100),
	}, {ID: 2000}}
	_, err := db.Load(t.Context(), "shapes", directload.Structs(slices.Values(want)), nil)
	testkit.Check(t, err)
	for _, row := range want {
		if got, _, err := directload.Row[*shapes](t.Context(), db, "shapes", directload.Key(row.ID)); !reflect.DeepEqual(got, row) {
			t.Errorf("got  %+v, %v\nwant %+v", got, err, row)
		}
	}

	_, _, err = directload.Row[struct{ Digest [5]byte }](t.Context(), db, "shapes", directload.Key(1000))
	wantError(t, err, "it has 4 bytes, not 5")
	_, _, err = directload.Row[struct{ Buyer netip.Addr }](t.Context(), db, "shapes", directload.Key(1000))
	wantError(t, err, "cannot hold 'Ann' of column 'buyer'")
	_, _, err = directload.Row[struct{ Count *time.Duration }](t.Context(), db, "shapes", directload.Key(1000))
	wantError(t, err, "have no unit")
}

func loadOne[T any](t *testing.T, db *directload.DB, row T) error {
	_, err := db.Load(t.Context(), "items", directload.Structs(slices.Values([]T{row})), nil)
	return err
}

type unspellable struct{}

var errUnspellable = errors.New("unspellable")

func (unspellable) MarshalText() ([]byte, error) { return nil, errUnspellable }
func (*unspellable) UnmarshalText([]byte) error  { return nil }

func TestNoFieldIsLeftOutInSilence(t *testing.T) {
	db := open(t, nil)
	type other item
	type twice struct {
		item
		other
	}
	type private struct {
		ID   int
		name string `directload:"name"`
	}
	type locked struct {
		sync.Mutex
		item
	}
	type failing struct {
		ID   int
		Name unspellable
	}
	wantError(t, loadOne(t, db, struct{ *item }{}), "embed the struct itself")
	wantError(t, loadOne(t, db, twice{item{}, other{}}), "both go to column 'id'")
	wantError(t, loadOne(t, db, private{name: "a"}), "is not exported")
	wantError(t, loadOne(t, db, struct{ Name []string }{}), "which no column holds")
	wantError(t, loadOne[*item](t, db, nil), "A row is a nil")
	wantError(t, loadOne(t, db, failing{}), "failing.Name: unspellable")
	testkit.Check(t, loadOne(t, db, &locked{item: item{1, "kept"}}))

	w, err := directload.NewWriter[*item](t.Context(), db, "items", nil)
	testkit.Check(t, err)
	defer w.Abort()
	wantError(t, w.Write(&item{2, "lost"}, nil), "A row is a nil")
	_, err = w.Commit()
	if wantError(t, err, "A row is a nil"); len(names(t, db)) != 1 {
		t.Errorf("got %v", names(t, db))
	}
}
