package monitor

import (
	"errors"
	"slices"
	"sync"
	"time"

	"mien/codecs"
	"mien/sinks/dashboard"
	"mien/stages/detect"
	"mien/topology/link"
)

const (
	// scenePatience is how long a request for a scene waits for the camera's next frame.
	scenePatience = 1900 * time.Millisecond
	// sceneGap is the least time between two scenes of a camera, however many pages are open.
	sceneGap = 500 * time.Millisecond
	// mostWaiting is the most requests that wait for one camera.
	mostWaiting = 64
)

// sceneRequest asks for the next frame of a camera, and says what the asking process may show of it.
type sceneRequest struct{ dashboard.Privacy }

// sceneTopic leads to the worker that reads a camera. The answer, a codecs.Scene, goes straight back to the
// asker's inbox, which no stream of JetStream takes in.
func sceneTopic(camera string) link.Topic[sceneRequest] {
	return link.Topic[sceneRequest]("scene." + codecs.TokenOf(camera))
}

// Lookout shows one camera's frames to the dashboards that ask. It keeps no frame, and does nothing while none asks.
type Lookout struct {
	Filter detect.Filter
	// Privacy is that of this process's topology. A scene has only what the asker's allows too.
	Privacy dashboard.Privacy

	mutex   sync.Mutex
	waiting []waiter
	// shown is when the last scene was made.
	shown time.Time
}

type waiter struct {
	sceneRequest
	reply func(any)
	asked time.Time
}

// Answer takes requests for a camera until stop is called.
func (l *Lookout) Answer(bus link.Bus, camera string) (stop func(), err error) {
	return sceneTopic(camera).Subscribe(bus, l.wait)
}

func (l *Lookout) wait(request sceneRequest, reply func(any)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	newest := l.waiting[max(len(l.waiting)+1-mostWaiting, 0):]
	l.waiting = append(slices.Clone(newest), waiter{request, reply, time.Now()})
}

// due takes the requests that the current frame is to answer.
func (l *Lookout) due() []waiter {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.waiting == nil || time.Since(l.shown) < sceneGap {
		return nil
	}
	due := slices.DeleteFunc(l.waiting, func(w waiter) bool { return time.Since(w.asked) > scenePatience })
	l.waiting = nil
	l.shown = time.Now()
	return due
}

// Look is the camera's detect.Onlooker.
func (l *Lookout) Look(f *codecs.Frame, survey detect.Survey) {
	due := l.due()
	if len(due) == 0 {
		return
	}
	faces := sync.OnceValues(func() ([]codecs.SeenFace, error) { return survey(f) })
	picture := sync.OnceValues(func() ([]byte, error) { return preview(f) })
	for _, w := range due {
		scene := l.Filter.Scene(f)
		var facesErr, pictureErr error
		if l.Privacy.Faces && w.Faces {
			scene.Faces, facesErr = faces()
		}
		if l.Privacy.Pictures && w.Pictures {
			scene.Picture, pictureErr = picture()
		}
		scene.Failure = f.Failure
		if err := errors.Join(facesErr, pictureErr); err != nil {
			scene.Failure = err.Error()
		}
		w.reply(scene)
	}
}
