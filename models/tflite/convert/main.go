// Convert turns Google's face models into the ONNX files that package face embeds. make runs it.
//
//	convert FROM_DIR TO_DIR
package main

import (
	"log"
	"os"
	"path/filepath"

	"mien/models/tflite"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: convert FROM_DIR TO_DIR")
	}
	for _, m := range []struct {
		from, to string
		takes    tflite.Input
		outputs  []string
	}{
		{"face_detection_full_range.tflite", "detector.onnx", tflite.Input{AnySize: true, Signed: true}, []string{"boxes", "logits"}},
		{"face_landmark.tflite", "mesh.onnx", tflite.Input{}, []string{"points", "logit"}},
		{"iris_landmark.tflite", "iris.onnx", tflite.Input{}, []string{"contours", "iris"}},
	} {
		file, err := os.ReadFile(filepath.Join(os.Args[1], m.from))
		if err != nil {
			log.Fatal(err)
		}
		network, err := tflite.Import(file, m.takes, m.outputs...)
		if err != nil {
			log.Fatalf("%s: %v", m.from, err)
		}
		if err := os.WriteFile(filepath.Join(os.Args[2], m.to), network.ONNX(), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
