// Gpukit checks a GPU for Mien on a host that has no Mien, and prints the tables of docs/gpu.md.
// make gpu-kit packs it with its libraries and networks. It imports neither OpenCV nor FFmpeg.
//
//	gpukit [flags] [FILE.onnx ...]
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"mien/models/inference"
)

// settings are the command's flags.
type settings struct {
	batches, callers []int
	each             time.Duration
	python           string
}

func main() {
	log.SetFlags(0)
	if os.Getenv(probeVariable) != "" {
		probe()
		return
	}
	var s settings
	pflag.IntSliceVar(&s.batches, "batches", []int{1, 4, 16, 64, 256, 1024}, "the sizes of batch to time")
	pflag.IntSliceVar(&s.callers, "callers", []int{8, 64, 512}, "the numbers of callers to time, each with one face")
	pflag.DurationVar(&s.each, "each", 300*time.Millisecond, "how long to time each cell of the tables")
	pflag.StringVar(&s.python, "python", "python3", `a Python with torch and onnx, or "" for none`)
	pflag.Parse()
	if err := s.check(os.Stdout, pflag.Args()); err != nil {
		log.Fatal("gpukit: ", err)
	}
}

// check prints the tables for these files, or else for those in the kit. It fails if a network is wrong.
func (s settings) check(out io.Writer, paths []string) error {
	if slices.ContainsFunc(slices.Concat(s.batches, s.callers), func(n int) bool { return n < 1 || n > 4096 }) {
		return errors.New("--batches and --callers take numbers from 1 to 4,096")
	}
	networks, err := loadAll(paths)
	if err != nil {
		return err
	}
	name, err := adapter(networks[0].path)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "webgpu runs on %s.\n", name)

	var results []result
	for _, n := range networks {
		log.Print("timing ", n.name)
		r, err := s.measure(n)
		if err != nil {
			return fmt.Errorf("%s: %w", n.name, err)
		}
		results = append(results, r)
	}
	fmt.Fprintln(out, s.addTorch(results))
	s.print(out, results)
	return verdict(results)
}

func loadAll(paths []string) ([]*network, error) {
	if len(paths) == 0 {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		folder := filepath.Join(filepath.Dir(self), "networks")
		entries, _ := os.ReadDir(folder)
		if len(entries) == 0 {
			return nil, fmt.Errorf("%s has no networks; name some ONNX files", folder)
		}
		for _, entry := range entries {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	var networks []*network
	for _, path := range paths {
		n, err := load(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		networks = append(networks, n)
	}
	return networks, nil
}

// tolerance is the most that a GPU's output may differ from the CPU's, as a share of the largest value.
const tolerance = 0.001

func verdict(results []result) error {
	var wrong []error
	for _, r := range results {
		if !(r.webgpu.difference <= tolerance) {
			wrong = append(wrong, fmt.Errorf("%s on %s differs from the CPU by %.1g",
				r.name, inference.WebGPU, r.webgpu.difference))
		}
	}
	return errors.Join(wrong...)
}
