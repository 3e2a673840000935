package core

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/inflight"
	"github.com/kafsim/kafsim/broker/internal/msgsize"
	"github.com/kafsim/kafsim/wire"
)

// This file counts what a request takes while it is in progress, whatever its API.

const (
	// maxInProgress caps all of a cluster's requests and replies in progress together.
	maxInProgress = 256 << 20
	// maxDecoded caps what one request takes once it is decoded: about 500,000 items of lists.
	maxDecoded = 256 << 20
	// maxReply caps one reply, apart from a Fetch's records.
	maxReply = 128 << 20
	// chunkBytes is a reply's reference to one batch, in a list that may be half empty.
	chunkBytes = 48
)

// InProgress returns the budget from which each Peer takes its claim.
func (r *Runner) InProgress() *inflight.Budget { return r.inProgress }

// parseBody decodes a request once there is room for it.
func (conn *Conn) parseBody(header wire.Header, body []byte) (kmsg.Request, error) {
	size, err := msgsize.Request(header.Key, header.Version, body)
	if err != nil {
		return nil, malformed(header, err)
	}
	if size > maxDecoded {
		return nil, fmt.Errorf("client %q sent a %s request whose lists would take %d MiB, and the limit is %d: ask for less at a time",
			header.ClientID, header.Key.Name(), size>>20, maxDecoded>>20)
	}
	if !conn.peer.Claim.Take(size) {
		return nil, ErrClosed
	}
	req, err := wire.ParseBody(header, body)
	if err != nil {
		return nil, malformed(header, err)
	}
	return req, nil
}

func malformed(header wire.Header, err error) error {
	return fmt.Errorf("client %q sent a malformed %s v%d request: %w", header.ClientID, header.Key.Name(), header.Version, err)
}

// claimRecords counts a Fetch reply's records in the step that builds it, so that the next one gets what is left.
// Without room they are counted once there is: until then they are only references to the log.
func (conn *Conn) claimRecords(records [][][]byte) {
	if conn.closed { // while a ShareFetch waited for its acknowledgements. Nobody would release the claim
		return
	}
	var size int64
	for _, chunks := range records {
		size += int64(chunksSize(chunks) + len(chunks)*chunkBytes)
	}
	conn.unclaimed = size
	if conn.peer.Claim.MayGrow() {
		conn.peer.Claim.Add(size)
		conn.unclaimed = 0
	}
}

// RoomToEncode waits until there is room to encode a response, and returns the bytes to set aside for that.
// A small one never waits.
func (conn *Conn) RoomToEncode(resp kmsg.Response) (int, error) {
	isFetch := true
	switch fetch := resp.(type) {
	case *wire.FetchResponse:
		resp = &fetch.FetchResponse
	case *wire.ShareFetchResponse:
		resp = &fetch.ShareFetchResponse
	default:
		isFetch = false
	}
	key, size := kmsg.Key(resp.Key()), msgsize.Response(resp, maxReply)
	if size.Encoded > maxReply {
		return 0, fmt.Errorf("the reply to its %s request would take over %d MiB: ask for less at a time", key.Name(), maxReply>>20)
	}
	more := size.Encoded + conn.unclaimed
	conn.unclaimed = 0
	conn.peer.Claim.Add(size.Held)
	if more <= inflight.Free {
		conn.peer.Claim.Add(more)
	} else if !conn.peer.Claim.Take(more) {
		return 0, ErrClosed
	}
	if isFetch {
		return 0, nil // its encoder sizes its own buffer
	}
	return int(size.Encoded), nil
}

func chunksSize(chunks [][]byte) (size int) {
	for _, chunk := range chunks {
		size += len(chunk)
	}
	return size
}
