// Command baseline is the least that any in-memory broker must do. It reads each
// Produce frame into fresh memory and acknowledges it, and answers any other frame
// with the next mebibyte of what that connection stored. A Produce frame of
// one record goes to a connection that waits for it instead. It does no Kafka work.
package main

import (
	"bufio"
	"encoding/binary"
	"io"
	"log"
	"net"
	"os"
)

const (
	fetchBytes = 1 << 20
	ackBytes   = 60      // about a Produce reply
	oneRecord  = 2 << 10 // the most that a frame of one record takes
)

// waiting has the connection that fetched with nothing stored.
var waiting = make(chan net.Conn, 1)

func main() {
	for _, port := range os.Args[1:] {
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			log.Fatal(err)
		}
		go accept(listener)
	}
	select {}
}

func accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go serve(conn)
	}
}

func serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	in := bufio.NewReader(conn)
	ack := binary.BigEndian.AppendUint32(make([]byte, 0, 4+ackBytes), ackBytes)[:4+ackBytes]
	var stored [][]byte
	var size [4]byte
	for read := 0; ; {
		if _, err := io.ReadFull(in, size[:]); err != nil {
			return
		}
		frame := make([]byte, binary.BigEndian.Uint32(size[:]))
		if _, err := io.ReadFull(in, frame); err != nil {
			return
		}
		reply := net.Buffers{ack}
		switch isProduce := binary.BigEndian.Uint16(frame) == 0; {
		case isProduce && len(frame) <= oneRecord:
			_, _ = (&net.Buffers{size[:], frame}).WriteTo(<-waiting) // its own reader notices a failure
		case isProduce:
			stored = append(stored, frame)
		case len(stored) == 0:
			waiting <- conn
			continue
		default:
			total := 0
			for ; read < len(stored) && total+len(stored[read]) <= fetchBytes; read++ {
				reply, total = append(reply, stored[read]), total+len(stored[read])
			}
			reply[0] = binary.BigEndian.AppendUint32(nil, uint32(total))
		}
		if _, err := reply.WriteTo(conn); err != nil {
			return
		}
	}
}
