package dashboard

import (
	_ "embed"
	"encoding/json"
	"net/http"
	"time"

	"mien/sinks/web"
)

var (
	//go:embed page/status.js
	statusScript string
	//go:embed page/zones.js
	zonesScript string
	//go:embed page/scene.js
	sceneScript string
	//go:embed page/camera.js
	cameraScript string
	//go:embed page/page.js
	pageScript string
	//go:embed page/style.css
	style string
)

// Handler serves the page at /, at /state what it shows, and at /scene a camera's next frame.
// A client that has left needs no answer.
func (b *Board) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		p := b.pipeline
		data := map[string]any{"name": p.Name, "timezone": p.Timezone, "labels": p.Labels, "privacy": p.Privacy}
		script := statusScript + zonesScript + sceneScript + cameraScript + pageScript
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		if err := web.Write(w, "Mien: "+p.Name, script, data, style); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	mux.HandleFunc("/state", func(w http.ResponseWriter, r *http.Request) {
		answer(w, b.status(r.FormValue("camera"), time.Now()))
	})
	mux.HandleFunc("/scene", func(w http.ResponseWriter, r *http.Request) {
		if scene, known := b.scene(r.Context(), r.FormValue("camera")); known {
			answer(w, scene)
		} else {
			answer(w, nil) // The page may not have heard yet that the camera was removed.
		}
	})
	return mux
}

// answer writes JSON that no browser or proxy may keep: it may hold a picture.
func answer(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(value)
}
