package bench

import (
	"maps"

	"github.com/prometheus/procfs"

	"mien/models/inference"
	"mien/topology"
	"mien/topology/monitor"
)

// usage is what one or more processes have used.
type usage struct {
	// CPU is in seconds, and Memory in resident bytes.
	CPU, Memory float64
	// Descriptors and Goroutines count those that there are.
	Descriptors, Goroutines float64
	// MachineCPU is the seconds in which the Cores of this machine did any work, or were lent to other machines.
	MachineCPU, Cores float64
	Stages            map[string]work
	// Batches are those of the networks on a GPU.
	Batches map[string]inference.Batches
}

// work is what a stage has done. Its seconds include those in which a worker waited for a core or a GPU.
type work struct{ Seconds, Batches, Faces float64 }

// usageOf reads from a process's metrics what it has used so far.
func usageOf(metrics *monitor.Metrics) (usage, error) {
	used := usage{Stages: map[string]work{}, Batches: inference.Gathered()}
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return used, err
	}
	machine, err := proc.Stat()
	if err != nil {
		return used, err
	}
	all := machine.CPUTotal
	used.MachineCPU = all.User + all.Nice + all.System + all.IRQ + all.SoftIRQ + all.Steal
	used.Cores = float64(len(machine.CPU))
	families, err := metrics.Gatherer().Gather()
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			histogram := metric.GetHistogram()
			switch family.GetName() {
			case "process_cpu_seconds_total":
				used.CPU = metric.GetCounter().GetValue()
			case "process_resident_memory_bytes":
				used.Memory = metric.GetGauge().GetValue()
			case "process_open_fds":
				used.Descriptors = metric.GetGauge().GetValue()
			case "go_goroutines":
				used.Goroutines = metric.GetGauge().GetValue()
			case "mien_stage_seconds":
				used.add(metric.GetLabel()[0].GetValue(), 1, work{Seconds: histogram.GetSampleSum()})
			case "mien_stage_batch_size":
				batches := work{Batches: float64(histogram.GetSampleCount()), Faces: histogram.GetSampleSum()}
				used.add(metric.GetLabel()[0].GetValue(), 1, batches)
			}
		}
	}
	return used, err
}

func (u usage) add(stage string, times float64, more work) {
	sum := u.Stages[stage]
	sum.Seconds += times * more.Seconds
	sum.Batches += times * more.Batches
	sum.Faces += times * more.Faces
	u.Stages[stage] = sum
}

// others returns the percentage of the machine that other programs took, for what was used in so many seconds.
func (u usage) others(seconds float64) float64 {
	return min(max(100*(u.MachineCPU-u.CPU)/u.Cores/seconds, 0), 100)
}

// plus returns u with a multiple of other's time and work added to it.
func (u usage) plus(times float64, other usage) usage {
	sum := u
	sum.CPU += times * other.CPU
	sum.MachineCPU += times * other.MachineCPU
	sum.Stages = map[string]work{}
	for _, stage := range topology.Stages() {
		sum.add(stage, 1, u.Stages[stage])
		sum.add(stage, times, other.Stages[stage])
	}
	sum.Batches = map[string]inference.Batches{}
	maps.Copy(sum.Batches, u.Batches)
	for output, batches := range other.Batches {
		sum.Batches[output] = sum.Batches[output].Plus(times, batches)
	}
	return sum
}
