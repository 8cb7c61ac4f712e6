// Package relay carries a panic from a background goroutine to one where the user's code can recover it.
package relay

import (
	"fmt"
	"runtime/debug"
)

// Panic is a recovered panic, with the stack where it happened.
type Panic struct {
	Value any
	stack []byte
}

// Of wraps the value that recover returned after a function failed to return. Call it from the deferred function,
// while the original stack still exists.
func Of(recovered any) *Panic {
	switch p := recovered.(type) {
	case *Panic:
		return p
	case nil:
		recovered = "runtime.Goexit was called"
	}
	return &Panic{recovered, debug.Stack()}
}

// Catch calls f. If f panics or calls runtime.Goexit, Catch calls caught.
func Catch(f func(), caught func(*Panic)) {
	returned := false
	defer func() {
		if !returned {
			caught(Of(recover()))
		}
	}()
	f()
	returned = true
}

func (p *Panic) String() string { return fmt.Sprintf("%v\n\n%s", p.Value, p.stack) }

// Raise panics again with the original value. If nothing recovers that, the original stack is printed too.
func (p *Panic) Raise() {
	defer func() { panic(p.Value) }()
	panic(p.String())
}
