package docs

import (
	"fmt"
	"go/types"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const common = "tests/docs/testdata/common.go"

var unused = []string{"and not used"}

// namesFile is where the free names of a page's fragments are declared.
func (p *page) namesFile() string {
	return "tests/docs/testdata/" + strings.TrimSuffix(path.Base(p.path), ".md") + ".go"
}

func TestTheDocsCompileAndPrintWhatTheyShow(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil && runtime.GOOS == "windows" {
		t.Skip("there is no go command, as under Wine")
	}
	t.Chdir("../..")
	pages := readPages(t)
	library := []string{module}
	dirs, err := filepath.Glob("aio*")
	if err != nil {
		t.Fatal(err)
	}
	for _, dir := range dirs {
		library = append(library, module+"/"+dir)
	}

	names := map[string]string{common: readFile(t, common)}
	imports := slices.Concat(library, importsOf(names[common]))
	for _, p := range pages {
		if _, err := os.Stat(p.namesFile()); err == nil {
			names[p.namesFile()] = readFile(t, p.namesFile())
		}
		imports = append(imports, importsOf(names[p.namesFile()])...)
		for _, block := range p.blocks {
			imports = append(imports, importsOf(block.code)...)
		}
	}
	bare := setting{importer: newImporter(t, imports)}

	var programs []program
	for _, p := range pages {
		t.Run(path.Base(p.path), func(t *testing.T) {
			s := bare
			s.imports = library
			for _, file := range []string{common, p.namesFile()} {
				if source, ok := names[file]; ok {
					var err error
					if s, err = s.check(at(file, 1)+source, unused...); err != nil {
						t.Fatal(err)
					}
					s.imports = slices.Concat(s.imports, importsOf(source))
				}
			}
			programs = append(programs, checkWholeFiles(t, p, bare)...)
			checkFragments(t, p, s)
			checkMentions(t, p, bare.importer, library)
		})
	}
	if len(programs) == 0 {
		t.Fatal("no page has a program that shows its output")
	}
	binary := build(t, programs)
	for _, p := range programs {
		t.Run(path.Base(p.where), func(t *testing.T) { p.run(t, binary) })
	}
}

// checkWholeFiles returns those that compile and show an output.
func checkWholeFiles(t *testing.T, p *page, bare setting) (programs []program) {
	var latest string
	for _, block := range p.blocks {
		where := fmt.Sprintf("%s:%d", p.path, block.line)
		position := at(p.path, block.line)
		switch {
		case block.whole():
			latest = block.code
		case block.output == nil:
			continue
		default:
			amended, ok := amend(latest, block.code)
			if !ok {
				t.Errorf("%s: a fragment cannot be run. Make it a whole file, or, if the text block below is not its output, put a sentence between them.", where)
				continue
			}
			latest, position = amended, at("the file that is amended at "+where+", line", 1)
		}
		if _, err := bare.check(position + latest); err != nil {
			t.Errorf("%v\nA block with a package clause must compile as it stands.", err)
		} else if block.output != nil {
			programs = append(programs, program{where, latest, *block.output})
		}
	}
	return programs
}

func checkFragments(t *testing.T, p *page, s setting) {
	report := func(err error) {
		if err != nil {
			t.Errorf("%v\nCorrect the page. If it leaves a name to the reader, declare or import that in %s.", err, p.namesFile())
		}
	}
	for _, form := range p.forms {
		if strings.HasPrefix(form.code, "func ") {
			form.code += " { panic(0) }"
		}
		_, err := s.check(s.fragment(p.path, form), append(unused, "is not used", "must be called")...)
		report(err)
	}
	for _, block := range p.blocks {
		if !block.whole() && block.output == nil {
			var err error
			s, err = s.check(s.fragment(p.path, block), unused...)
			report(err)
		}
	}
}

var mention = regexp.MustCompile(`\b(aio[a-z]*|co)\.([A-Z]\w*)`)

// checkMentions looks up each name in the prose that has a package of aio, or co, before it.
func checkMentions(t *testing.T, p *page, importer types.Importer, library []string) {
	packages := map[string]*types.Package{}
	for _, imported := range library {
		pkg, err := importer.Import(imported)
		if err != nil {
			t.Fatalf("%s: %v", imported, err)
		}
		packages[pkg.Name()] = pkg
	}
	co := packages["aio"].Scope().Lookup("Co").Type()
	for _, span := range p.spans {
		for _, m := range mention.FindAllStringSubmatch(span.code, -1) {
			method, _, _ := types.LookupFieldOrMethod(co, true, nil, m[2])
			if pkg := packages[m[1]]; pkg != nil && pkg.Scope().Lookup(m[2]) == nil || m[1] == "co" && method == nil {
				t.Errorf("%s:%d: there is no %s", p.path, span.line, m[0])
			}
		}
	}
}
