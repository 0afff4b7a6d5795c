package train

import (
	"errors"
	"math"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"

	"mien/codecs"
)

// order returns the indices of an epoch's samples. Balancing repeats those of rare labels, and leaves
// out as many of common ones.
func (d *descent) order(random *rand.Rand) (order []int) {
	samples, counts, total := d.Data.Train, map[int]float64{}, 0.0
	for _, s := range samples {
		counts[s.Label()]++
	}
	weight := func(i int) float64 { return math.Pow(counts[samples[i].Label()], -d.Balance) }
	for i := range samples {
		total += weight(i)
	}
	due := 0.5
	for _, i := range random.Perm(len(samples)) {
		for due += weight(i) * float64(len(samples)) / total; due >= 1; due-- {
			order = append(order, i)
		}
	}
	random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order
}

// fill puts the training samples with these indices into the program, augmented. They are augmented in
// order, so that the seed decides how, and then read on all threads.
func (d *descent) fill(indices []int, random *rand.Rand) error {
	var readers errgroup.Group
	readers.SetLimit(d.Threads)
	for place, index := range indices {
		face, err := d.Augmentation.apply(d.Data.Train[index].Face, random)
		if err != nil {
			return errors.Join(err, readers.Wait())
		}
		readers.Go(func() error { return d.put(place, index, face) })
	}
	return readers.Wait()
}

// put makes a view of the sample at an index the member of the batch at a place, and sets its target.
func (d *descent) put(place, index int, view codecs.Plane) error {
	sample := d.Data.Train[index]
	values, err := d.describer.Describe(view)
	if err != nil {
		return err
	}
	d.program.Put(place, values)
	target := d.targets[place*len(sample.Votes):]
	copy(target, sample.Votes)
	d.locality.labels[place] = sample.Label()
	var answer codecs.Floats
	switch {
	case d.answers != nil:
		answer = d.answers[index]
	case len(d.teachers) > 0:
		answer, err = d.teachers.Read(view)
	}
	if answer != nil && d.places != nil {
		answer = translate(answer, d.places, sample.Votes)
	}
	for i, p := range answer {
		target[i] = (target[i] + p) / 2
	}
	return err
}
