//go:build !linux

package main

import "net"

// On other systems, SO_REUSEPORT is missing or does not spread the clients.
func usableLoops() int { return 1 }

var sharedPort *net.ListenConfig
