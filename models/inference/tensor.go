package inference

// Tensor is data laid out as batch, channel, row, column. It has either Data or, as the input of a
// network that reads pixels, Bytes.
type Tensor struct {
	Shape [4]int
	Data  []float32
	Bytes []byte
}

// Resize gives t a shape and Data, and keeps its memory if that is large enough. Its values are then undefined.
func (t *Tensor) Resize(batch, channels, height, width int) {
	t.Shape = [4]int{batch, channels, height, width}
	t.Data = resized(t.Data, t.Len())
}

// ResizeBytes is Resize for a tensor of Bytes.
func (t *Tensor) ResizeBytes(batch, channels, height, width int) {
	t.Shape = [4]int{batch, channels, height, width}
	t.Bytes = resized(t.Bytes, t.Len())
}

// ResizeLike gives t the type and the shape of another tensor, but for the size of the batch.
func (t *Tensor) ResizeLike(other Tensor, batch int) {
	resize := t.Resize
	if other.Bytes != nil {
		resize = t.ResizeBytes
	}
	resize(batch, other.Shape[1], other.Shape[2], other.Shape[3])
}

func resized[T any](values []T, n int) []T {
	if cap(values) < n {
		return make([]T, n)
	}
	return values[:n]
}

// Len counts the values that its shape holds.
func (t *Tensor) Len() int { return t.Shape[0] * t.SampleLen() }

// SampleLen counts the values of one member of the batch.
func (t *Tensor) SampleLen() int { return t.Shape[1] * t.Shape[2] * t.Shape[3] }

// Sample returns the Data of one member of the batch.
func (t *Tensor) Sample(i int) []float32 { return t.Samples(i, 1).Data }

// Samples returns so many members of the batch, from the first. They share t's memory.
func (t *Tensor) Samples(first, count int) Tensor {
	part := Tensor{Shape: t.Shape}
	part.Shape[0] = count
	if t.Bytes != nil {
		part.Bytes = t.Bytes[first*t.SampleLen():][:part.Len()]
	} else {
		part.Data = t.Data[first*t.SampleLen():][:part.Len()]
	}
	return part
}

// CopyTo copies its values into another tensor of the same type and shape.
func (t *Tensor) CopyTo(other Tensor) {
	copy(other.Data, t.Data)
	copy(other.Bytes, t.Bytes)
}
