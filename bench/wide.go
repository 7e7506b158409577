package main

var wide, scale []workload
