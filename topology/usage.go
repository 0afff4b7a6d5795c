package topology

// Usage is what a process has used so far.
type Usage struct {
	// CPU is in seconds, and Memory in resident bytes.
	CPU, Memory float64
	Stages      map[string]Work
}

// Work is what a stage has done. Its seconds include those in which a worker waited for a core or a GPU.
type Work struct{ Seconds, Batches, Faces float64 }

// Usage reads the metrics.
func (m *Metrics) Usage() (Usage, error) {
	usage := Usage{Stages: map[string]Work{}}
	families, err := m.registry.Gather()
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			switch name, histogram := family.GetName(), metric.GetHistogram(); name {
			case "process_cpu_seconds_total":
				usage.CPU = metric.GetCounter().GetValue()
			case "process_resident_memory_bytes":
				usage.Memory = metric.GetGauge().GetValue()
			case "mien_stage_seconds", "mien_stage_batch_size":
				stage := metric.GetLabel()[0].GetValue()
				work := usage.Stages[stage]
				if work.Batches = float64(histogram.GetSampleCount()); name == "mien_stage_seconds" {
					work.Seconds = histogram.GetSampleSum()
				} else {
					work.Faces = histogram.GetSampleSum()
				}
				usage.Stages[stage] = work
			}
		}
	}
	return usage, err
}

// Plus returns u with a multiple of other added to it, apart from the memory.
func (u Usage) Plus(times float64, other Usage) Usage {
	sum := Usage{CPU: u.CPU + times*other.CPU, Memory: u.Memory, Stages: map[string]Work{}}
	for _, stage := range Stages {
		a, b := u.Stages[stage], other.Stages[stage]
		sum.Stages[stage] = Work{a.Seconds + times*b.Seconds, a.Batches + times*b.Batches, a.Faces + times*b.Faces}
	}
	return sum
}
