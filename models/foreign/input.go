package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"mien/models/expression"
	"mien/models/nn"
)

// input is what a file says of its network's input.
type input struct {
	nn.Port
	channelsLast bool
	// size and channels are 0 where the file leaves them free.
	size, channels int
}

func readInput(ports []nn.Port) (input, error) {
	if len(ports) != 1 {
		return input{}, fmt.Errorf("it has %d inputs, and an image classifier has one", len(ports))
	}
	in := input{Port: ports[0]}
	if !slices.Contains([]string{"FLOAT", "FLOAT16", "DOUBLE", "UINT8"}, in.Type) {
		return in, fmt.Errorf("its input has values of the type %s, and not floats or bytes", in.Type)
	}
	if len(in.Dims) != 4 {
		return in, fmt.Errorf("its input has %d dimensions, and a batch of images has 4", len(in.Dims))
	}
	channels, height, width := in.Dims[1], in.Dims[2], in.Dims[3]
	in.channelsLast = width == 1 || width == 3
	if in.channelsLast {
		height, width, channels = in.Dims[1], in.Dims[2], in.Dims[3]
	}
	switch {
	case channels != 0 && channels != 1 && channels != 3:
		return in, fmt.Errorf("its input has the shape %v, which is not that of images with 1 or 3 channels", in.Dims)
	case height != width && min(height, width) > 0:
		return in, fmt.Errorf("it reads images of %d×%d pixels, and Mien cuts square ones", width, height)
	}
	in.size = max(height, width)
	in.channels = channels
	return in, nil
}

// settle returns the settings with none left out, or says which is missing or wrong.
func (in input) settle(given, found Settings) (Settings, error) {
	if given.Standardise && (given.Mean != nil || given.Std != nil || given.Range != 0) {
		return given, errors.New("--standardise takes the place of --range, --mean and --std")
	}
	if given.Range == 0 && slices.Max(slices.Concat(given.Mean, given.Std, []float64{0})) > 1 {
		given.Range = 255
	}
	if in.Type == "UINT8" { // A network that reads bytes normalises them itself.
		found = Settings{Range: 255, Mean: []float64{0}, Std: []float64{1}}.or(found)
	}
	s := given.or(Settings{Size: in.size, Channels: in.channels}).or(found)
	if s.Colour == "gray" || s.Colour == "" && s.Channels == 1 {
		s.Colour = Grey
	}
	if s.Colour == Grey {
		s.Channels = cmp.Or(s.Channels, 1)
	}
	s = s.or(Settings{
		Channels: 3, Colour: RGB, Range: 1, Mean: []float64{0}, Std: []float64{1},
		Framing: expression.FER2013, Margin: new(0.0),
	})
	switch {
	case s.Size == 0:
		return s, errors.New("it does not say how large its images are: give --size")
	case in.size != 0 && s.Size != in.size:
		return s, fmt.Errorf("it reads images of %d pixels, and not of %d", in.size, s.Size)
	case s.Colour != RGB && s.Colour != BGR && s.Colour != Grey:
		return s, fmt.Errorf("--colour must be %s, %s or %s", RGB, BGR, Grey)
	case s.Channels != 1 && s.Channels != 3:
		return s, fmt.Errorf("it reads %d channels, and not 1 or 3", s.Channels)
	case s.Channels == 1 && s.Colour != Grey:
		return s, fmt.Errorf("it reads one channel, so --colour must be %s", Grey)
	case s.Standardise && in.Type == "UINT8":
		return s, errors.New("it reads bytes, which cannot be standardised")
	case s.Standardise:
		return s, nil
	}
	return s, s.checkNormalisation()
}

func (s Settings) checkNormalisation() error {
	for _, values := range [][]float64{s.Mean, s.Std} {
		if len(values) != 1 && len(values) != s.Channels {
			return fmt.Errorf("--mean and --std take one number, or one for each channel, of which it has %d", s.Channels)
		}
	}
	// NaN fails each comparison, and passes through Min and Max.
	all := slices.Concat(s.Mean, s.Std, []float64{s.Range})
	finite := slices.Min(all) > math.Inf(-1) && slices.Max(all) < math.Inf(1)
	if !finite || min(slices.Min(s.Std), s.Range) <= 0 {
		return errors.New("--range, --mean and --std must be numbers, and --range and --std above 0")
	}
	return nil
}
