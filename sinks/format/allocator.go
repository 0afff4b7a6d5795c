package format

import "github.com/apache/arrow/go/v15/arrow/memory"

// Arrow v15's Parquet writer grows a buffer of megabytes by 64 bytes for each list, and takes that buffer
// from the default allocator. Its version 2 pages do not, but Polars cannot read those.
func init() { memory.DefaultAllocator = roomy{memory.NewGoAllocator()} }

// roomy leaves room when it grows a buffer, so that small steps do not each copy it.
type roomy struct{ *memory.GoAllocator }

func (a roomy) Reallocate(size int, b []byte) []byte {
	if size > cap(b) {
		b = a.GoAllocator.Reallocate(max(size, cap(b)+cap(b)/8), b)
	}
	return b[:size]
}
