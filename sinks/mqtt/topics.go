package mqtt

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"mien/codecs"
)

// The pipeline's status, as Home Assistant expects it, and the state of a camera that has stopped.
const (
	online, offline = "online", "offline"
	stopped         = `{"up":false,"people":null,"usable":null,"attention":null,"valence":null,"expression":null,"rules":{}}`
)

// topics names the topics of a pipeline, and writes their retained messages.
type topics struct {
	pipeline, discovery string
	labels              []string
}

// level makes one level of a topic from any name, with no /, + or # in it.
func level(name string) string { return strings.ReplaceAll(url.QueryEscape(name), "+", "%20") }

func (t topics) status() string            { return "mien/" + t.pipeline + "/status" }
func (t topics) rows(table string) string  { return "mien/" + t.pipeline + "/" + table }
func (t topics) camera(name string) string { return "mien/" + t.pipeline + "/cameras/" + level(name) }

func (t topics) state(camera, zone string) string {
	if zone == "" {
		return t.camera(camera) + "/state"
	}
	return t.camera(camera) + "/zones/" + level(zone) + "/state"
}

// state is a zone's. What is not known is null.
type state struct {
	Up         bool            `json:"up"`
	People     *int            `json:"people"`
	Usable     *int            `json:"usable"`
	Attention  *float32        `json:"attention"`
	Valence    *float32        `json:"valence"`
	Expression *string         `json:"expression"`
	Rules      map[string]bool `json:"rules"`
}

// describe sets a zone's state, and announces its sensors to Home Assistant if they are new.
func (t topics) describe(f *codecs.Frame, p codecs.Presence, into *retained) {
	now := state{Up: !f.Down, Valence: p.Valence, Rules: p.Rules}
	if !p.Unknown {
		now.People = &p.People
		now.Usable = &p.Usable
	}
	if p.People > 0 {
		now.Attention = &p.Attention
	}
	if len(p.Means) == len(t.labels) {
		now.Expression = &t.labels[p.Means.Top()]
	}
	if now.Rules == nil {
		now.Rules = map[string]bool{}
	}
	topic := t.state(f.Name, p.Zone)
	if t.discovery != "none" && !into.has(topic) {
		t.announce(f.Name, p, into)
	}
	into.set(topic, asJSON(now))
}

// entity is a sensor as Home Assistant's discovery takes it.
type entity struct {
	Name         string `json:"name"`
	UniqueID     string `json:"unique_id"`
	StateTopic   string `json:"state_topic"`
	Template     string `json:"value_template"`
	Availability string `json:"availability_topic"`
	StateClass   string `json:"state_class,omitempty"`
	DeviceClass  string `json:"device_class,omitempty"`
	Device       device `json:"device"`
}

// device groups a camera's sensors.
type device struct {
	Identifiers []string `json:"identifiers"`
	Name        string   `json:"name"`
	Model       string   `json:"model"`
}

func (t topics) announce(camera string, p codecs.Presence, into *retained) {
	node := fmt.Sprintf("mien_%s_%s", t.pipeline, codecs.TokenOf(camera))
	add := func(component string, e entity) {
		object := string(codecs.TokenOf(fmt.Sprintf("%s %q %q", component, p.Zone, e.Template)))
		e.Name = strings.TrimSpace(p.Zone + " " + e.Name)
		e.UniqueID = node + "_" + object
		e.StateTopic = t.state(camera, p.Zone)
		e.Availability = t.status()
		e.Device = device{[]string{node}, camera, "Mien"}
		into.set(strings.Join([]string{t.discovery, component, node, object, "config"}, "/"), asJSON(e))
	}
	for _, key := range []string{"people", "attention", "valence"} {
		add("sensor", entity{Name: key, Template: "{{ value_json." + key + " }}", StateClass: "measurement"})
	}
	add("sensor", entity{Name: "expression", Template: "{{ value_json.expression }}"})
	if p.Zone == "" {
		add("binary_sensor", entity{Name: "up", Template: "{{ 'ON' if value_json.up else 'OFF' }}", DeviceClass: "connectivity"})
	}
	for rule := range p.Rules {
		// A JSON string is a Jinja string too, so a name stays text.
		add("binary_sensor", entity{Name: rule, Template: fmt.Sprintf("{{ 'ON' if value_json.rules.get(%s) else 'OFF' }}", asJSON(rule))})
	}
}

func asJSON(value any) []byte {
	text, _ := json.Marshal(value) // It holds only text and finite numbers.
	return text
}
