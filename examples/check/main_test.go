package main

func Example() {
	main()
	// Output:
	// error: <nil>; rows: 2
	// error: the ledger would be off by 20 cents; rows: 2
}
