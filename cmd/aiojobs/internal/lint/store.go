package lint

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/aio-go/aio/cmd/aiojobs/internal/job"
)

// A storeGuard keeps a list that was made by find, or the like, from feeding the store
// to its own jobs.
type storeGuard struct {
	dir   string   // with its links followed
	names []string // one of which any path to it must hold
}

var (
	excluders = []string{"--exclude", "--exclude-dir", "--ignore", "-path", "-ipath", "-wholename"}
	removers  = []string{"rm", "rmdir", "mv"}
)

func newStoreGuard(dir string) (*storeGuard, error) {
	resolved, err := job.Resolve(dir)
	return &storeGuard{resolved, []string{filepath.Base(dir), filepath.Base(resolved)}}, err
}

func (g *storeGuard) check(file *syntax.File) error {
	if g == nil {
		return nil
	}
	// A job may name the directory itself, as to leave it out, unless to remove it.
	excluded, removed := map[*syntax.Word]bool{}, map[*syntax.Word]bool{}
	for node := range syntax.Preorder(file) {
		switch n := node.(type) {
		case *syntax.CallExpr:
			for i := 1; i < len(n.Args); i++ {
				flag, _, _ := strings.Cut(flatten(n.Args[i].Parts, os.Getenv), "=")
				excluded[n.Args[i]] = slices.Contains(excluders, flag) || slices.Contains(excluders, n.Args[i-1].Lit())
				removed[n.Args[i]] = slices.Contains(removers, filepath.Base(n.Args[0].Lit()))
			}
		case *syntax.Word:
			if path := g.named(flatten(n.Parts, os.Getenv), removed[n]); path != "" && !excluded[n] {
				return fmt.Errorf("%s belongs to the store of aiojobs, which the job could damage; leave it out of the list, or keep the store elsewhere with --dir", path)
			}
		}
	}
	return nil
}

// named returns a path into the store that word is, or holds as an option or a quoted
// command would.
func (g *storeGuard) named(word string, orItself bool) string {
	mentions := func(s string) bool {
		return slices.ContainsFunc(g.names, func(name string) bool { return strings.Contains(s, name) })
	}
	if !mentions(word) {
		return ""
	}
	pieces := strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune(" \t=:,;|&<>()@'\"", r) })
	for _, piece := range append([]string{word}, pieces...) {
		path := piece
		if rest, ok := strings.CutPrefix(piece, "~/"); ok {
			path = filepath.Join(os.Getenv("HOME"), rest)
		}
		if !mentions(path) || !orItself && !strings.Contains(path, "/") || len(path) > maxPath {
			continue
		}
		if path, err := job.Resolve(path); err == nil {
			if rel, inside := job.Below(g.dir, path); inside && (orItself || rel != ".") {
				return piece
			}
		}
	}
	return ""
}

const maxPath = 4096
