package train

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"

	"mien/codecs"
	"mien/models/autodiff"
	"mien/models/dataset"
	"mien/models/expression"
)

// adversarial is how the generator and its critic descend. An epoch is a pass over the pairs.
var adversarial = Method{Optimiser: adam, Epochs: 200, Batch: 8, Rate: 0.002, Momentum: 0.5,
	Augmentation: Augmentation{Turn: 14, Zoom: 0.15, Stretch: 0.05, Shift: 0.07, Gamma: 0.35}}

// teachGenerator trains the network's generator to make faces neutral, against a critic of patches.
// Every tenth person is held back.
func (t *trainer) teachGenerator(ctx context.Context) error {
	var subjects []string
	var pairs, held []dataset.Pair
	for _, p := range t.Pairs {
		if !slices.Contains(subjects, p.Subject) {
			subjects = append(subjects, p.Subject)
		}
		if slices.Index(subjects, p.Subject)%10 == 0 {
			held = append(held, p)
		} else {
			pairs = append(pairs, p)
		}
	}
	if len(pairs) == 0 {
		return fmt.Errorf("%s first learns to make faces neutral: give --pairs a folder with neutral/NAME and EXPRESSION/NAME for two people or more", t.Model)
	}
	gan := expression.NewGAN(t.network.Card)
	gan.Generator.Share(t.network.Generator)
	gan.Generator.Initialise(t.random(0))
	if err := t.contest(ctx, gan, pairs); err != nil {
		return err
	}
	return t.showGenerator(gan, held)
}

// contest alternates the two players' steps. The critic's batch has each real pair and then its made one.
func (t *trainer) contest(ctx context.Context, gan expression.GAN, pairs []dataset.Pair) error {
	const likeness = 100 // θ, the weight of the distance to the true neutral face
	batch, pixels, verdict := adversarial.Batch, gan.Neutral.Len(), gan.Verdict.H*gan.Verdict.W
	made, genuine := slices.Repeat([]float32{1, 0}, verdict), slices.Repeat([]float32{0, 1}, verdict)
	critic, err := autodiff.Training(gan.Critic, t.settings(2*batch), &autodiff.Loss{
		Of: gan.Critic.Outputs[0].Layer, Measure: autodiff.CrossEntropy, Weight: 1, Targets: slices.Repeat(slices.Concat(genuine, made), batch),
	})
	if err != nil {
		return err
	}
	defer critic.Close()
	faces, neutrals := make([][]float32, batch), make([]float32, batch*pixels)
	generator, err := autodiff.Training(gan.Generator, t.settings(batch),
		&autodiff.Loss{Of: gan.Verdict, Measure: autodiff.CrossEntropy, Weight: 1, Targets: slices.Repeat(genuine, batch)},
		&autodiff.Loss{Of: gan.Neutral, Measure: autodiff.Absolute, Weight: likeness, Targets: neutrals, Seen: func(made []float32) {
			for i, face := range faces {
				critic.Put(2*i, slices.Concat(face, neutrals[i*pixels:][:pixels]))
				critic.Put(2*i+1, slices.Concat(face, made[i*pixels:][:pixels]))
			}
		}})
	if err != nil {
		return err
	}
	defer generator.Close()

	random, steps := t.random(math.MaxInt32), max(adversarial.Epochs*len(pairs)/batch, 1)
	ofGenerator, ofCritic := newMoments(gan.Generator), newMoments(gan.Critic)
	for step := 1; step <= steps; step++ {
		for i := range faces {
			pair, view := pairs[random.IntN(len(pairs))], random.Uint64()
			if i%4 == 0 { // A neutral face is to stay as it is.
				pair.Face = pair.Neutral
			}
			face, faceErr := t.viewed(pair.Face, view)
			neutral, neutralErr := t.viewed(pair.Neutral, view)
			if err := errors.Join(faceErr, neutralErr, ctx.Err()); err != nil {
				return err
			}
			faces[i] = face
			generator.Put(i, face)
			copy(neutrals[i*pixels:], neutral)
		}
		if err := errors.Join(generator.Run(), critic.Run()); err != nil {
			return err
		}
		adversarial.step(generator, ofGenerator, step, steps, 1)
		adversarial.step(critic, ofCritic, step, steps, 1)
		t.OnStep(step, steps)
	}
	return nil
}

// viewed describes a face after the augmentation that a seed picks.
func (t *trainer) viewed(face codecs.Plane, seed uint64) ([]float32, error) {
	face, err := adversarial.Augmentation.apply(face, rand.New(rand.NewPCG(seed, 0)))
	if err != nil {
		return nil, err
	}
	return t.describer.Describe(face)
}

// showGenerator tells how near the generator brings some faces to their neutral ones. Its sheet has
// a column for each: the face, what was made of it, and the true neutral face.
func (t *trainer) showGenerator(gan expression.GAN, pairs []dataset.Pair) error {
	program, err := autodiff.Forward(gan.Generator, 1, t.Threads)
	if err != nil {
		return err
	}
	defer program.Close()
	side, before, after := gan.Neutral.W, 0.0, 0.0
	sheet := image.NewGray(image.Rect(0, 0, side*len(pairs), 3*side))
	for column, pair := range pairs {
		face, faceErr := t.describer.Describe(pair.Face)
		neutral, neutralErr := t.describer.Describe(pair.Neutral)
		if err := errors.Join(faceErr, neutralErr); err != nil {
			return err
		}
		program.Put(0, face)
		if err := program.Run(); err != nil {
			return err
		}
		for i, made := range program.Output() {
			before, after = before+math.Abs(float64(face[i]-neutral[i])), after+math.Abs(float64(made-neutral[i]))
			for row, grey := range []float32{face[i], made, neutral[i]} {
				sheet.Pix[sheet.PixOffset(column*side+i%side, row*side+i/side)] = byte(255 * min(max(grey, 0), 1))
			}
		}
	}
	levels := 255 / float64(side*side*len(pairs))
	t.OnResult(fmt.Sprintf("generator: %d held-back faces are %.1f grey levels from their neutral ones, and %.1f after it", len(pairs), before*levels, after*levels))
	if t.OnSheet == nil {
		return nil
	}
	return t.OnSheet(sheet)
}
