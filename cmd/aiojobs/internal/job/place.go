package job

import "path/filepath"

// A Place is the directory from which a job was submitted, and where its project, the
// store's parent, was then. Both are absolute.
type Place struct{ Dir, Project string }

// In returns the directory now that the project is at project. A directory inside the
// project has moved with it.
func (p Place) In(project string) string {
	if rel, inside := Below(p.Project, p.Dir); inside {
		return filepath.Join(project, rel)
	}
	return p.Dir
}

// Below returns path relative to dir, and whether it is dir or inside it.
func Below(dir, path string) (rel string, inside bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && dir != "" && filepath.IsLocal(rel)
}

// Resolve makes path absolute, and follows the links in as much of it as exists.
func Resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target, nil
	} else if filepath.Dir(path) == path {
		return "", err
	}
	dir, err := Resolve(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}
