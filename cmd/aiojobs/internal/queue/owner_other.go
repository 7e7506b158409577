//go:build !unix

package queue

import "io/fs"

func ownedByUser(fs.FileInfo) bool { return true }
