package server

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	// appliedConfig is the setting that holds a digest of the file, sealed because the file holds secrets.
	appliedConfig = "applied_config"
	configActor   = "config file"
)

// Reload applies the operator's file while the server runs, whether or not it has changed. A mistake in it changes nothing.
func (s *Server) Reload(ctx context.Context, file *configfile.File) error {
	return file.Locate(s.apply(ctx, file, true))
}

// apply puts the operator's file in force. Only with again does it do so twice: a restart must not undo what was changed since.
func (s *Server) apply(ctx context.Context, file *configfile.File, again bool) error {
	var document catalog.Document
	if err := jsonvalue.Decode(file.JSON(), &document); err != nil {
		return err
	}
	digest := tool.Digest(string(jsonvalue.Encode(&document)))
	sealed, err := s.store.Setting(appliedConfig)
	if applied, _ := s.box.Open(appliedConfig, sealed); err != nil || string(applied) == digest && !again {
		return err
	}
	var applied *catalog.Draft
	edits, next, err := s.catalog.Change(ctx, access.DefaultOrganisation, configActor, func(draft *catalog.Draft) error {
		// A server that refused to start could not be used to mend a stored test.
		applied, draft.Operator, draft.Force = draft, true, true
		draft.Also = func(tx *store.Tx) error {
			return tx.SetSetting(appliedConfig, s.box.Seal(appliedConfig, []byte(digest)))
		}
		return draft.Apply(&document, catalog.Pruning{})
	})
	if err != nil {
		return err
	}
	s.chores.Go(func() { s.mcpSync.TakeIn(s.stopping, next) })
	for _, broken := range applied.BrokenTests {
		slog.Warn("the config file breaks a test", "test", broken.Name, "problem", broken.Problem)
	}
	for i := 0; i < len(edits) && err == nil; i++ {
		err = s.sayReplaced(edits[i])
	}
	return err
}

// sayReplaced names the edits of others that applying the file has undone.
func (s *Server) sayReplaced(edit catalog.Edit) error {
	if edit.Before == nil {
		return nil
	}
	versions, err := s.store.Versions(access.DefaultOrganisation, edit.ID())
	for _, version := range versions[min(1, len(versions)):] {
		if version.Actor == configActor {
			break
		}
		var fields []string
		for _, undone := range edit.Differences {
			if version.Action == store.Created || slices.ContainsFunc(version.Differences, func(d store.Difference) bool {
				return d.Field == undone.Field
			}) {
				fields = append(fields, undone.Field)
			}
		}
		if len(fields) > 0 {
			slog.Warn("the config file has changed, and replaces an edit",
				"object", edit.Kind+"/"+edit.Name, "fields", strings.Join(fields, ", "), "by", version.Actor, "version", version.Version)
		}
	}
	return err
}
