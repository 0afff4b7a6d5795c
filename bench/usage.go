package bench

import (
	"mien/topology"
	"mien/topology/monitor"
)

// usage is what one or more processes have used.
type usage struct {
	// CPU is in seconds, and Memory in resident bytes.
	CPU, Memory float64
	Stages      map[string]work
}

// work is what a stage has done. Its seconds include those in which a worker waited for a core or a GPU.
type work struct{ Seconds, Batches, Faces float64 }

// usageOf reads from a process's metrics what it has used so far.
func usageOf(metrics *monitor.Metrics) (usage, error) {
	used := usage{Stages: map[string]work{}}
	families, err := metrics.Gatherer().Gather()
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			histogram := metric.GetHistogram()
			switch family.GetName() {
			case "process_cpu_seconds_total":
				used.CPU = metric.GetCounter().GetValue()
			case "process_resident_memory_bytes":
				used.Memory = metric.GetGauge().GetValue()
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

// plus returns u with a multiple of other added to it, apart from the memory.
func (u usage) plus(times float64, other usage) usage {
	sum := usage{CPU: u.CPU + times*other.CPU, Memory: u.Memory, Stages: map[string]work{}}
	for _, stage := range topology.Stages() {
		sum.add(stage, 1, u.Stages[stage])
		sum.add(stage, times, other.Stages[stage])
	}
	return sum
}
