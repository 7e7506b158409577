package aiodebug

import (
	_ "embed" // for the page
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

var (
	//go:embed page.html
	pageHTML string

	//go:embed page.js
	pageScript string
)

// WriteHTML writes the timeline as one page that needs no other file and no network.
func (t *Timeline) WriteHTML(w io.Writer) error {
	head, tail, _ := strings.Cut(strings.Replace(pageHTML, "{{script}}", pageScript, 1), "{{chart}}")
	if _, err := io.WriteString(w, head); err != nil {
		return err
	}
	// The encoder escapes <, > and &, so no name can end the element that holds it.
	if err := json.NewEncoder(w).Encode(t.chart()); err != nil {
		return err
	}
	_, err := io.WriteString(w, tail)
	return err
}

// ServeHTTP answers with [Timeline.WriteHTML], or with [Timeline.WriteJSON] if the
// query has format=json. Serve it only to those who may see the program's inside.
func (t *Timeline) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Writing fails only if the client has gone.
	switch r.URL.Query().Get("format") {
	case "", "html":
		setContentType(w, "text/html; charset=utf-8")
		_ = t.WriteHTML(w)
	case "json":
		setContentType(w, "application/json")
		_ = t.WriteJSON(w)
	default:
		http.Error(w, "aiodebug: format must be html or json", http.StatusBadRequest)
	}
}
