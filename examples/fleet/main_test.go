package main

func Example() {
	main()
	// Output:
	// 12:00 kitchen 120 W, 20.5 °C
	// 12:00 garage 24 W, 8.5 °C
	// 12:01 kitchen 150 W, 22.5 °C
	// 12:01 garage ALERT: silent, last at 8.5 °C
	// 12:02 kitchen 100 W, 22.0 °C
	// 12:02 garage ALERT: silent, last at 8.5 °C
	// 12:03 kitchen 50 W, 21.0 °C
	// 12:03 garage ALERT: silent, last at 8.5 °C
}
