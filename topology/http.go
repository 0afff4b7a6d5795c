package topology

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"mien/stages/decode"
)

// serveHTTP serves /metrics and /healthz until stop is called.
func (p *process) serveHTTP() (stop func(), err error) {
	listener, err := net.Listen("tcp", p.spec.HTTP)
	if err != nil {
		return nil, fmt.Errorf("%w; give each worker on a host its own address with --http", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(p.metrics.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
	mux.HandleFunc("GET /healthz", p.health)
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // It returns only when closed.
	p.Log.Info("serving /metrics and /healthz", "address", listener.Addr().String())
	return func() {
		_ = server.Close()
		serving.Wait()
	}, nil
}

// health fails while the broker is out of reach. A camera that is down is shown, but restarting this
// process would not bring it back.
func (p *process) health(w http.ResponseWriter, _ *http.Request) {
	status := struct {
		Healthy bool            `json:"healthy"`
		Cameras map[string]bool `json:"cameras_up"`
	}{p.fabric.Bus().Connected(), map[string]bool{}}
	for name, counts := range p.metrics.cameras.Range {
		status.Cameras[name.(string)] = counts.(*decode.Counts).Up.Load()
	}
	w.Header().Set("Content-Type", "application/json")
	if !status.Healthy {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(status) // A client that left needs no answer.
}
