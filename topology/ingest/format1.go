package ingest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"strings"

	"mien/stages/describe"
	"mien/stages/landmarks"
	"mien/stages/temporal"
	"mien/topology/spec"
)

// format1Identity returns the digest by which a folder of format 1 knows a file with its settings. The
// texts below are that format: they look like Go, but never change with the code.
func (in *Ingest) format1Identity(source spec.Source) string {
	file, err := os.Open(source.URL)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	start := sha256.New()
	_, _ = io.CopyN(start, file, 64<<10) // The file may be shorter.

	overTime := spec.SettingsOf[temporal.Settings](&in.Spec.Stages)
	stages := format1Digest("%t, %q, spec.Temporal{Calibrate:%t, Window:%d, AggregatesOnly:%d}",
		spec.SettingsOf[landmarks.Settings](&in.Spec.Stages).Gaze,
		strings.Join(spec.SettingsOf[describe.Settings](&in.Spec.Stages).Descriptors, ","),
		overTime.Calibrate, overTime.Window, overTime.AggregatesOnly)
	search := fmt.Sprintf("detect.Settings{MinFace:%#v, Zones:detect.Zones{Watch:%s, Ignore:%s}}",
		source.MinFace, format1Zones(source.Zones.Watch), format1Zones(source.Zones.Ignore))
	bytes := strings.Replace(fmt.Sprintf("%#v", start.Sum(nil)), "[]byte", "[]uint8", 1)
	return format1Digest("%s, %d, %#v, %#v, %s, %d, %q, %q",
		bytes, info.Size(), source.FPS, source.FOV, search, in.Duration, in.Plan.Model.Digest, stages)
}

func format1Digest(format string, values ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "[]interface {}{"+format+"}", values...))
	return hex.EncodeToString(sum[:8])
}

func format1Zones(polygons []spec.Polygon) string {
	if len(polygons) == 0 {
		return "[]detect.Zone(nil)"
	}
	var zones []string
	for _, polygon := range polygons {
		var corners []string
		for _, corner := range polygon {
			corners = append(corners, fmt.Sprintf("codecs.Point{X:%#v, Y:%#v}", corner[0], corner[1]))
		}
		zones = append(zones, "detect.Zone{"+strings.Join(corners, ", ")+"}")
	}
	return "[]detect.Zone{" + strings.Join(zones, ", ") + "}"
}
