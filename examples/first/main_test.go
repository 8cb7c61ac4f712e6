package main

func Example() {
	main()
	// Output:
	// north 1970-01-01T00:00:00Z on_time 350
	// north 1970-01-01T00:00:00Z late 400
	// north 1970-01-01T00:01:00Z on_time 700
}
