package dashboard

import (
	_ "embed"
	"encoding/json"
	"net/http"
	"time"

	"mien/sinks/web"
)

//go:embed dashboard.js
var script string

// Handler serves the page at /, and at /state what it shows. A client that has left needs no answer.
func (b *Board) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		_ = web.Write(w, "Mien: "+b.name, script, map[string]any{"name": b.name, "labels": b.labels, "stored": b.stored, "history": history})
	})
	mux.HandleFunc("/state", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		now := time.Now()
		_ = json.NewEncoder(w).Encode(map[string]any{"now": now.Unix(), "cameras": b.views(r.FormValue("camera"), now)})
	})
	return mux
}
