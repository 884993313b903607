package main

func Example() {
	main()
	// Output:
	// error: stage "structs": the feed broke off; rows: 0
	// error: <nil>; rows: 1000
}
