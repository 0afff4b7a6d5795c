package expression

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"mien/models/backbone"
	"mien/models/descriptor"
	"mien/models/nn"
)

// builder is a network in the making. A wrong option is noted, and its default stands in.
type builder struct {
	Network
	classes int
	given   map[string]string
	errs    []error
}

func newBuilder(d Design) *builder {
	b := &builder{classes: len(d.Labels), given: d.Options}
	d.Options = map[string]string{}
	b.Graph, b.Card = &nn.Graph{}, Card{Format: format, Design: d, Crop: FER2013}
	return b
}

func (b *builder) fail(format string, values ...any) {
	b.errs = append(b.errs, fmt.Errorf(format, values...))
}

func (b *builder) text(option, usual string) string {
	b.Card.Options[option] = cmp.Or(b.given[option], usual)
	return b.Card.Options[option]
}

func (b *builder) choice(option, usual string, choices ...string) string {
	value := b.text(option, usual)
	if !slices.Contains(choices, value) {
		b.fail("%s must be %s", option, strings.Join(choices, " or "))
		return usual
	}
	return value
}

func (b *builder) number(option string, usual, least, most float64) float64 {
	value, err := strconv.ParseFloat(b.text(option, fmt.Sprint(usual)), 64)
	if err != nil || !(value >= least && value <= most) {
		b.fail("%s must be a number from %g to %g", option, least, most)
		return usual
	}
	return value
}

// side reads the side in pixels to which faces are scaled before they are described. It comes first.
func (b *builder) side(usual, least int) {
	b.Card.Input = int(b.number("input", float64(max(usual, least)), float64(least), maxSize))
}

// widths reads the option that multiplies a network's channels.
func (b *builder) widths() func(channels int) int {
	width := b.number("width", 1, 0.25, 8)
	return func(channels int) int { return int(math.Ceil(width * float64(channels))) }
}

// in adds the input that the descriptor with this name feeds.
func (b *builder) in(name string) *nn.Layer {
	d, err := descriptor.New(name, b.Card.Input)
	if err != nil {
		b.errs, d.Shape = append(b.errs, err), nn.Shape{C: 1, H: 1, W: 1}
	}
	b.Card.Descriptors = append(b.Card.Descriptors, name)
	return b.Input(name, d.Shape)
}

// imageNet returns a backbone, and the percentage of its depth to use.
func (b *builder) imageNet(name string, depth int) (backbone.Backbone, int) {
	b.Backbone = name
	return backbone.Named(name), int(b.number("depth", float64(depth), 10, 100))
}

// colour is the grey face as the three channels that an ImageNet network takes.
func (b *builder) colour() *nn.Layer {
	image := b.in("image")
	return nn.Concat(image, image, image)
}

func strided(x *nn.Layer, size, channels, stride int) *nn.Layer {
	return x.Conv(channels, nn.Same(size).Every(stride))
}
