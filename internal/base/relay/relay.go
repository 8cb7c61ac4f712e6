// Package relay carries a panic from the goroutine where it happened to one that has a caller.
package relay

import (
	"fmt"
	"runtime/debug"
)

// Panic is one that was recovered.
type Panic struct {
	Value any
	stack []byte
}

// Of describes what recover returned, in a function that did not come to its end.
// It must be called from the deferred function, while the stack is still there.
func Of(recovered any) *Panic {
	switch p := recovered.(type) {
	case *Panic:
		return p
	case nil:
		recovered = "runtime.Goexit was called"
	}
	return &Panic{recovered, debug.Stack()}
}

// Catch calls f, and then caught if f did not return.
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

// Raise panics with the first value. If nobody recovers that, the first stack is printed too.
func (p *Panic) Raise() {
	defer func() { panic(p.Value) }()
	panic(p.String())
}
