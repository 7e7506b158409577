package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A snippet is a piece of a page.
type snippet struct {
	line   int // of its first line
	code   string
	output *string
}

func (s snippet) whole() bool { return packageClause.MatchString(s.code) }

type page struct {
	path   string // from the repository's root
	blocks []snippet
	forms  []snippet // the aio forms of a look-up table
	spans  []snippet // all inline code
}

var (
	packageClause = regexp.MustCompile(`(?m)^package \w+`)
	inlineCode    = regexp.MustCompile("`([^`]+)`")
	fence         = regexp.MustCompile("^([ \t>]*)(```+|~~~+)(.*)$")

	otherLanguages = []string{"sh", "text", "python", "json", "sql", "yaml"}
)

func readPages(t *testing.T) []*page {
	paths, err := filepath.Glob("docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no pages in docs: %v", err)
	}
	var pages []*page
	for _, path := range append(paths, "README.md", "CONTRIBUTING.md") {
		pages = append(pages, parsePage(t, filepath.ToSlash(path), readFile(t, path)))
	}
	return pages
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func parsePage(t *testing.T, path, text string) *page {
	p := &page{path: path}
	lines := strings.Split(text, "\n")
	open := false // a text block here would be the output of the latest Go block
	for i := 0; i < len(lines); i++ {
		mark := fence.FindStringSubmatch(lines[i])
		if mark == nil {
			p.addProse(i+1, lines[i])
			if open && lines[i] != "" {
				open = p.blocks[len(p.blocks)-1].whole() && !strings.HasPrefix(lines[i], "#")
			}
			continue
		}
		block := snippet{line: i + 2}
		for i++; i < len(lines) && lines[i] != mark[1]+mark[2]; i++ {
			block.code += strings.TrimPrefix(lines[i], mark[1]) + "\n"
		}
		switch language := mark[3]; {
		case i == len(lines):
			t.Errorf("%s:%d: close this block", path, block.line-1)
		case language == "go":
			p.blocks, open = append(p.blocks, block), true
		case language == "text" && open:
			p.blocks[len(p.blocks)-1].output, open = &block.code, false
		case !slices.Contains(otherLanguages, language):
			t.Errorf("%s:%d: mark this block as go, or as one of %v", path, block.line-1, otherLanguages)
		}
	}
	return p
}

func (p *page) addProse(line int, text string) {
	for _, span := range inlineCode.FindAllStringSubmatch(text, -1) {
		p.spans = append(p.spans, snippet{line: line, code: span[1]})
	}
	cells := strings.Split(text, " | ")
	if !strings.HasPrefix(p.path, "docs/from-") || len(cells) < 2 {
		return
	}
	for _, span := range inlineCode.FindAllStringSubmatch(cells[1], -1) {
		if strings.ContainsAny(span[1], ".(") { // a bare word is prose
			p.forms = append(p.forms, snippet{line: line, code: span[1]})
		}
	}
}
