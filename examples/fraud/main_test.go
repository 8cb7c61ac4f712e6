package main

func Example() {
	main()
	// Output:
	// 12:00 p1 card-1 ok
	// 12:00 p1 card-1 ok
	// 12:05 p3 card-2 ok
	// 12:04 p2 card-2 ok
	// 12:06 p4 card-2 REVIEW: 2700 cents in [Oslo Porto]
	// 12:09 p5 card-1 REVIEW: 105000 cents in [Lyon]
	// 12:12 p6 card-1 ok
}
