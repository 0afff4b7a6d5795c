package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"

	"mien/models/inference"
)

// probeVariable names a network in the environment of the child process that adapter starts.
const probeVariable = "GPUKIT_PROBE"

// created matches what Vulkan's loader logs when a program creates a device.
var created = regexp.MustCompile(`Using "([^"]+)" with driver`)

// adapter returns the name of the device that webgpu chooses. ONNX Runtime does not tell, so a child
// process opens a network there while Vulkan's loader logs.
func adapter(path string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	child := exec.Command(self)
	child.Env = append(os.Environ(), probeVariable+"="+path, "VK_LOADER_DEBUG=error,layer")
	output, err := child.CombinedOutput()
	match := created.FindSubmatch(output)
	if err != nil || match == nil {
		return "", fmt.Errorf("no Vulkan device opened. The log ends:\n%s", output[max(0, len(output)-2000):])
	}
	return string(match[1]), nil
}

// probe is the child process.
func probe() {
	n, err := load(os.Getenv(probeVariable))
	if err != nil {
		log.Fatal(err)
	}
	session, err := n.open(inference.WebGPU)
	if err != nil {
		log.Fatal(err)
	}
	session.Close()
}
