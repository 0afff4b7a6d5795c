package topology

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"strings"

	"mien/codecs"
	"mien/codecs/video"
	"mien/models/descriptor"
	"mien/models/expression"
	"mien/models/face"
	"mien/stages/describe"
	"mien/topology/link"
	"mien/topology/spec"
)

// Model is an expression model's file, with the describe stage that feeds it.
type Model struct {
	expression.Card
	describe describe.Stage
	file     []byte
	digest   string
}

// ReadModel reads the model that a topology's stages name.
func ReadModel(stages spec.Stages) (m Model, err error) {
	name := stages.Infer.Model
	if m.file, m.Card, err = expression.Read(name); err != nil {
		return m, err
	}
	if m.describe.Describer, err = expression.NewDescriber(m.Card); err != nil {
		return m, fmt.Errorf("model %s: %w", name, err)
	}
	m.describe.Size = m.Size
	if m.describe.Kept, err = stages.Describe.Kept(m.Size); err != nil {
		return m, err
	}
	sum := sha256.Sum256(m.file)
	m.digest = hex.EncodeToString(sum[:8])
	return m, nil
}

// String names the model and its file.
func (m Model) String() string { return m.Name + " sha256:" + m.digest }

func (m Model) newRun() codecs.Run {
	run := codecs.Run{ID: codecs.NewRunID(), Labels: m.Labels, Models: map[string]string{
		"face": face.Models, "expression": m.String(),
	}}
	for _, d := range m.describe.Kept {
		run.Descriptors = descriptor.Kinds()
		run.Models[descriptor.Kind(d.Name)] = fmt.Sprintf("%s, %d×%d×%d", d.Name, d.Shape.C, d.Shape.H, d.Shape.W)
	}
	return run
}

func digest(values ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", values))
	return hex.EncodeToString(sum[:8])
}

// fingerprint sums up what decides a pipeline's rows. It leaves out passwords, and what may differ
// from host to host: paths, addresses to listen on, workers and batches.
func fingerprint(s *spec.Spec, model Model) link.Fingerprint {
	sources := map[string]string{}
	for _, source := range s.Sources {
		address := ""
		if source.Live() {
			address = source.Public()
		}
		sources[source.Name] = digest(address, source.FPS, source.FOV, source.Settings())
	}
	return link.Fingerprint{"model": model.digest, "sources": digest(sources), "stages": stagesDigest(s.Stages)}
}

// stagesDigest sums up the stages' settings that change rows.
func stagesDigest(s spec.Stages) string {
	return digest(s.Landmarks.Gaze, strings.Join(s.Describe.Descriptors, ","), s.Temporal)
}

// identity sums up a file and all that decides its rows. It is empty if the file cannot be read.
func (p *process) identity(source spec.Source) string {
	info, err := os.Stat(source.URL)
	switch {
	case source.Live():
		return "camera"
	case source.URL == video.Stdin, err == nil && !info.Mode().IsRegular():
		return rand.Text() // What a pipe gave cannot be had again.
	case err != nil:
		return ""
	}
	file, err := os.Open(source.URL)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := sha256.New()
	_, _ = io.CopyN(start, file, 64<<10) // It may be shorter.
	return digest(start.Sum(nil), info.Size(), source.FPS, source.FOV, source.Settings(), p.Duration, p.Model.digest, stagesDigest(p.spec.Stages))
}
