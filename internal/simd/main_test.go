package simd

import (
	"testing"

	"github.com/directload/directload/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
