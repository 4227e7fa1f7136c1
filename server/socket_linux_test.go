package server

import (
	"errors"
	"net"
	"syscall"
	"testing"
	"time"
)

func TestStalledDownloadIsCutButASlowOneIsNot(t *testing.T) {
	listener, err := listenTCP(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, 2*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	for _, isReading := range []bool{true, false} {
		client, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		go func() {
			for err := error(nil); isReading && err == nil; time.Sleep(50 * time.Millisecond) {
				_, err = client.Read(make([]byte, 64<<10))
			}
		}()
		_ = conn.SetWriteDeadline(time.Now().Add(map[bool]time.Duration{true: 4 * time.Second, false: 20 * time.Second}[isReading]))
		if _, err := conn.Write(make([]byte, 64<<20)); errors.Is(err, syscall.ETIMEDOUT) == isReading {
			t.Errorf("reading: %t, and the write ended with %v", isReading, err)
		}
	}
}
