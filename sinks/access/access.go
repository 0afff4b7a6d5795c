// Package access decides who may reach Mien's servers.
package access

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Policy is that of the dashboard and of Flight.
type Policy struct {
	// Token, if set, is asked of every client.
	Token string
	// Cert and Key, if set, are the files that TLS is served with.
	Cert, Key string
	// Hosts are the names by which browsers reach the server, besides its own and its addresses.
	Hosts []string
}

// ErrOpen means that an address would let other machines in with no token.
var ErrOpen = errors.New("is not a loopback address, and so needs a token: set MIEN_TOKEN, or token in the topology")

// Check refuses to listen on an address that the policy does not cover.
func (p Policy) Check(address string) error {
	if host, _, _ := net.SplitHostPort(address); p.Token == "" && !loopback(host) {
		return ErrOpen
	}
	return nil
}

func loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// Listen returns a listener, with TLS for these protocols if the policy has it.
func (p Policy) Listen(address string, protocols ...string) (net.Listener, error) {
	if err := p.Check(address); err != nil {
		return nil, fmt.Errorf("%s %w", address, err)
	}
	if p.Cert == "" {
		return net.Listen("tcp", address)
	}
	certificate, err := tls.LoadX509KeyPair(p.Cert, p.Key)
	if err != nil {
		return nil, fmt.Errorf("the TLS certificate cannot be used: %w", err)
	}
	return tls.Listen("tcp", address, &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: protocols})
}

// Admits reports whether an Authorization header has the token: as a bearer's, or as any user's password.
func (p Policy) Admits(authorization string) bool {
	_, given, basic := (&http.Request{Header: http.Header{"Authorization": {authorization}}}).BasicAuth()
	if !basic {
		_, given, _ = strings.Cut(authorization, " ")
	}
	want, got := sha256.Sum256([]byte(p.Token)), sha256.Sum256([]byte(given))
	return p.Token == "" || subtle.ConstantTimeCompare(want[:], got[:]) == 1
}

// SameSite refuses requests that another site's page has made, directly or by giving its own name
// this server's address.
func (p Policy) SameSite(next http.Handler) http.Handler {
	own, _ := os.Hostname() // Without one, the other names still count.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		named := func(name string) bool { return strings.EqualFold(name, host) }
		_, origin, _ := strings.Cut(r.Header.Get("Origin"), "://")
		switch {
		case !loopback(host) && !slices.ContainsFunc(p.Hosts, named) && (p.Token == "" || net.ParseIP(host) == nil && !named(own)):
			http.Error(w, "this server does not go by that name; if it should, list the name under hosts in the topology", http.StatusForbidden)
		case r.Header.Get("Origin") != "" && !strings.EqualFold(origin, r.Host):
			http.Error(w, "requests from other sites are refused", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// Guard asks for the token.
func (p Policy) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.Admits(r.Header.Get("Authorization")) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="Mien", charset="UTF-8"`)
		http.Error(w, "give the token as the password, with any user name", http.StatusUnauthorized)
	})
}
