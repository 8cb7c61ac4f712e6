// Package recipes holds the Go examples of the manual, in one file for each page: recipes_test.go
// for docs/recipes.md, and so on. go test checks their output.
package recipes
