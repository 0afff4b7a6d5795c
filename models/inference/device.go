package inference

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

// Device is where a network runs. One that is not there is an error; the CPU never stands in for it.
type Device string

// The devices.
const (
	CPU    Device = "cpu"
	CUDA   Device = "cuda"
	WebGPU Device = "webgpu"
	// Instant is for benchmarks of the host: a GPU that takes no time, and answers with zeros.
	Instant Device = "instant"
)

// instant is the network on the device Instant.
type instant struct{}

func (instant) run(_, outputs []Tensor) error {
	for _, t := range outputs {
		clear(t.Data)
	}
	return nil
}

func (instant) close() {}

// ErrNoDevice means that a device cannot be used on this machine.
var ErrNoDevice = errors.New("the device cannot be used")

func (d Device) configure(options *ort.SessionOptions) error {
	var err error
	var needs string
	switch d {
	case CPU:
		return nil
	case CUDA:
		err, needs = useCUDA(options), "an NVIDIA driver for CUDA 13, and a build from make build GPU=cuda"
	case WebGPU:
		err, needs = useWebGPU(options), "a GPU with a Vulkan driver"
	}
	if err != nil {
		return fmt.Errorf("%w: %s needs %s (%w)", ErrNoDevice, d, needs, err)
	}
	return nil
}

func useCUDA(options *ort.SessionOptions) error {
	cuda, err := ort.NewCUDAProviderOptions()
	if err != nil {
		return err
	}
	defer cuda.Destroy() //nolint:errcheck // It fails only when called twice.
	// TF32 would move probabilities by more than 0.001, and a full search would stall each new batch size.
	if err := cuda.Update(map[string]string{"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}); err != nil {
		return err
	}
	return options.AppendExecutionProviderCUDA(cuda)
}

var registerWebGPU = sync.OnceValue(func() error {
	return ort.RegisterExecutionProviderLibrary("webgpu", "libonnxruntime_providers_webgpu.so")
})

func useWebGPU(options *ort.SessionOptions) error {
	if err := registerWebGPU(); err != nil {
		return err
	}
	devices, err := ort.GetEpDevices()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(devices, func(d ort.EpDevice) bool { return d.EpName() == "WebGpuExecutionProvider" })
	if i < 0 {
		return errors.New("none was found")
	}
	return options.AppendExecutionProviderV2(devices[i:i+1], nil)
}
