package decode

import (
	"context"

	"mien/codecs"
)

// Name is the stage's.
const Name = "decode"

// FileSource is a file as a stages.Source.
type FileSource struct {
	Path      string
	Selection Selection
	Threads   int
	// Progress is told the share of the file that has been read.
	Progress func(share float64)

	// file is nil until an epoch asks for its first frame.
	file *File
}

// Seek goes back to the first frame, from which the stages get their state back.
func (s *FileSource) Seek(codecs.Position) { s.Close() }

// Next implements stages.Source. The file stays open for as long as the first call's ctx lasts.
func (s *FileSource) Next(ctx context.Context) (*codecs.Frame, *codecs.Outcome) {
	if s.file == nil {
		file, err := OpenFile(ctx, s.Path, s.Selection, s.Threads)
		if err != nil {
			return nil, codecs.Stopped(err)
		}
		s.file = file
	}
	s.Progress(s.file.Progress())
	return s.file.Next()
}

// Close implements stages.Source.
func (s *FileSource) Close() {
	if s.file != nil {
		s.file.Close()
		s.file = nil
	}
}

// CameraSource is a real or a simulated camera as a stages.Source.
type CameraSource struct {
	// Live needs no From.
	Live   Live
	camera *Camera
}

// Seek connects in the first epoch. The camera then stays connected from one epoch to the next.
func (s *CameraSource) Seek(stored codecs.Position) {
	if s.camera == nil {
		s.Live.From = stored
		s.camera = OpenCamera(s.Live)
	}
}

// Next implements stages.Source.
func (s *CameraSource) Next(ctx context.Context) (*codecs.Frame, *codecs.Outcome) {
	return s.camera.Next(ctx)
}

// Close implements stages.Source.
func (s *CameraSource) Close() {
	if s.camera != nil {
		s.camera.Close()
	}
}
