package main

func Example() {
	main()
	// Output:
	// Worker 1 starts.
	//   Each worker owns 6 of the 6 partitions.
	//   1440 trips of 12:00 are published, out of order.
	// Workers 2 and 3 join.
	//   Each worker owns 2 of the 6 partitions.
	//   1440 trips of 12:01 are published, out of order.
	//   The 24 totals of 12:00 are right.
	// Worker 1 is cut off. After its session timeout, the others restore its open windows.
	//   1440 trips of 12:02 are published, out of order.
	//   Each worker owns 3 of the 6 partitions.
	//   The 24 totals of 12:01 are right.
	// Each total was published exactly once.
}
