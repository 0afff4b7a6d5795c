package units

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mien/codecs"
	"mien/codecs/sheet"
	"mien/models/dataset"
	"mien/models/follower"
)

// Photo is a face with its sharp mesh, and what people took its expression to be.
type Photo struct {
	follower.Face
	votes votes
	// subject is the person, or else a name that only this photo has.
	subject string
}

// ReadPhotos returns the faces of a folder that have a mesh in a file from meshes.py. The folder has a
// labels.csv with each photo's path, label and subject, or is that of FER+. read decodes a photo.
func ReadPhotos(folder, meshFile string, read func(path string) (codecs.Plane, error)) (photos []Photo, err error) {
	meshes, err := readMeshes(meshFile)
	if err != nil {
		return nil, err
	}
	labels := filepath.Join(folder, "labels.csv")
	if _, err := os.Stat(labels); err != nil {
		return readFERPlus(folder, meshes)
	}
	err = sheet.Read(labels, []string{"path", "label", "subject"}, func(row sheet.Row) (err error) {
		path, label, subject := row.Cells[0], row.Cells[1], row.Cells[2]
		if !slices.Contains(expressions[:], label) {
			return fmt.Errorf("the label %q is not one of %v", label, expressions)
		}
		photo := Photo{subject: filepath.Base(folder) + "/" + subject}
		photo.votes[slices.Index(expressions[:], label)] = 1
		photo.Mesh = meshes[path]
		if photo.Mesh.Floats != nil {
			photo.Photo, err = read(filepath.Join(folder, path))
			photos = append(photos, photo)
		}
		return err
	})
	return photos, err
}

func readFERPlus(folder string, meshes map[string]codecs.Mesh) (photos []Photo, err error) {
	set, err := dataset.FERPlus(folder)
	if err != nil {
		return nil, fmt.Errorf("%s has no labels.csv, and is not FER+: %w", folder, err)
	}
	for _, sample := range slices.Concat(set.Train, set.Disputed) {
		photo := Photo{Face: follower.Face{Photo: sample.Face, Mesh: meshes[sample.Subject]}, subject: sample.Subject}
		for i, share := range sample.Votes {
			photo.votes[i] = float64(share)
		}
		if photo.Mesh.Floats != nil {
			photos = append(photos, photo)
		}
	}
	return photos, nil
}

func readMeshes(path string) (map[string]codecs.Mesh, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	meshes, err := parseMeshes(bufio.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("%s is not a file from meshes.py: %w", path, err)
	}
	return meshes, nil
}

// parseMeshes returns each photo's mesh by its name.
func parseMeshes(file *bufio.Reader) (map[string]codecs.Mesh, error) {
	meshes := map[string]codecs.Mesh{}
	for {
		name, err := file.ReadString('\n')
		if name == "" && errors.Is(err, io.EOF) {
			return meshes, nil
		}
		values := make([]float32, 3*codecs.MeshPoints)
		if err := binary.Read(file, binary.LittleEndian, values); err != nil {
			return nil, fmt.Errorf("mesh %d is cut off: %w", len(meshes)+1, err)
		}
		if slices.ContainsFunc(values, func(v float32) bool { return !(math.Abs(float64(v)) < 1e6) }) {
			return nil, fmt.Errorf("mesh %d lies at no real place", len(meshes)+1)
		}
		meshes[strings.TrimSuffix(name, "\n")] = codecs.Mesh{Floats: values}
	}
}
