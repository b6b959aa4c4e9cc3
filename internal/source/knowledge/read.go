package knowledge

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"time"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/extract"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

const (
	// readTimeout leaves a job the time to store what it read.
	readTimeout = 90 * time.Second
	// storeBatch keeps each commit short, as calls wait behind it.
	storeBatch = 250
	// maxPassages bounds one document's share of memory.
	maxPassages = 200_000
	// maxAttempts keeps a file that exhausts a server's memory from doing so at every start.
	maxAttempts = 5
)

var errInterrupted = fmt.Errorf("reading it was interrupted %d times, perhaps for lack of memory; split it, or add it again", maxAttempts)

// readJob turns an upload into passages, and puts them in the place of the document's old ones.
type readJob struct {
	Edition edition `json:"of"`
}

func (readJob) Kind() string { return "read_document" }

func (s *Service) read(ctx context.Context, job readJob) error {
	return unlessGone(s.readEdition(ctx, job.Edition))
}

func (s *Service) readEdition(ctx context.Context, e edition) error {
	upload, err := s.store.Upload(e.ID)
	if err != nil {
		return err
	}
	begun, err := s.begin(ctx, e)
	if err != nil {
		return err
	}
	// A server that was taken for dead may wake, and must then change nothing.
	update := func(do change) error {
		return s.update(ctx, e, func(tx *store.Tx, d *store.KnowledgeDocument) error {
			if d.Upload != e.ID || d.Attempts != begun.Attempts {
				return errReplaced
			}
			return do(tx, d)
		})
	}
	file := extract.File{Name: begun.Name, ContentType: upload.ContentType, Data: upload.Content}
	content, failure := extract.Content{}, errInterrupted
	if begun.Attempts <= maxAttempts {
		content, failure = s.open(ctx, e.Organisation, begun.URL, &file)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case failure != nil:
		return update(func(tx *store.Tx, d *store.KnowledgeDocument) error {
			d.Status, d.Progress, d.Reason, d.Upload = tool.Failed, 0, storable(failure), ""
			return tx.DeleteEditions(e.ID)
		})
	}
	for from := 0; from < len(content.Sections); from += storeBatch {
		if err := update(addBatch(e, content.Sections, from)); err != nil {
			return err
		}
	}
	return update(func(tx *store.Tx, d *store.KnowledgeDocument) error {
		previous := d.Edition
		*d = store.KnowledgeDocument{
			ID: d.ID, Name: d.Name, URL: d.URL, UpdatedAt: d.UpdatedAt, Status: tool.Succeeded, Progress: 100, Edition: e.ID,
			Format: string(file.Format()), Bytes: len(file.Data), Warning: content.Warning, Passages: len(content.Sections),
		}
		if err := errors.Join(tx.DeleteEditions(previous), tx.DeleteUpload(e.ID), tx.Enqueue(embedJob{e})); err != nil {
			return err
		}
		return tx.AdvanceKnowledge(e.Organisation, e.Base)
	})
}

// begin takes the reading over from any earlier attempt, and drops what that one stored.
func (s *Service) begin(ctx context.Context, e edition) (begun store.KnowledgeDocument, err error) {
	err = s.update(ctx, e, func(tx *store.Tx, d *store.KnowledgeDocument) error {
		if d.Upload != e.ID {
			return errReplaced
		}
		d.Status, d.Progress, d.Attempts = tool.Running, 10, d.Attempts+1
		begun = *d
		return tx.DeletePassages(e.ID)
	})
	return begun, err
}

// open reads a file into passages, after downloading it if it has an address. Its error is for the file's owner.
func (s *Service) open(ctx context.Context, organisation, address string, file *extract.File) (content extract.Content, failure error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if address != "" {
		parsed, err := outbound.ParseURL(address)
		if err != nil {
			return content, err
		}
		got, failure := outbound.Get(ctx, s.guard.Client(organisation), parsed, extract.MaxBytes)
		if failure != nil {
			return content, errors.New(failure.Message)
		}
		*file = extract.File{Name: path.Base(got.URL.Path), ContentType: got.Header.Get("Content-Type"), URL: got.URL, Data: got.Data}
	}
	bug := fault.Contain(func() error {
		content, failure = extract.Read(ctx, *file)
		content.Sections = extract.Passages(content.Sections)
		return nil
	})
	switch {
	case bug != nil:
		slog.Error("a document could not be read", "error", bug)
		return content, errors.New("it could not be read; the server's log has the cause")
	case failure != nil && ctx.Err() != nil:
		return content, fmt.Errorf("reading it took longer than the limit of %s; split it", readTimeout)
	case len(content.Sections) > maxPassages:
		return content, fmt.Errorf("it makes %d passages, and the limit is %d; split it", len(content.Sections), maxPassages)
	}
	return content, failure
}

func addBatch(e edition, passages []extract.Section, from int) change {
	return func(tx *store.Tx, d *store.KnowledgeDocument) error {
		d.Progress = 50 + 50*from/len(passages)
		for i, p := range passages[from:min(from+storeBatch, len(passages))] {
			if err := tx.AddPassage(e.Organisation, e.ID, from+i, store.StoredPassage{Heading: p.Heading, Page: p.Page, Text: p.Text}); err != nil {
				return err
			}
		}
		return nil
	}
}
