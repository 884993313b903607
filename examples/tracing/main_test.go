package main

func Example() {
	main()
	// Output:
	// nightly job
	// - load
	// - - look up (10000 rows in)
	// - - route (10000 rows in)
	// - - settle (10000 rows in)
	// - - sort (10000 rows in)
	// - - sstable (10000 rows in)
	// - - structs (0 rows in)
	// - - swap
	// - - validate (10000 rows in)
	// bottleneck: look up
}
