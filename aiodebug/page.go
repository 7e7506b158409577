package aiodebug

import (
	"io"
	"net/http"
)

// WriteHTML writes the timeline as one page that needs no other file and no network.
func (t *Timeline) WriteHTML(w io.Writer) error { return t.chart().Write(w) }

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
