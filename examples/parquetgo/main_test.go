package main

func Example() {
	main()
	// Output:
	// ["Atlantis" "Oslo" "Quito"] [(null) 700000 2800000]
}
