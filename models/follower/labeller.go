package follower

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"mien/codecs"
	"mien/models/face"
)

// Labeller labels many photos, and remembers each one's mesh. It is for one goroutine at a time.
type Labeller struct {
	Networks *face.Networks
	Threads  int
	// known has the mesh of each photo by its hash. The mesh is empty where none fits.
	known map[[sha256.Size]byte]codecs.Floats
}

// Load takes up the meshes that Save wrote to a file, if that exists.
func (l *Labeller) Load(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	decoder, err := cbor.DecOptions{MaxMapPairs: len(data) + 16}.DecMode()
	if err != nil {
		return err
	}
	if err := decoder.Unmarshal(data, &l.known); err != nil {
		return fmt.Errorf("%s is not a file of meshes: %w", path, err)
	}
	for _, mesh := range l.known {
		if len(mesh) != 0 && len(mesh) != meshValues {
			return fmt.Errorf("%s is not a file of meshes: one has %d values", path, len(mesh))
		}
	}
	return nil
}

// Save writes the meshes to a file. It holds no pixels.
func (l *Labeller) Save(path string) error {
	data, err := cbor.Marshal(l.known)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600)
}

// Faces returns the photos that Google's mesh fits, with their meshes.
func (l *Labeller) Faces(ctx context.Context, photos []codecs.Plane) (faces []Face, err error) {
	hashes := make([][sha256.Size]byte, len(photos))
	meshes := make([]codecs.Floats, len(photos))
	var labellers errgroup.Group
	labellers.SetLimit(max(l.Threads, 1))
	for i, photo := range photos {
		labellers.Go(func() error {
			hashes[i] = sha256.Sum256(photo.Pix)
			known, ok := l.known[hashes[i]]
			if ok || ctx.Err() != nil {
				meshes[i] = known
				return ctx.Err()
			}
			mesh, err := Label(l.Networks, photo)
			meshes[i] = mesh.Floats
			return err
		})
	}
	if err := labellers.Wait(); err != nil {
		return nil, err
	}
	if l.known == nil {
		l.known = map[[sha256.Size]byte]codecs.Floats{}
	}
	for i, mesh := range meshes {
		l.known[hashes[i]] = mesh
		if len(mesh) > 0 {
			faces = append(faces, Face{Photo: photos[i], Mesh: codecs.Mesh{Floats: mesh}, Review: reviewOf(hashes[i])})
		}
	}
	return faces, nil
}

// Turned returns a turned copy of each sharp face that looks aside and of half of the rest, if Google's
// mesh fits the copy.
func (l *Labeller) Turned(ctx context.Context, faces []Face) ([]Face, error) {
	var photos []codecs.Plane
	for i, f := range faces {
		wanted := i%2 == 0 || math.Abs(f.yaw()) > 8
		if !wanted || !f.sharp() || f.Review != nil {
			continue
		}
		photo, err := f.Turned(uint64(i))
		if err != nil {
			return nil, err
		}
		photos = append(photos, photo)
	}
	return l.Faces(ctx, photos)
}
