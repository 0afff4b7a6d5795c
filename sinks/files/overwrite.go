package files

import (
	"slices"

	"mien/codecs"
)

// waitsToOverwrite reports whether the folders still hold the results that this run is to replace.
func (f *Folder) waitsToOverwrite() bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.held != nil
}

// hold keeps marks in memory. An epoch with no frame leaves nothing that the next needs, so a camera
// that stays down takes no more room with time.
func (f *Folder) hold(marks []*codecs.Frame) {
	for _, mark := range marks {
		if mark.Seq == 0 {
			delete(f.held, mark.Stream)
		}
		if held := f.held[mark.Stream]; len(held) > 0 && held[len(held)-1].Down && held[len(held)-1].Events == nil {
			f.held[mark.Stream] = held[:len(held)-1] // It only told the time.
		}
		copied := *mark
		f.held[mark.Stream] = append(f.held[mark.Stream], &copied)
		advance(f.streams, mark)
	}
}

// overwrite clears the folders, and returns the marks that were held, with frames after them.
func (f *Folder) overwrite(frames []*codecs.Frame) ([]*codecs.Frame, error) {
	if err := f.store.overwrite(); err != nil {
		return nil, err
	}
	var marks []*codecs.Frame
	for _, held := range f.held {
		marks = append(marks, held...)
	}
	f.held = nil
	return slices.Concat(marks, frames), nil
}
