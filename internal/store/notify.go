package store

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

const (
	channel = "toolcrib"
	// topicsInMessage keeps a notification under PostgreSQL's 8,000 bytes.
	topicsInMessage = 64
)

// Shared reports whether other servers may be using the database.
func (s *Store) Shared() bool { return s.postgres != nil }

// Publish tells the other servers of topics, which hold no space.
func (s *Store) Publish(ctx context.Context, topics []string) error {
	for some := range slices.Chunk(topics, topicsInMessage) {
		if _, err := s.own.ExecContext(ctx, `SELECT pg_notify($1, $2)`, channel, s.Server+" "+strings.Join(some, " ")); err != nil {
			return unavailable(err)
		}
	}
	return nil
}

// Listen passes on what other servers publish, until ctx ends or the connection breaks.
// It calls listening once nothing more can be missed.
func (s *Store) Listen(ctx context.Context, listening func(), hear func(topic string)) error {
	connection, err := pgx.ConnectConfig(ctx, s.postgres)
	if err != nil {
		return unavailable(err)
	}
	defer func() { _ = connection.Close(ctx) }()
	if _, err := connection.Exec(ctx, "LISTEN "+channel); err != nil {
		return unavailable(err)
	}
	listening()
	for {
		notification, err := connection.WaitForNotification(ctx)
		if err != nil {
			return unavailable(err)
		}
		if sender, topics, _ := strings.Cut(notification.Payload, " "); sender != s.Server {
			for topic := range strings.FieldsSeq(topics) {
				hear(topic)
			}
		}
	}
}
