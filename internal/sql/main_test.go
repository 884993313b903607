package sql_test

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/directload/directload/internal/testkit"
)

// The log's rotator never ends its goroutine. A command has only one.
func TestMain(m *testing.M) {
	testkit.Main(m, goleak.IgnoreTopFunction("gopkg.in/natefinch/lumberjack%2ev2.(*Logger).millRun"))
}
