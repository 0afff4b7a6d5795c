package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strings"

	"mien/models/inference"
)

//go:embed torch_peer.py
var torchPeer string

// torchJob is a network for torch_peer.py to time. Its fields are those of Job there.
type torchJob struct {
	Path    string
	Inputs  []inference.Tensor
	Batches []int
	Each    float64
}

// torchAnswer is what torch_peer.py prints.
type torchAnswer struct {
	Runtime  string
	Networks []struct {
		Outputs []inference.Tensor
		Seconds map[int]float64
	}
}

// addTorch times the same layers in PyTorch, and returns a sentence on what ran or why it did not.
func (s settings) addTorch(results []result) string {
	if s.python == "" {
		return "PyTorch was left out."
	}
	log.Print("timing PyTorch")
	var jobs []torchJob
	for _, r := range results {
		batches := slices.DeleteFunc(slices.Clone(s.batches), func(size int) bool { return !r.fits(size) })
		jobs = append(jobs, torchJob{r.path, r.inputs, batches, s.each.Seconds()})
	}
	answer, err := s.askTorch(jobs)
	if err != nil {
		return fmt.Sprintf("PyTorch did not run (--python names a Python with torch and onnx): %v", err)
	}
	for i, n := range answer.Networks {
		results[i].torch = timings{n.Seconds, batch{outputs: n.Outputs, want: results[i].outputs}.difference()}
	}
	return answer.Runtime + "."
}

func (s settings) askTorch(jobs []torchJob) (answer torchAnswer, err error) {
	request, err := json.Marshal(jobs)
	if err != nil {
		return answer, err
	}
	var stderr strings.Builder
	python := exec.Command(s.python, "-c", torchPeer)
	python.Stdin = bytes.NewReader(request)
	python.Stderr = &stderr
	output, err := python.Output()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return answer, fmt.Errorf("%w %s", err, lines[len(lines)-1])
	}
	return answer, json.Unmarshal(output, &answer)
}
