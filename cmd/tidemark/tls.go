package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// tlsFlags secure the connection to a broker.
type tlsFlags struct {
	TLS     bool   `group:"Security" name:"tls" help:"Connect with TLS. The other TLS flags imply it."`
	TLSCA   string `group:"Security" name:"tls-ca" aliases:"tlsca" placeholder:"FILE" help:"A PEM file with the certificate authorities to trust, instead of the system's."`
	TLSCert string `group:"Security" name:"tls-cert" aliases:"tlscert" placeholder:"FILE" help:"A PEM file with the client certificate, for mutual TLS."`
	TLSKey  string `group:"Security" name:"tls-key" aliases:"tlskey" placeholder:"FILE" help:"A PEM file with the private key for --tls-cert."`
}

// tlsConfig returns nil if no flag asks for TLS.
func (f *tlsFlags) tlsConfig() (*tls.Config, error) {
	if !f.TLS && f.TLSCA+f.TLSCert+f.TLSKey == "" {
		return nil, nil
	}
	cfg := &tls.Config{MinVersion: tls.VersionTLS12}
	if f.TLSCA != "" {
		pem, err := os.ReadFile(f.TLSCA)
		if err != nil {
			return nil, usageError(fmt.Errorf("--tls-ca: %w", err))
		}
		if cfg.RootCAs = x509.NewCertPool(); !cfg.RootCAs.AppendCertsFromPEM(pem) {
			return nil, usageError(fmt.Errorf("--tls-ca: %s holds no PEM certificate", f.TLSCA))
		}
	}
	if (f.TLSCert == "") != (f.TLSKey == "") {
		return nil, usageError(errors.New("--tls-cert and --tls-key go together"))
	}
	if f.TLSCert != "" {
		pair, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
		if err != nil {
			return nil, usageError(fmt.Errorf("--tls-cert and --tls-key: %w", err))
		}
		cfg.Certificates = []tls.Certificate{pair}
	}
	return cfg, nil
}
