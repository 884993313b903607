package main

func Example() {
	main()
	// Output:
	// during the load: {no ski 5} {se sled 2} {it sail 9}
	// after the swap: {no ski 40} {it sail 9}
	// in the earlier snapshot: {no ski 5} {se sled 2} {it sail 9}
}
