package face

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"sync"

	"mien/codecs"
	"mien/models/descriptor"
	"mien/models/inference"
)

// The file of the action units' network, as package units makes it. It has an input for each of
// UnitRegions, and its output has a logit for each of their units in turn.
const (
	// UnitsPatch is the side of the aligned face from which the regions are taken, in pixels.
	UnitsPatch = 48
	// RegionSize is the side of half a region, and RegionValues the length of a region's input.
	RegionSize   = 20
	RegionValues = 2 * RegionSize * RegionSize
	UnitsOutput  = "units"
)

// UnitRegion is a band of the aligned face. Its units are read from its pixels alone.
type UnitRegion struct {
	Name string
	// Inset and Top are the pixels beside the band and above it.
	Inset, Top int
	// Units are places in codecs.Units.
	Units []int
}

// UnitRegions are the upper face, from the forehead to the cheeks, and the lower one, from the nostrils down.
var UnitRegions = [...]UnitRegion{
	{"upper", 5, 6, []int{codecs.AU01, codecs.AU02, codecs.AU04, codecs.AU05, codecs.AU06, codecs.AU07, codecs.AU45, codecs.AU09}},
	{"lower", 8, 28, []int{codecs.AU12, codecs.AU15, codecs.AU20, codecs.AU25, codecs.AU26, codecs.AU10, codecs.AU17}},
}

// UnitLogits has the place in codecs.Units of each value of the network's output.
var UnitLogits = slices.Concat(UnitRegions[0].Units, UnitRegions[1].Units)

// Describe writes the region's input: its left half, and the mirror image of its right half. Each half is
// normalised by itself, so that light from one side counts for little.
func (r UnitRegion) Describe(aligned codecs.Plane, out []float32) error {
	for side, left := range [...]int{r.Inset, UnitsPatch - r.Inset - RegionSize} {
		pixels := aligned.Pix[r.Top*aligned.Stride+left:]
		half := codecs.Plane{Pix: pixels, Width: RegionSize, Height: RegionSize, Stride: aligned.Stride}
		if err := descriptor.Image(half, out[side*RegionValues/2:]); err != nil {
			return err
		}
	}
	for row := range slices.Chunk(out[RegionValues/2:RegionValues], RegionSize) {
		slices.Reverse(row)
	}
	return nil
}

// UnitReader is our own network for action units. It is safe for concurrent use.
type UnitReader struct {
	session *inference.Session
	scratch sync.Pool
}

// unitInputs has a tensor for each of UnitRegions.
type unitInputs [len(UnitRegions)]inference.Tensor

// NewUnitReader loads a file from mien train units.
func NewUnitReader(file []byte, device inference.Device) (*UnitReader, error) {
	var names []string
	for _, region := range UnitRegions {
		names = append(names, region.Name)
	}
	session, err := inference.Open(file, device, names, []string{UnitsOutput})
	if err != nil {
		return nil, err
	}
	return &UnitReader{session: session, scratch: sync.Pool{New: func() any { return new(unitInputs) }}}, nil
}

// unitsFile is made by models/remake.sh.
//
//go:embed units.onnx
var unitsFile []byte

// OpenUnitReader loads the built-in network.
func OpenUnitReader(device inference.Device) (*UnitReader, error) {
	return NewUnitReader(unitsFile, device)
}

// Close frees the network.
func (r *UnitReader) Close() { r.session.Close() }

// Logits returns the network's output for an aligned face.
func (r *UnitReader) Logits(aligned codecs.Plane) ([]float32, error) {
	if aligned.Width != UnitsPatch || aligned.Height != UnitsPatch {
		return nil, fmt.Errorf("a face arrived with %d×%d pixels, and action units need %[3]d×%[3]d",
			aligned.Width, aligned.Height, UnitsPatch)
	}
	inputs := r.scratch.Get().(*unitInputs)
	defer r.scratch.Put(inputs)
	for i, region := range UnitRegions {
		inputs[i].Resize(1, 2, RegionSize, RegionSize)
		if err := region.Describe(aligned, inputs[i].Data); err != nil {
			return nil, err
		}
	}
	var output [1]inference.Tensor
	output[0].Resize(1, len(UnitLogits), 1, 1)
	return output[0].Data, r.session.Run(inputs[:], output[:])
}

// Read returns each of codecs.Units for an aligned face. AU17 is NaN, because it fails its check.
func (r *UnitReader) Read(aligned codecs.Plane) (codecs.Floats, error) {
	logits, err := r.Logits(aligned)
	if err != nil {
		return nil, err
	}
	units := make(codecs.Floats, len(codecs.Units))
	for i, unit := range UnitLogits {
		units[unit] = codecs.FullAction * sigmoid(logits[i])
	}
	units[codecs.AU17] = float32(math.NaN())
	return units, nil
}
