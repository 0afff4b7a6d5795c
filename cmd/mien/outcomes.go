package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"mien/codecs"
)

// outcomes prints a line for each input that failed or was damaged, and counts them. Its methods
// are safe for concurrent use.
type outcomes struct {
	bar                 *progress
	mutex               sync.Mutex
	faults, interrupted int
}

func (o *outcomes) ended(name string, outcome codecs.Outcome) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	switch outcome.Status {
	case codecs.Complete:
		if outcome.Cause != "" { // Something had to be assumed.
			o.bar.clear()
			fmt.Fprintf(os.Stderr, "mien: %s: %s\n", printable(name), printable(outcome.Cause))
		}
	case codecs.Interrupted:
		o.interrupted++
	case codecs.Failed, codecs.Damaged:
		o.faults++
		o.bar.clear()
		tellFault("mien: ", printable(name)+": "+printable(outcome.Cause))
	}
}

func (o *outcomes) unusable(name string, cause error) {
	o.ended(name, codecs.Outcome{Status: codecs.Failed, Cause: cause.Error()})
}

// printable quotes text that would break the line or steer the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
