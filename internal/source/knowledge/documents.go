package knowledge

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/extract"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
)

const (
	maxName  = 2000
	waitPoll = 50 * time.Millisecond
)

// ErrTooLarge refuses a file over the limit.
var ErrTooLarge = fault.TooLarge.New("the file is larger than the limit of %d MB; split it", extract.MaxBytes>>20)

// Addition is a file, or the URL of one.
type Addition struct {
	Name, URL string
	store.Upload
}

func (s *Service) check(ctx context.Context, base *Base, a Addition) error {
	switch {
	case len(a.Content) > extract.MaxBytes:
		return ErrTooLarge
	case (len(a.Content) == 0) == (a.URL == ""):
		return fault.At("text", "give either text, a file that is not empty, or a url")
	case a.Name == "" || len(a.Name) > maxName || !utf8.ValidString(a.Name) || strings.ContainsFunc(a.Name, unicode.IsControl):
		return fault.At("name", "must be one line of 1 to %d bytes", maxName)
	case a.URL == "":
		return nil
	}
	address, err := outbound.ParseURL(a.URL)
	if err == nil && address.User != nil {
		return fault.At("url", "cannot hold a user name or password; upload the file instead")
	}
	return fault.Under("url", cmp.Or(err, s.guard.Check(ctx, base.Organisation, a.URL)))
}

// Add queues a document. One of the same name is replaced once the new one has been read.
func (s *Service) Add(ctx context.Context, base *Base, a Addition) (d *store.KnowledgeDocument, err error) {
	a.URL = strings.TrimSpace(a.URL)
	a.Name = cmp.Or(strings.TrimSpace(a.Name), a.URL)
	if err := s.check(ctx, base, a); err != nil {
		return nil, err
	}
	err = s.store.Write(ctx, store.InOrder(lock(base.ID), func(tx *store.Tx) (err error) {
		if d, err = tx.Document(base.ID, a.Name); fault.NotFound.Has(err) {
			d = &store.KnowledgeDocument{ID: id.New("document"), Name: a.Name}
		} else if err != nil {
			return err
		}
		if err := tx.DeleteEditions(d.Upload); err != nil {
			return err
		}
		d.URL, d.Upload, d.Status, d.Progress, d.Attempts, d.Reason = a.URL, id.New("edition"), tool.Pending, 0, 0, ""
		d.UpdatedAt = time.Now().UTC().Truncate(time.Millisecond)
		if err := tx.AddUpload(base.Organisation, d.Upload, a.Upload); err != nil {
			return err
		}
		if err := tx.PutDocument(base.Organisation, base.ID, d); err != nil {
			return err
		}
		return tx.Enqueue(readJob{edition{base.Organisation, base.ID, d.ID, d.Upload}})
	}))
	return d, err
}

// Await returns a document once it has been read, or as it is when ctx ends. Any server may be reading it.
func (s *Service) Await(ctx context.Context, base *Base, idOrName string) (*store.KnowledgeDocument, error) {
	for {
		d, err := s.store.Document(base.ID, idOrName)
		if err != nil || d.Status.Finished() {
			return d, err
		}
		select {
		case <-time.After(waitPoll):
		case <-ctx.Done():
			return d, nil
		}
	}
}

// Delete removes a document from every search that starts afterwards.
func (s *Service) Delete(ctx context.Context, base *Base, idOrName string) error {
	return s.store.Write(ctx, store.InOrder(lock(base.ID), func(tx *store.Tx) error {
		d, err := tx.Document(base.ID, idOrName)
		if err != nil {
			return err
		}
		if err := tx.DeleteDocument(d); err != nil {
			return err
		}
		return tx.AdvanceKnowledge(base.Organisation, base.ID)
	}))
}

// edition is what a job works on.
type edition struct {
	Organisation string `json:"organisation"`
	Base         string `json:"base"`
	Document     string `json:"document"`
	ID           string `json:"edition"`
}

type change func(*store.Tx, *store.KnowledgeDocument) error

// update changes the edition's document. It returns a fault.NotFound once the edition has been replaced or deleted.
func (s *Service) update(ctx context.Context, e edition, do change) error {
	return s.store.Write(ctx, store.InOrder(lock(e.Base), func(tx *store.Tx) error {
		d, err := tx.Document(e.Base, e.Document)
		if err != nil {
			return err
		}
		if e.ID != d.Upload && e.ID != d.Edition {
			return errReplaced
		}
		if err := do(tx, d); err != nil {
			return err
		}
		return tx.PutDocument(e.Organisation, e.Base, d)
	}))
}

var errReplaced = fault.NotFound.New("the document has been replaced")

// unlessGone ends a job whose document is no more.
func unlessGone(err error) error {
	if fault.NotFound.Has(err) {
		return nil
	}
	return err
}

// storable is an error's text as a record can hold it.
func storable(err error) string {
	text := err.Error()
	return strings.ToValidUTF8(text[:min(len(text), 500)], "")
}

// Documents lists a knowledge base's.
func (s *Service) Documents(base *Base, page store.Page) (store.List[store.KnowledgeDocument], error) {
	return s.store.DocumentPage(base.Organisation, base.ID, page)
}

// Passages lists what was read from a document, from a place on.
func (s *Service) Passages(base *Base, idOrName string, from, count int) (list store.List[store.StoredPassage], _ error) {
	d, err := s.store.Document(base.ID, idOrName)
	if err != nil {
		return list, err
	}
	if next := from + count; next < d.Passages {
		list.NextCursor = strconv.Itoa(next)
	}
	list.Items, err = s.store.Passages(d.Edition, from, count, false)
	return list, err
}
