package auth

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"
)

// TLS names the files of a certificate and its key, in PEM.
type TLS struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// Open returns nil if there are no files. It reads them for each handshake, and keeps
// the last pair that was good, since two files cannot be replaced in one step.
func (t TLS) Open() (*tls.Config, error) {
	if t == (TLS{}) {
		return nil, nil
	}
	var mu sync.Mutex
	var current *tls.Certificate
	var tried [2][]byte
	load := func() (*tls.Certificate, error) {
		cert, certErr := os.ReadFile(t.Cert)
		key, keyErr := os.ReadFile(t.Key)
		mu.Lock()
		defer mu.Unlock()
		if current != nil && bytes.Equal(cert, tried[0]) && bytes.Equal(key, tried[1]) {
			return current, nil
		}
		tried = [2][]byte{cert, key}
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			return current, fmt.Errorf("cannot use the certificate %q with the key %q: %w", t.Cert, t.Key, cmp.Or(certErr, keyErr, err))
		}
		current = &pair
		return current, nil
	}
	_, err := load()
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		cert, err := load()
		if err != nil {
			slog.Warn("the last good certificate stays in use", "error", err)
		}
		return cert, nil
	}}, err
}

// certificateLife is the most that Apple's systems take.
const certificateLife = 825 * 24 * time.Hour

// SelfSign makes the files, for some host names and addresses. The certificate
// cannot sign others, so to trust it is to trust it for those hosts alone.
func (t TLS) SelfSign(hosts []string) (*x509.Certificate, error) {
	for _, file := range []string{t.Cert, t.Key} {
		if _, err := os.Lstat(file); !errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("%s exists already: move it away first", file)
		}
	}
	from := time.Now().Add(-time.Hour) // for clients whose clocks are behind
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: hosts[0], Organization: []string{realm}}, NotBefore: from, NotAfter: from.Add(certificateLife), BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if address := net.ParseIP(host); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048) // which every Windows takes
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err == nil {
		err = WritePrivate(t.Key, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	}
	if err == nil {
		err = os.WriteFile(t.Cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o644)
	}
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}
