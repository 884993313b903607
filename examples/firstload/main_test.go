package main

func Example() {
	main()
	// Output:
	// left out line 4: price is "free"
	// read 3 rows, stored 2
	// {ID:1 Item:nails, 2 mm Price:0.99}
	// {ID:3 Item:rope Price:4.5}
	// order 3: true rope
}
