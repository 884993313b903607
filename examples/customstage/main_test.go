package main

func Example() {
	main()
	// Output:
	// An email address needs an @ (file 'users.csv', line 3)
	// [al@example.org zoe@example.org]
	// read 5 = stored 2 + replaced 1 + rejected 1 + filtered 1
}
