// Package monitor shows how a process is doing: /metrics, /healthz and the dashboard.
package monitor

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"mien/codecs"
	"mien/stages/decode"
	"mien/topology/delivery"
	"mien/topology/worker"
)

// Metrics are a process's, and safe for concurrent use. Files have none of their own: there may be a
// million of them.
type Metrics struct {
	registry              *prometheus.Registry
	seconds, batch, delay *prometheus.HistogramVec
	queue                 *prometheus.GaugeVec
	errors, faces, missed *prometheus.CounterVec
	// cameras has the *decode.Counts of each camera that this process reads, by name.
	cameras sync.Map
	zones   *zones
}

// NewMetrics returns those of a run that has not begun.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	histogram := func(name, label, help string, buckets []float64) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{label})
	}
	counter := func(name, label, help string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	zones := &zones{cameras: map[string]presences{}}
	registry.MustRegister(zones)
	return &Metrics{
		zones:    zones,
		registry: registry,
		seconds: histogram("mien_stage_seconds", "stage", "Time that a stage spent on a batch.",
			prometheus.ExponentialBuckets(0.0001, 3, 10)),
		batch: histogram("mien_stage_batch_size", "stage", "Faces in a batch, or frames before detect and in the sinks.",
			prometheus.ExponentialBuckets(1, 2, 11)),
		delay: histogram("mien_camera_delay_seconds", "camera", "Time from a frame's arrival to its rows in the journal.",
			[]float64{0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 10}),
		queue: with.NewGaugeVec(
			prometheus.GaugeOpts{Name: "mien_stage_queue", Help: "Messages behind the last that a stage took."}, []string{"stage"}),
		errors: counter("mien_stage_errors_total", "stage", "Frames that failed, and messages that could never be processed."),
		faces:  counter("mien_camera_faces_total", "camera", "Face rows stored."),
		missed: counter("mien_sink_rows_missed_total", "sink", "Rows that a slow subscriber or an absent broker did not get."),
	}
}

// Missed returns the function that counts the rows which a type of sink did not pass on.
func (m *Metrics) Missed(sink string) func(rows int) {
	counter := m.missed.WithLabelValues(sink)
	return func(rows int) { counter.Add(float64(rows)) }
}

// Refused counts a message that a stage can never process.
func (m *Metrics) Refused(stage string) { m.errors.WithLabelValues(stage).Inc() }

// Stage returns the function that counts a stage's batches.
func (m *Metrics) Stage(name string) func(worker.Batch) {
	seconds := m.seconds.WithLabelValues(name)
	size := m.batch.WithLabelValues(name)
	queue := m.queue.WithLabelValues(name)
	failed := m.errors.WithLabelValues(name)
	return func(b worker.Batch) {
		seconds.Observe(b.Spent.Seconds())
		size.Observe(float64(b.Faces))
		queue.Set(float64(b.Behind))
		failed.Add(float64(b.Failed))
	}
}

// Sinks returns the function that counts what the sinks store, for a model with these labels.
func (m *Metrics) Sinks(labels []string) func(written []*codecs.Frame, behind int, spent time.Duration) {
	m.zones.mutex.Lock()
	defer m.zones.mutex.Unlock()
	m.zones.labels = labels
	observe := m.Stage(delivery.Sinks)
	return func(written []*codecs.Frame, behind int, spent time.Duration) {
		observe(worker.Batch{Faces: len(written), Behind: behind, Spent: spent})
		for _, f := range written {
			m.zones.note(f)
			if f.End != nil {
				m.faces.DeleteLabelValues(f.Name)
				m.delay.DeleteLabelValues(f.Name)
			} else if f.Time != 0 && !f.Down {
				m.faces.WithLabelValues(f.Name).Add(float64(len(f.Faces)))
				m.delay.WithLabelValues(f.Name).Observe(time.Since(f.Arrival()).Seconds())
			}
		}
	}
}

// AddCamera shows a camera's counts until remove is called.
func (m *Metrics) AddCamera(name string, counts *decode.Counts) (remove func()) {
	labels := prometheus.Labels{"camera": name}
	counter := func(what, help string, count *atomic.Int64) prometheus.Collector {
		options := prometheus.CounterOpts{Name: "mien_camera_frames_" + what + "_total", Help: help, ConstLabels: labels}
		return prometheus.NewCounterFunc(options, func() float64 { return float64(count.Load()) })
	}
	up := func() float64 { return oneIf(counts.Health().State == decode.Up) }
	all := []prometheus.Collector{
		counter("received", "Frames that arrived.", &counts.Received),
		counter("analysed", "Frames that reached the sinks.", &counts.Analysed),
		counter("skipped", "Frames left out to keep to fps.", &counts.Skipped),
		counter("dropped", "Frames that were wanted, but lost to overload, damage or a takeover.", &counts.Dropped),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "mien_camera_up", Help: "1 while frames arrive that decode.", ConstLabels: labels}, up),
	}
	m.registry.MustRegister(all...)
	m.cameras.Store(name, counts)
	return func() {
		m.cameras.Delete(name)
		for _, c := range all {
			m.registry.Unregister(c)
		}
	}
}

// Gatherer gives the current value of every metric.
func (m *Metrics) Gatherer() prometheus.Gatherer { return m.registry }
