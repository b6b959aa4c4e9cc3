package main

import (
	"io"
	"net"
	"net/url"
	"slices"
	"sync/atomic"
	"time"
)

// relay puts a database at a distance, and counts the round trips to it.
type relay struct {
	net.Listener
	// address is the database's, through the relay.
	address string
	delay   time.Duration
	trips   atomic.Int64
}

func startRelay(database string, delay time.Duration) (*relay, error) {
	address, err := url.Parse(database)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	target := address.Host
	address.Host = listener.Addr().String()
	r := &relay{Listener: listener, address: address.String(), delay: delay}
	go func() {
		for client, err := r.Accept(); err == nil; client, err = r.Accept() {
			go r.carry(client, target)
		}
	}()
	return r, nil
}

// carry delays what the client sends. A round trip begins when it sends after it has been answered.
func (r *relay) carry(client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	type packet struct {
		due  time.Time
		data []byte
	}
	var asking atomic.Bool
	under := make(chan packet, 1024)
	go func() {
		defer close(under)
		_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
			if !asking.Swap(true) {
				r.trips.Add(1)
			}
			under <- packet{time.Now().Add(r.delay), slices.Clone(data)}
			return len(data), nil
		}), client)
	}()
	go func() {
		defer func() { _ = server.Close() }()
		for p := range under {
			time.Sleep(time.Until(p.due))
			_, _ = server.Write(p.data)
		}
	}()
	_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
		asking.Store(false)
		return client.Write(data)
	}), server)
}

type writerFunc func([]byte) (int, error)

func (write writerFunc) Write(data []byte) (int, error) { return write(data) }
