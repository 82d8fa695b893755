package web

import (
	"io"
	"net"
	"sync"
	"time"
)

// A connection that is closed with input unread is reset, and a client that
// sends its whole log before it listens then sees a broken pipe instead of the
// 413 or 404 that says what to do. So, as nginx does, closing first reads on.
const (
	lingerSilence = time.Second
	lingerTime    = 10 * time.Second
)

type lingeringListener struct{ net.Listener }

func (l lingeringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &lingeringConn{TCPConn: tcp}, nil
	}
	return conn, err
}

type lingeringConn struct {
	*net.TCPConn
	closing sync.Once
}

// Close ends the answer and returns at once, since a shutdown closes connections in turn.
func (c *lingeringConn) Close() error {
	c.closing.Do(func() { go c.drain() })
	return c.CloseWrite()
}

func (c *lingeringConn) drain() {
	defer c.TCPConn.Close()
	for end := time.Now().Add(lingerTime); time.Now().Before(end); {
		_ = c.SetReadDeadline(time.Now().Add(lingerSilence)) // where that fails, so does reading
		if _, err := io.CopyN(io.Discard, c.TCPConn, 8<<10); err != nil {
			return
		}
	}
}
