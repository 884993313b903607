package match_test

import (
	"slices"
	"testing"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
	"github.com/directload/directload/table/value"
)

func TestAnExactNameWinsAndNoneIsGuessed(t *testing.T) {
	into, err := table.New(table.Definition{Name: "T", Mode: table.Oracle, Columns: []table.Column{
		{Name: "ID", Type: value.Int64}, {Name: "Name", Type: value.String}, {Name: "NAME", Type: value.String},
	}})
	testkit.Check(t, err)
	got, err := match.Rules{DropUnknown: true}.File(into, "a.csv", []string{"NAME", "name", " id\t", "Name"})
	if testkit.Check(t, err); !slices.Equal(got, []int{2, match.Dropped, 0, 1}) {
		t.Errorf("got %v", got)
	}
	_, err = match.Rules{}.File(into, "a.csv", []string{"id", "ID "})
	rowtest.Fails(t, err, loaderr.ColumnRepeated, "'id' and 'ID '", "a.csv")
}

func TestSegments(t *testing.T) {
	got := match.Segments("s3://b/a=1/=x/k%3D=100%/b=/A=2+3%20%3D/c=__HIVE_DEFAULT_PARTITION__/d=file")
	if want := []match.Segment{{Key: "k=", Value: value.Of("100%")}, {Key: "b", Value: value.Of("")}, {Key: "A", Value: value.Of("2+3 =")}, {Key: "c"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
