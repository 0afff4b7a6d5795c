package inference

// Tensor is float32 data laid out as batch, channel, row, column.
type Tensor struct {
	Shape [4]int
	Data  []float32
}

// Resize gives t a shape, and keeps its memory if that is large enough. Its values are then undefined.
func (t *Tensor) Resize(batch, channels, height, width int) {
	n := batch * channels * height * width
	if cap(t.Data) < n {
		t.Data = make([]float32, n)
	}
	t.Shape, t.Data = [4]int{batch, channels, height, width}, t.Data[:n]
}

// Sample returns the values of one member of the batch.
func (t *Tensor) Sample(i int) []float32 { return t.from(i)[:len(t.Data)/t.Shape[0]] }

func (t *Tensor) from(i int) []float32 { return t.Data[i*(len(t.Data)/t.Shape[0]):] }
