package monitor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"mien/sinks/access"
	"mien/sinks/dashboard"
	"mien/stages/decode"
	"mien/topology/link"
)

// healthTopic brings the cameras' counts from the workers that read them to those with a dashboard.
const healthTopic link.Topic[[]dashboard.Health] = "health"

// Server serves the dashboard, /metrics and /healthz.
type Server struct {
	Metrics *Metrics
	Board   *dashboard.Board
	Bus     link.Bus
	Policy  access.Policy
}

// Serve listens at an address until stop is called.
func (s Server) Serve(address string) (at net.Addr, stop func(), err error) {
	listener, err := s.Policy.Listen(address, "http/1.1")
	if err != nil {
		return nil, nil, fmt.Errorf("cannot serve http: %w; each worker on a host needs its own address, from --http", err)
	}
	unsubscribe, err := healthTopic.Subscribe(s.Bus, func(cameras []dashboard.Health, _ func(any)) { s.Board.Report(cameras) })
	if err != nil {
		_ = listener.Close()
		return nil, nil, err
	}
	metrics := promhttp.HandlerFor(s.Metrics.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})
	mux := http.NewServeMux()
	mux.Handle("GET /", s.Policy.Guard(s.Board.Handler()))
	mux.Handle("GET /metrics", s.Policy.Guard(metrics))
	mux.HandleFunc("GET /healthz", s.health)
	server := &http.Server{
		Handler:      s.Policy.SameSite(mux),
		ErrorLog:     log.New(io.Discard, "", 0), // Its log is of clients' faults.
		ReadTimeout:  10 * time.Second,
		WriteTimeout: 30 * time.Second,
		IdleTimeout:  2 * time.Minute,
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // It returns only when closed.
	return listener.Addr(), func() {
		_ = server.Close()
		unsubscribe()
		serving.Wait()
	}, nil
}

// health fails while the broker is out of reach. A camera that is down is shown, but restarting this
// process would not bring it back. It needs no token, but without one it names no camera.
func (s Server) health(w http.ResponseWriter, r *http.Request) {
	status := struct {
		Healthy bool            `json:"healthy"`
		Cameras map[string]bool `json:"cameras_up"`
	}{s.Bus.Connected(), map[string]bool{}}
	if s.Policy.Admits(r.Header.Get("Authorization")) {
		for _, camera := range s.Metrics.cameraHealth() {
			status.Cameras[camera.Name] = camera.Up
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if !status.Healthy {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(status) // A client that left needs no answer.
}

func (m *Metrics) cameraHealth() (all []dashboard.Health) {
	for name, value := range m.cameras.Range {
		counts := value.(*decode.Counts)
		all = append(all, dashboard.Health{
			Name:     name.(string),
			Up:       counts.Up.Load(),
			Analysed: counts.Analysed.Load(),
			Dropped:  counts.Dropped.Load(),
		})
	}
	return all
}

// ReportHealth publishes the health of this process's cameras each second, until ctx ends.
func (m *Metrics) ReportHealth(ctx context.Context, bus link.Bus) {
	const perMessage = 256
	for link.Sleep(ctx, time.Second) {
		for cameras := range slices.Chunk(m.cameraHealth(), perMessage) {
			healthTopic.Publish(bus, cameras)
		}
	}
}
