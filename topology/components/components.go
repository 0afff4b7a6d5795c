// Package components lists the stages and the sinks that Mien has. A new one needs a line here, and
// nothing else outside its own package.
package components

import (
	"mien/sinks"
	"mien/sinks/files"
	"mien/sinks/flight"
	"mien/sinks/mqtt"
	"mien/sinks/pipe"
	"mien/sinks/subject"
	"mien/sinks/webhook"
	"mien/stages"
	"mien/stages/describe"
	"mien/stages/infer"
	"mien/stages/landmarks"
	"mien/stages/temporal"
)

// Stages are those between detect and the sinks, in the order in which a frame meets them.
var Stages = []stages.Declaration{
	landmarks.Declaration,
	describe.Declaration,
	infer.Declaration,
	temporal.Declaration,
}

// Sinks are those that a topology can name. The first type is the default.
var Sinks = []sinks.Declaration{
	files.Declaration,
	pipe.Declaration,
	subject.Declaration,
	flight.Declaration,
	webhook.Declaration,
	mqtt.Declaration,
}
