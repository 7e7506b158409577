//go:build !linux

// Echo times an aionet server beside its peers, on Linux.
package main

import "log"

func main() { log.Fatal("the echo benchmark needs Linux, to pin processes to cores") }
