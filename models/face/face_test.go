package face_test

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"mien/codecs"
	kit "mien/internal/testkit"
	"mien/models/face"
	"mien/models/inference"
	"mien/stages/decode"
)

func vector(m codecs.Mesh, i int) r3.Vec {
	return r3.Vec{X: m.Point(i).X, Y: m.Point(i).Y, Z: m.Depth(i)}
}

// TestMeanMesh averages the meshes of the neutral faces, each about its own centre and in units of
// the distance between its outer eye corners.
func TestMeanMesh(t *testing.T) {
	paths, err := filepath.Glob(kit.Data(t, "london/neutral") + "/*.jpg")
	require.NoError(t, err)
	networks, err := face.Open(inference.CPU)
	require.NoError(t, err)
	defer networks.Close()

	var sums [codecs.MeshPoints]r3.Vec
	for _, path := range paths {
		file, err := decode.OpenFile(t.Context(), path, decode.Selection{}, 1)
		require.NoError(t, err)
		frame, _ := file.Next()
		file.Close()
		side := float64(frame.Width)
		found, err := networks.Detect(frame.Picture, face.Region{Centre: codecs.Point{X: side / 2, Y: side / 2}, Side: side}.View(128))
		require.NoError(t, err)
		fit, err := networks.Fit(frame.Picture, found[0].Region())
		require.NoError(t, err)
		fit, err = networks.Fit(frame.Picture, fit.Region())
		require.NoError(t, err)
		frame.DropPicture()
		mesh, centre := fit.Mesh, r3.Vec{}
		for i := range sums {
			centre = r3.Add(centre, r3.Scale(1.0/codecs.MeshPoints, vector(mesh, i)))
		}
		unit := r3.Norm(r3.Sub(vector(mesh, 33), vector(mesh, 263))) * float64(len(paths))
		for i := range sums {
			sums[i] = r3.Add(sums[i], r3.Scale(1/unit, r3.Sub(vector(mesh, i), centre)))
		}
	}
	var mean, stored []float64
	for _, p := range sums {
		mean = append(mean, math.Round(p.X*1e4)/1e4, math.Round(p.Y*1e4)/1e4, math.Round(p.Z*1e4)/1e4)
	}
	text, err := json.Marshal(mean)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(kit.Generated(t, "mean.json", string(text)+"\n")), &stored))
	require.InDeltaSlice(t, mean, stored, 0.003)
}

func TestHeadPoseRecoversATurn(t *testing.T) {
	var mean codecs.Mesh
	require.NoError(t, json.Unmarshal([]byte(kit.Read(t, "mean.json")), &mean.Floats))
	rapid.Check(t, func(t *rapid.T) {
		angle := rapid.Float64Range(-70, 70)
		yaw, pitch, roll := angle.Draw(t, "yaw"), angle.Draw(t, "pitch"), angle.Draw(t, "roll")
		turn := func(p r3.Vec) r3.Vec {
			const degree = math.Pi / 180
			return r3.Rotate(r3.Rotate(r3.Rotate(p, roll*degree, r3.Vec{Z: 1}), -pitch*degree, r3.Vec{X: 1}), yaw*degree, r3.Vec{Y: 1})
		}
		var mesh codecs.Mesh
		for i := range codecs.MeshPoints {
			p := r3.Scale(80, turn(vector(mean, i)))
			mesh.Floats = append(mesh.Floats, float32(p.X+300), float32(p.Y+200), float32(p.Z))
		}
		pose := face.NewHead(mesh).Pose()
		// A fitted mesh understates yaw, and this exact one does not.
		require.InDeltaSlice(t, []float64{1.1 * yaw, pitch, roll}, []float32{pose.Yaw, pose.Pitch, pose.Roll}, 0.05)
	})
}

// TestDiagram draws the landmarks of the mean face, and the signs of the angles, for the manual.
func TestDiagram(t *testing.T) {
	var mean codecs.Mesh
	require.NoError(t, json.Unmarshal([]byte(kit.Read(t, "mean.json")), &mean.Floats))
	svg := `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 600" font-family="sans-serif" font-size="15">
<marker id="a" viewBox="0 0 8 8" refX="6" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0 8 4 0 8z" fill="#d55e00"/></marker>
<rect width="900" height="600" fill="#fff"/>
<g fill="none" stroke="#d55e00" stroke-width="2" marker-end="url(#a)">
<path d="M30 30h70"/><path d="M30 30v70"/><path d="M790 300h-90"/><path d="M790 300v-90"/><path d="M745 420a55 55 0 0 1 90 0"/>
</g>
<text x="108" y="35">x</text><text x="25" y="120">y</text><text x="50" y="65">z points away</text>
<text x="700" y="325">+yaw</text><text x="770" y="198">+pitch</text><text x="772" y="435">+roll</text>
<g font-size="11" text-anchor="middle">
`
	for i, p := range slices.Collect(slices.Chunk(face.Landmarks(mean), 2)) {
		x, y := 360+340*p[0], 265+340*p[1]
		label := y - 7
		if slices.Contains([]int{40, 41, 46, 47, 48, 54, 55, 56, 57, 58, 59, 65, 66, 67}, i) { // the lower lids and lip
			label = y + 15
		}
		svg += fmt.Sprintf(`<circle cx="%.0f" cy="%.0f" r="3" fill="#0072b2"/><text x="%.0[1]f" y="%.0[3]f">%d</text>`+"\n", x, y, label, i)
	}
	svg += "</g>\n</svg>\n"
	require.Equal(t, svg, kit.Generated(t, kit.Root("docs", "landmarks.svg"), svg))
}
