package main

import (
	"testing"

	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/sourcetest"
)

func TestConformance(t *testing.T) {
	sourcetest.Run(t, func(_ *testing.T, files map[string][]byte) sources.Source {
		s := &shelf{files: files}
		s.awake.Store(true)
		return s
	})
}

func Example() {
	main()
	// Output:
	// the shelf is not ready
	// stored 3 rows from 67 bytes
}
