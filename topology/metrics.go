package topology

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"mien/codecs"
	"mien/stages/decode"
)

// Metrics are a process's. Files have none of their own: there may be a million of them.
type Metrics struct {
	registry              *prometheus.Registry
	seconds, batch, delay *prometheus.HistogramVec
	queue                 *prometheus.GaugeVec
	errors, faces, missed *prometheus.CounterVec
	// cameras has the *decode.Counts of each camera that this process reads, by name.
	cameras sync.Map
}

// NewMetrics returns those of a run that has not begun.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with, stage, camera := promauto.With(registry), []string{"stage"}, []string{"camera"}
	return &Metrics{
		registry: registry,
		seconds: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "mien_stage_seconds", Help: "Time that a stage spent on a batch.", Buckets: prometheus.ExponentialBuckets(0.0001, 3, 10),
		}, stage),
		batch: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "mien_stage_batch_size", Help: "Faces in a batch, or frames before detect and in the sinks.", Buckets: prometheus.ExponentialBuckets(1, 2, 11),
		}, stage),
		queue:  with.NewGaugeVec(prometheus.GaugeOpts{Name: "mien_stage_queue", Help: "Messages behind the last that a stage took."}, stage),
		errors: with.NewCounterVec(prometheus.CounterOpts{Name: "mien_stage_errors_total", Help: "Frames that failed, and messages that could never be processed."}, stage),
		faces:  with.NewCounterVec(prometheus.CounterOpts{Name: "mien_camera_faces_total", Help: "Face rows stored."}, camera),
		missed: with.NewCounterVec(prometheus.CounterOpts{Name: "mien_sink_rows_missed_total", Help: "Rows that a slow subscriber or an absent broker did not get."}, []string{"sink"}),
		delay: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "mien_camera_delay_seconds", Help: "Time from a frame's arrival to its rows in the journal.",
			Buckets: []float64{0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 10},
		}, camera),
	}
}

func (m *Metrics) missedBy(sink string) func(rows int) {
	counter := m.missed.WithLabelValues(sink)
	return func(rows int) { counter.Add(float64(rows)) }
}

type stageMeter struct {
	seconds, batch prometheus.Observer
	queue          prometheus.Gauge
	errors         prometheus.Counter
}

func (m *Metrics) stage(name string) stageMeter {
	return stageMeter{m.seconds.WithLabelValues(name), m.batch.WithLabelValues(name), m.queue.WithLabelValues(name), m.errors.WithLabelValues(name)}
}

func (m stageMeter) observe(b *batch, spent time.Duration, failed int) {
	m.seconds.Observe(spent.Seconds())
	m.batch.Observe(float64(b.faces))
	m.queue.Set(float64(b.behind))
	m.errors.Add(float64(failed))
}

// addCamera shows a camera's counts until remove is called.
func (m *Metrics) addCamera(name string, counts *decode.Counts) (remove func()) {
	labels := prometheus.Labels{"camera": name}
	counter := func(what, help string, count *atomic.Int64) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "mien_camera_frames_" + what + "_total", Help: help, ConstLabels: labels},
			func() float64 { return float64(count.Load()) })
	}
	all := []prometheus.Collector{
		counter("received", "Frames that arrived.", &counts.Received),
		counter("analysed", "Frames that reached the sinks.", &counts.Analysed),
		counter("skipped", "Frames left out to keep to fps.", &counts.Skipped),
		counter("dropped", "Frames that were wanted, but lost to overload, damage or a takeover.", &counts.Dropped),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "mien_camera_up", Help: "1 while frames arrive.", ConstLabels: labels}, func() float64 {
			if counts.Up.Load() {
				return 1
			}
			return 0
		}),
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

// Write implements Sink.
func (m *Metrics) Write(frames []*codecs.Frame) error {
	for _, f := range frames {
		if f.End != nil {
			m.faces.DeleteLabelValues(f.Name)
			m.delay.DeleteLabelValues(f.Name)
		} else if f.Time != 0 {
			m.faces.WithLabelValues(f.Name).Add(float64(len(f.Faces)))
			m.delay.WithLabelValues(f.Name).Observe(time.Since(f.Arrival()).Seconds())
		}
	}
	return nil
}
