package video

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
)

// ErrCertificate means that a server did not prove to be the camera, and was sent nothing.
var ErrCertificate = errors.New("its certificate was refused")

// trust decides on the certificates that one connection to a camera meets.
type trust struct {
	// host is the one in the camera's URL.
	host string
	// given holds the certificates of Camera.Certificate, in DER.
	given [][]byte
	// refusal says why a certificate that FFmpeg met was refused, if one was.
	refusal error
}

// CheckCertificate reports whether the file in Certificate, if there is one, can be used.
func (c Camera) CheckCertificate() error {
	_, err := c.trust()
	return err
}

// trust reads the file anew, so that a renewed certificate counts from the next connection.
func (c Camera) trust() (*trust, error) {
	t := &trust{host: c.address().Hostname()}
	if c.Certificate == "" {
		return t, nil
	}
	text, err := os.ReadFile(c.Certificate)
	if err != nil {
		return nil, fmt.Errorf("the certificate to trust cannot be read: %w", err)
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			t.given = append(t.given, block.Bytes)
		}
	}
	if len(t.given) == 0 {
		return nil, fmt.Errorf("%s holds no certificate in PEM form, which starts with BEGIN CERTIFICATE", c.Certificate)
	}
	return t, nil
}

// dial makes a TLS connection that is verified as FFmpeg's are.
func (t *trust) dial(ctx context.Context, network, address string) (net.Conn, error) {
	name, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if net.ParseIP(name) != nil {
		name = ""
	}
	config := &tls.Config{
		InsecureSkipVerify:    true, // The next line does that in its place.
		VerifyPeerCertificate: func(chain [][]byte, _ [][]*x509.Certificate) error { return t.verify(name, chain) },
		// Older cameras have no other key exchange than RSA's.
		CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_RSA_WITH_AES_128_CBC_SHA},
	}
	for _, suite := range tls.CipherSuites() {
		config.CipherSuites = append(config.CipherSuites, suite.ID)
	}
	return (&tls.Dialer{Config: config}).DialContext(ctx, network, address)
}

// verify checks the chain that a server sent, its own certificate first. name is the host that was
// asked for. For an IP address it is empty, and the server must then prove to be the camera's own host.
// An error names no host, which may be a secret, and is the same at each attempt.
func (t *trust) verify(name string, chain [][]byte) error {
	// The bytes are compared unparsed, since many cameras make certificates that break the standard.
	if slices.ContainsFunc(t.given, func(given []byte) bool { return bytes.Equal(given, chain[0]) }) {
		return nil
	}
	err := t.verifyChain(cmp.Or(name, t.host), chain)
	if err == nil {
		return nil
	}
	cause := "it is not sound"
	var invalid x509.CertificateInvalidError
	switch {
	case errors.As(err, &x509.HostnameError{}):
		cause = "it does not name this host"
	case errors.As(err, &x509.UnknownAuthorityError{}):
		cause = "no known authority signed it"
	case errors.As(err, &invalid) && invalid.Reason == x509.Expired:
		cause = "it has expired, or is not valid yet"
	}
	fingerprint := strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(chain[0])), " ", ":")
	return fmt.Errorf("%w: %s. If the camera's own has the SHA-256 fingerprint %s, save that as a PEM file, "+
		"and give the file to --certificate or to the source's key certificate", ErrCertificate, cause, fingerprint)
}

func (t *trust) verifyChain(host string, chain [][]byte) error {
	own, err := x509.ParseCertificate(chain[0])
	if err != nil {
		return err
	}
	if err := own.VerifyHostname(host); err != nil { // Verify would pass over an empty host.
		return err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return err
	}
	intermediates := x509.NewCertPool()
	addCertificates(roots, t.given)
	addCertificates(intermediates, chain[1:])
	_, err = own.Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates})
	return err
}

// addCertificates leaves out those that do not parse, which can vouch for nothing.
func addCertificates(pool *x509.CertPool, certificates [][]byte) {
	for _, der := range certificates {
		if certificate, err := x509.ParseCertificate(der); err == nil {
			pool.AddCert(certificate)
		}
	}
}
