//go:build !unix

package main

import "github.com/KimMachineGun/automemlimit/memlimit"

func dataLimit() (uint64, error) { return 0, memlimit.ErrNoLimit }
