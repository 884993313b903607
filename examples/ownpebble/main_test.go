package main

func Example() {
	main()
	// Output:
	// country/fi = Finland
	// country/ke = Kenya
	// country/pe = Peru
	// setting/theme = dark
}
