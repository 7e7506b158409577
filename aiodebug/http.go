package aiodebug

import "net/http"

// ServeHTTP answers with [Monitor.Dump], as plain text. Like a profile, that shows
// the inside of the program: serve it only to those who may see that.
func (m *Monitor) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	setContentType(w, "text/plain; charset=utf-8")
	_ = m.Dump(w) // it fails only if the client has gone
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

func setContentType(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}
