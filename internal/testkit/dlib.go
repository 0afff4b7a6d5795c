package testkit

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// DlibPhoto is a photo of the data set dlib-faces, with its labels.
type DlibPhoto struct {
	// File is the photo's name in the data set's folder.
	File  string `xml:"file,attr"`
	Faces []struct {
		// Points are the 68 landmarks, counted from the centre of the first pixel.
		Points []struct {
			X float64 `xml:"x,attr"`
			Y float64 `xml:"y,attr"`
		} `xml:"part"`
	} `xml:"box"`
}

// DlibPhotos returns all photos of dlib-faces.
func DlibPhotos(t testing.TB) (photos []DlibPhoto) {
	for _, split := range []string{"training", "testing"} {
		var set struct {
			Photos []DlibPhoto `xml:"images>image"`
		}
		// The first line declares an encoding that encoding/xml does not know, and the rest is ASCII.
		_, text, _ := strings.Cut(Read(t, Data(t, "dlib-faces/"+split+"_with_face_landmarks.xml")), "?>")
		require.NoError(t, xml.Unmarshal([]byte(text), &set))
		photos = append(photos, set.Photos...)
	}
	return photos
}
