//go:build unix

package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

// writeCertificate writes one that serves as authority, server and client.
func (p *project) writeCertificate() {
	public, private, err := ed25519.GenerateKey(nil)
	p.must(err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	p.must(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	p.must(err)
	p.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})))
	p.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

// writeCredentials writes a user's, and returns the server's side of them.
func (p *project) writeCredentials() (config string) {
	newKey := func(create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
		key, err := create()
		p.must(err)
		id, err := key.PublicKey()
		p.must(err)
		return key, id
	}
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		p.must(err)
		return token
	}
	operator, operatorID := newKey(nkeys.CreateOperator)
	_, systemID := newKey(nkeys.CreateAccount)
	account, accountID := newKey(nkeys.CreateAccount)
	user, userID := newKey(nkeys.CreateUser)

	seed, err := user.Seed()
	p.must(err)
	creds, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	p.must(err)
	p.write("user.creds", string(creds))

	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	return fmt.Sprintf("operator: %q\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: { %[2]s: %q, %s: %q }",
		sign(jwt.NewOperatorClaims(operatorID), operator),
		systemID, sign(jwt.NewAccountClaims(systemID), operator), accountID, sign(claims, operator))
}

func TestAMissingPermissionIsNamed(t *testing.T) {
	p := newProject(t)
	url := p.configure("broker", `authorization { users: [{ user: reader, password: pw, permissions: { publish: { deny: "aiojobs.>" } } }] }`)
	p.startServer("broker")
	p.flags = []string{"--nats", strings.Replace(url, "//", "//reader:pw@", 1)}
	p.write("jobs", "true")
	p.run("submit jobs", 2, "Permissions Violation for Publish")
}

func TestCredentialsAndTLS(t *testing.T) {
	p := newProject(t)
	p.writeCertificate()
	url := p.configure("broker", p.writeCredentials()+"\ntls { cert_file: cert.pem, key_file: key.pem, ca_file: cert.pem, verify: true, timeout: 30 }")
	p.startServer("broker")
	p.flags = []string{"--nats", url}
	p.write("jobs", "echo secure")

	const certificate = " --tls-cert cert.pem --tls-key key.pem"
	p.run("run jobs --creds user.creds"+certificate, 2, "certificate")
	p.run("run jobs --tls-ca cert.pem"+certificate, 2, "Authorization Violation")
	p.equal(p.run("run jobs --creds user.creds --tls-ca cert.pem"+certificate, 0), "secure\n")
}
