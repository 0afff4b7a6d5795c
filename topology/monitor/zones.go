package monitor

import (
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"mien/codecs"
)

// A presence that is older than presenceLasts is not shown: its camera's worker has gone.
const presenceLasts = 30 * time.Second

func zoneGauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"camera", "zone"}, labels...), nil)
}

var (
	zonePeople     = zoneGauge("mien_zone_people", "Faces in a zone, or in view where the zone is empty.")
	zoneUsable     = zoneGauge("mien_zone_usable", "Those of them that are usable.")
	zoneAttention  = zoneGauge("mien_zone_attention", "The share of them that face the camera.")
	zoneValence    = zoneGauge("mien_zone_valence", "The mean valence of the usable faces.")
	zoneExpression = zoneGauge("mien_zone_expression", "An expression's mean probability over the usable faces.", "expression")
	ruleHolds      = zoneGauge("mien_rule_holds", "1 while a rule holds.", "rule")
)

// zones collects the last presence of each camera. A value that is not known has no sample.
type zones struct {
	mutex   sync.Mutex
	labels  []string
	cameras map[string]presences
}

type presences struct {
	all   []codecs.Presence
	heard time.Time
}

func (z *zones) note(f *codecs.Frame) {
	if f.End == nil && f.Presence == nil {
		return
	}
	z.mutex.Lock()
	defer z.mutex.Unlock()
	if f.End != nil {
		delete(z.cameras, f.Name)
	} else {
		z.cameras[f.Name] = presences{f.Presence, time.Now()}
	}
}

// Describe implements prometheus.Collector.
func (z *zones) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{zonePeople, zoneUsable, zoneAttention, zoneValence, zoneExpression, ruleHolds} {
		to <- desc
	}
}

// Collect implements prometheus.Collector.
func (z *zones) Collect(to chan<- prometheus.Metric) {
	z.mutex.Lock()
	defer z.mutex.Unlock()
	for camera, last := range z.cameras {
		if time.Since(last.heard) > presenceLasts {
			continue
		}
		for _, p := range last.all {
			z.collect(to, strings.ToValidUTF8(camera, "\uFFFD"), p)
		}
	}
}

func (z *zones) collect(to chan<- prometheus.Metric, camera string, p codecs.Presence) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{camera, p.Zone}, labels...)...)
	}
	if !p.Unknown {
		gauge(zonePeople, float64(p.People))
		gauge(zoneUsable, float64(p.Usable))
	}
	if p.People > 0 {
		gauge(zoneAttention, float64(p.Attention))
	}
	if p.Valence != nil {
		gauge(zoneValence, float64(*p.Valence))
	}
	for i, mean := range p.Means[:min(len(p.Means), len(z.labels))] {
		gauge(zoneExpression, float64(mean), z.labels[i])
	}
	for rule, holds := range p.Rules {
		gauge(ruleHolds, oneIf(holds), rule)
	}
}

func oneIf(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
