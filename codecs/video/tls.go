package video

// #include "ffmpeg.h"
import "C"

import (
	"runtime/cgo"
	"unsafe"
)

// mienTrusts is called from tls.c during a handshake. name is null where the host is an IP address.
//
//export mienTrusts
func mienTrusts(handle C.uintptr_t, name *C.char, der **C.uchar, sizes *C.int, count C.int) bool {
	t := cgo.Handle(handle).Value().(*trust)
	lengths := unsafe.Slice(sizes, count)
	var chain [][]byte
	for i, certificate := range unsafe.Slice(der, count) {
		chain = append(chain, C.GoBytes(unsafe.Pointer(certificate), lengths[i]))
	}
	err := t.verify(C.GoString(name), chain)
	if err != nil {
		t.refusal = err
	}
	return err == nil
}
