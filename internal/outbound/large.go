package outbound

import (
	"bytes"
	"context"
	"io"
)

// smallReply is how much of a reply is read without a turn.
const smallReply = 128 << 10

type turnsKey struct{}

// WithTurns lets only as many large replies be read at once as turns has room for, so that an
// upstream that never stops sending fills a bounded amount of memory.
func WithTurns(ctx context.Context, turns chan struct{}) context.Context {
	return context.WithValue(ctx, turnsKey{}, turns)
}

// intake is the reading of one reply.
type intake struct {
	ctx  context.Context
	turn chan struct{}
}

// readAll reads at most MaxReply bytes; size is negative when it is not known.
func (in *intake) readAll(reader io.Reader, size int64) ([]byte, error) {
	if size > MaxReply {
		return nil, errTooLarge
	}
	if size > 0 && size < smallReply {
		data := make([]byte, size)
		_, err := io.ReadFull(reader, data)
		return data, err
	}
	start, err := io.ReadAll(io.LimitReader(reader, smallReply))
	if err != nil || len(start) < smallReply {
		return start, err
	}
	if err := in.awaitTurn(); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), reader), MaxReply+1))
	if len(data) > MaxReply {
		return nil, errTooLarge
	}
	return data, err
}

func (in *intake) awaitTurn() error {
	turns, _ := in.ctx.Value(turnsKey{}).(chan struct{})
	if turns == nil || in.turn != nil {
		return nil
	}
	select {
	case turns <- struct{}{}:
		in.turn = turns
		return nil
	case <-in.ctx.Done():
		return in.ctx.Err()
	}
}

func (in *intake) done() {
	if in.turn != nil {
		<-in.turn
	}
}
