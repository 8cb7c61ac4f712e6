package main

import (
	"context"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAShortageIsAHeapThatLeavesLittleRoom(t *testing.T) {
	held := make([]byte, 64<<20)
	runtime.GC()
	ended, end := context.WithCancel(t.Context())
	end()
	assert.ErrorContains(t, awaitShortage(ended, 80<<20), "would outgrow the 80 MB")
	assert.NoError(t, awaitShortage(ended, 1<<40))
	runtime.KeepAlive(held)
}
