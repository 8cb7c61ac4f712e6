package main

func Example() {
	main()
	// Output:
	// 12:00 mail 2500
	// 12:00 spring 900
	// 12:00 (none) 400
	// 13:00 mail 7000
}
