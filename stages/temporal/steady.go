package temporal

import (
	"math"

	"mien/codecs"
)

// oneEuro is the 1€ filter of Casiez, Roussel and Vogel: a low-pass filter that opens up as its input
// speeds up, so that it neither jitters at rest nor lags in motion.
type oneEuro struct{ value, input, speed float64 }

// read returns the filtered value. Each brisk units a second of speed add 1 Hz to the cutoff.
func (f *oneEuro) read(v float32, gap, brisk float64) float32 {
	const restCutoff, speedTau, restart = 0.5, 0.12, 0.5
	if gap > restart {
		*f = oneEuro{value: float64(v), input: float64(v)}
		return v
	}
	f.speed += share(gap, speedTau) * ((float64(v)-f.input)/gap - f.speed)
	f.input = float64(v)
	cutoff := restCutoff + math.Abs(f.speed)/brisk
	f.value += (f.input - f.value) * gap / (gap + 1/(2*math.Pi*cutoff))
	return float32(f.value)
}

// steadier filters a face's landmarks, pose and position.
type steadier struct {
	landmarks      [2 * codecs.LandmarkPoints]oneEuro
	pose, position [3]oneEuro
}

func (s *steadier) read(face *codecs.Face, gap float64) {
	size := max(face.Box.W, face.Box.H, 1)
	for i, v := range face.Landmarks {
		face.Landmarks[i] = s.landmarks[i].read(v, gap, size/100)
	}
	// Upside down, roll passes from 180° to -180°, which is no jump.
	lastRoll := s.pose[2].input
	face.Pose.Roll = float32(lastRoll + math.Remainder(float64(face.Pose.Roll)-lastRoll, 360))
	for i, angle := range []*float32{&face.Pose.Yaw, &face.Pose.Pitch, &face.Pose.Roll} {
		*angle = s.pose[i].read(*angle, gap, 4)
	}
	face.Pose.Roll = float32(math.Remainder(float64(face.Pose.Roll), 360))
	for i, v := range face.Position[:min(len(face.Position), len(s.position))] {
		face.Position[i] = s.position[i].read(v, gap, 30)
	}
}

// mood is the smoothed expression.
type mood struct {
	probabilities codecs.Floats
	label         int
}

// read moves the smoothed probabilities toward the face's, less so for a poor face. Another label
// takes over once it clearly leads.
func (m *mood) read(face *codecs.Face, gap float64) {
	const tau, lead = 0.16, 0.3
	if m.probabilities == nil {
		m.probabilities, m.label = make(codecs.Floats, len(face.Probabilities)), face.Probabilities.Top()
	}
	move := float32(share(gap*min(max(float64(face.Quality)/codecs.GoodQuality, 0.2), 1), tau))
	for i, p := range face.Probabilities {
		m.probabilities[i] += move * (p - m.probabilities[i])
	}
	if top := m.probabilities.Top(); m.probabilities[top] > m.probabilities[m.label]+lead {
		m.label = top
	}
	face.Smooth = new(m.label)
}
