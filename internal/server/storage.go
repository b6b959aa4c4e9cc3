package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/toolcrib/toolcrib/internal/run/selection"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

const keyProof = "master_key_proof"

// openStore opens the database, and the box for its secrets.
func openStore(ctx context.Context, options Options) (db *store.Store, box *seal.Box, err error) {
	if options.Database != "" && options.MasterKey == "" {
		return nil, nil, fmt.Errorf(
			"with --database, set TOOLCRIB_MASTER_KEY to %d or more random characters, and keep it: it encrypts the stored secrets",
			seal.MinKeyLength)
	}
	if db, err = store.Open(ctx, store.Location{Folder: options.Data, Postgres: options.Database}); err != nil {
		return nil, nil, err
	}
	if box, err = openBox(ctx, db, options); err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return db, box, nil
}

// openBox refuses a key other than the database's, before anything is sealed with it.
func openBox(ctx context.Context, db *store.Store, options Options) (*seal.Box, error) {
	proof, err := db.Setting(keyProof)
	if err != nil {
		return nil, err
	}
	key := options.MasterKey
	if key == "" {
		if key, err = keyInFolder(filepath.Join(options.Data, "master.key"), proof == nil); err != nil {
			return nil, err
		}
	}
	box, err := seal.NewBox(key)
	if err != nil {
		return nil, fmt.Errorf("TOOLCRIB_MASTER_KEY: %w", err)
	}
	return box, db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock(keyProof); err != nil {
			return err
		}
		if _, err := tx.AddSetting(keyProof, box.Seal(keyProof, nil)); err != nil {
			return err
		}
		proof, err := tx.Setting(keyProof)
		if _, wrong := box.Open(keyProof, proof); err != nil || wrong == nil {
			return err
		}
		return rotate(tx, proof, options.PreviousMasterKey, box)
	})
}

// rotate moves the whole database from the previous key to the new one, or none of it.
func rotate(tx *store.Tx, proof []byte, previousKey string, box *seal.Box) error {
	previous, err := seal.NewBox(previousKey)
	if err == nil {
		_, err = previous.Open(keyProof, proof)
	}
	if err != nil {
		return errors.New("this database's secrets were encrypted with another master key; " +
			"set TOOLCRIB_MASTER_KEY to that one or, to change to this one, set TOOLCRIB_PREVIOUS_MASTER_KEY to it")
	}
	reseal := func(row string, sealed []byte) ([]byte, error) {
		value, err := previous.Open(row, sealed)
		return box.Seal(row, value), err
	}
	for _, name := range []string{keyProof, appliedConfig} {
		sealed, err := tx.Setting(name)
		if len(sealed) > 0 {
			if sealed, err = reseal(name, sealed); err == nil {
				err = tx.SetSetting(name, sealed)
			}
		}
		if err != nil {
			return err
		}
	}
	return tx.Reseal(reseal)
}

func keyInFolder(path string, create bool) (string, error) {
	stored, err := os.ReadFile(path)
	if create && len(stored) == 0 {
		key := seal.NewToken("")
		return key, writeDurably(path, key+"\n")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the master key is missing; set TOOLCRIB_MASTER_KEY, or put back %s", path)
	}
	return strings.TrimSpace(string(stored)), err
}

func writeDurably(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Sync(), file.Close())
}

// unfinishedUpgrade is the setting that a migration leaves when the rest of its work needs the master key.
const unfinishedUpgrade = "unfinished_upgrade"

// finishUpgrade can be repeated after a crash, and by replicas that start together.
func (s *Server) finishUpgrade(ctx context.Context) error {
	if unfinished, err := s.store.Setting(unfinishedUpgrade); unfinished == nil {
		return err
	}
	organisations, err := s.store.Organisations()
	for i := 0; i < len(organisations) && err == nil; i++ {
		err = s.upgradeObjects(ctx, organisations[i].Name)
	}
	if err == nil {
		err = s.pipeline.Upgrade(ctx)
	}
	if err == nil {
		err = s.store.Write(ctx, func(tx *store.Tx) error { return tx.DeleteSetting(unfinishedUpgrade) })
	}
	if err == nil {
		err = s.store.PurgeDeleted(ctx)
	}
	return err
}

// upgradeObjects also has the tools embedded again, as format 8 embedded them without their names.
func (s *Server) upgradeObjects(ctx context.Context, organisation string) error {
	if err := s.catalog.Upgrade(ctx, organisation); err != nil {
		return err
	}
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return err
	}
	return s.store.Write(ctx, func(tx *store.Tx) error { return selection.EnqueueEmbedding(tx, snapshot) })
}
