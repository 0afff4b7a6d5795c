// Some cameras make a certificate with a negative serial number, which Go's TLS would refuse to read.
//
//go:debug x509negativeserial=1

package main
