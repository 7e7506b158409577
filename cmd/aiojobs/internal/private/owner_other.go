//go:build !unix

package private

import "io/fs"

func ownedByUser(fs.FileInfo) bool { return true }
