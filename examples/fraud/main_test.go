package main

func Example() {
	main()
	// Output:
	// 12:00 card-1 60000 [Lyon] ok
	// 12:04 card-2 1500 [Oslo] ok
	// 12:05 card-2 2400 [Oslo Porto] REVIEW
	// 12:09 card-1 105000 [Lyon] REVIEW
	// 12:12 card-1 47000 [Lyon] ok
}
