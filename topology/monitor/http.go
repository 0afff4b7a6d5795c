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

// Camera is what the worker that reads a camera knows of it. The counts are since it took the camera.
type Camera struct {
	Name string
	decode.Health
	Received, Analysed, Skipped, Dropped int64
}

// healthTopic brings the cameras' health from the workers that read them to those with a dashboard.
const healthTopic link.Topic[[]Camera] = "health"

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
	unsubscribe, err := healthTopic.Subscribe(s.Bus, s.report)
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

// report passes the health of some cameras to the dashboard.
func (s Server) report(cameras []Camera, _ func(any)) {
	var shown []dashboard.Health
	for _, c := range cameras {
		shown = append(shown, dashboard.Health{
			Name:      c.Name,
			Condition: dashboard.Condition{State: dashboard.State(c.State), Since: c.Since, Cause: c.Cause},
			Wanted:    c.Received - c.Skipped,
			Analysed:  c.Analysed,
			Dropped:   c.Dropped,
		})
	}
	s.Board.Report(shown)
}

// health fails while the broker is out of reach. A camera that is down is shown, but restarting this
// process would not bring it back. It needs no token, but without one it names no camera.
func (s Server) health(w http.ResponseWriter, r *http.Request) {
	status := struct {
		Healthy bool                     `json:"healthy"`
		Up      map[string]bool          `json:"cameras_up"`
		Cameras map[string]decode.Health `json:"cameras"`
	}{s.Bus.Connected(), map[string]bool{}, map[string]decode.Health{}}
	if s.Policy.Admits(r.Header.Get("Authorization")) {
		for _, camera := range s.Metrics.cameraHealth() {
			status.Up[camera.Name] = camera.State == decode.Up
			status.Cameras[camera.Name] = camera.Health
		}
	}
	w.Header().Set("Content-Type", "application/json")
	if !status.Healthy {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(status) // A client that left needs no answer.
}

func (m *Metrics) cameraHealth() (all []Camera) {
	for name, value := range m.cameras.Range {
		counts := value.(*decode.Counts)
		all = append(all, Camera{
			Name:     name.(string),
			Health:   counts.Health(),
			Received: counts.Received.Load(),
			Analysed: counts.Analysed.Load(),
			Skipped:  counts.Skipped.Load(),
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
