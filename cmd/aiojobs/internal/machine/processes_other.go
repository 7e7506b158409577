//go:build !linux

package machine

import (
	"context"
	"io/fs"
	"os"
)

// Only Linux shows the marks that processes bear.

func identity(fs.FileInfo) string              { return "" }
func markFile(string) *os.File                 { return nil }
func extraFiles(*os.File) []*os.File           { return nil }
func survey() map[string]bool                  { return nil }
func stopAll(context.Context, ...string) error { return nil }
func suspendAll([]string) (resume func())      { return func() {} }
