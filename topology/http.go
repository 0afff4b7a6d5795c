package topology

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"mien/sinks/dashboard"
	"mien/stages/decode"
	"mien/topology/link"
)

// healthTopic brings the cameras' counts from the workers that read them to those with a dashboard.
const healthTopic link.Topic[[]dashboard.Health] = "health"

// serveHTTP serves the dashboard, /metrics and /healthz until stop is called.
func (p *process) serveHTTP() (stop func(), err error) {
	policy := p.spec.Access()
	listener, err := policy.Listen(p.spec.HTTP, "http/1.1")
	if err != nil {
		return nil, fmt.Errorf("cannot serve http: %w; each worker on a host needs its own address, from --http", err)
	}
	unsubscribe, err := healthTopic.Subscribe(p.fabric.Bus(), func(cameras []dashboard.Health, _ func(any)) { p.board.Report(cameras) })
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /", policy.Guard(p.board.Handler()))
	mux.Handle("GET /metrics", policy.Guard(promhttp.HandlerFor(p.metrics.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})))
	mux.HandleFunc("GET /healthz", p.health)
	server := &http.Server{
		Handler: policy.SameSite(mux), ErrorLog: log.New(io.Discard, "", 0), // Its log is of clients' faults.
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // It returns only when closed.
	p.Log.Info("serving the dashboard, /metrics and /healthz", "address", listener.Addr().String())
	return func() {
		_ = server.Close()
		unsubscribe()
		serving.Wait()
	}, nil
}

// health fails while the broker is out of reach. A camera that is down is shown, but restarting this
// process would not bring it back. It needs no token, but without one it names no camera.
func (p *process) health(w http.ResponseWriter, r *http.Request) {
	status := struct {
		Healthy bool            `json:"healthy"`
		Cameras map[string]bool `json:"cameras_up"`
	}{p.fabric.Bus().Connected(), map[string]bool{}}
	if p.spec.Access().Admits(r.Header.Get("Authorization")) {
		for _, camera := range p.cameraHealth() {
			status.Cameras[camera.Name] = camera.Up
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if !status.Healthy {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(status) // A client that left needs no answer.
}

func (p *process) cameraHealth() (all []dashboard.Health) {
	for name, value := range p.metrics.cameras.Range {
		counts := value.(*decode.Counts)
		all = append(all, dashboard.Health{Name: name.(string), Up: counts.Up.Load(), Analysed: counts.Analysed.Load(), Dropped: counts.Dropped.Load()})
	}
	return all
}

// reportHealth publishes that of this process's cameras each second, until ctx ends.
func (p *process) reportHealth(ctx context.Context) {
	for link.Sleep(ctx, time.Second) {
		for cameras := range slices.Chunk(p.cameraHealth(), 256) {
			healthTopic.Publish(p.fabric.Bus(), cameras)
		}
	}
}
