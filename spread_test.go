package directload_test

import (
	"fmt"
	"testing"

	"github.com/directload/directload"
)

func TestAResultPrintsOnlyTheReasonThatItHas(t *testing.T) {
	for _, reason := range []string{"", "it takes the normal path"} {
		result := directload.Result{NotSpread: directload.NotSpread(reason)}
		if got := fmt.Sprint(result.NotSpread); got != reason {
			t.Errorf("got %q, want %q", got, reason)
		}
	}
}
