package spoke

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"net"
	"net/url"
	"strings"
)

// dialer makes sockets that are closed when life ends.
// The transport's own context outlives the request, and so the client.
func dialer(life context.Context, server *url.URL, ip string) func(context.Context, string, string) (net.Conn, error) {
	direct := net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443"))
	return func(_ context.Context, network, address string) (net.Conn, error) {
		onlyTLS := address == direct // A proxy speaks a protocol of its own first.
		if _, port, err := net.SplitHostPort(address); err == nil && ip != "" {
			address = net.JoinHostPort(strings.Trim(ip, "[]"), port)
		}
		conn, err := (&net.Dialer{Timeout: answerTimeout}).DialContext(life, network, address)
		if err != nil {
			return nil, err
		}
		closing := socket{Conn: conn, forget: context.AfterFunc(life, func() { _ = conn.Close() })}
		if onlyTLS {
			return newRecordSocket(closing), nil
		}
		return closing, nil
	}
}

type socket struct {
	net.Conn

	forget func() bool
}

func (s socket) Close() error {
	s.forget()
	return s.Conn.Close()
}

// recordSocket ends each read with a TLS record. If crypto/tls is given the start of the next one too,
// it grows its buffer to hold two of the largest, and keeps that for as long as the connection lasts.
type recordSocket struct {
	net.Conn

	in *bufio.Reader
	// left is how much of the present record is unread.
	left int
}

func newRecordSocket(conn net.Conn) *recordSocket {
	const smallRecords = 512 // These take one system call, and not one more for the header.
	return &recordSocket{Conn: conn, in: bufio.NewReaderSize(conn, smallRecords)}
}

func (s *recordSocket) Read(into []byte) (int, error) {
	const headerBytes, lengthAt = 5, 3
	if s.left == 0 {
		header, err := s.in.Peek(headerBytes)
		if err != nil {
			return 0, err
		}
		s.left = headerBytes + int(binary.BigEndian.Uint16(header[lengthAt:]))
	}
	n, err := s.in.Read(into[:min(len(into), s.left)])
	s.left -= n
	return n, err
}
