package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// demoState is what stays the same from one start of the demo to the next.
type demoState struct {
	AdminKey     string `json:"admin_key"`
	CustomerKey  string `json:"customer_key"`
	ShopAddress  string `json:"shop_address"`
	ShopToken    string `json:"shop_token"`
	ModelAddress string `json:"model_address"`
	// These are digests of what the demo last set up.
	AppliedTools string `json:"applied_tools"`
	AppliedChat  string `json:"applied_chat"`
	AppliedModel string `json:"applied_model"`

	path string
}

func loadDemoState(folder string) (*demoState, error) {
	state := &demoState{path: filepath.Join(folder, "demo.json")}
	data, err := os.ReadFile(state.path)
	if errors.Is(err, fs.ErrNotExist) {
		return state, state.create(folder)
	}
	if err == nil {
		err = jsonvalue.Load(data, state)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", state.path, err)
	}
	return state, nil
}

func (s *demoState) create(folder string) error {
	if databases, _ := fs.Glob(os.DirFS(folder), "*.db"); len(databases) > 0 {
		return fmt.Errorf("%s holds a server's data, to which the demo would add an owner and tools; give the demo another --data folder", folder)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	s.AdminKey, s.ShopToken = seal.NewToken("tck_"), seal.NewToken("shop_")
	return s.save()
}

// save replaces the file whole, so that a kill cannot leave half of it.
func (s *demoState) save() error {
	if err := os.WriteFile(s.path+".new", jsonvalue.Encode(s), 0o600); err != nil {
		return err
	}
	return os.Rename(s.path+".new", s.path)
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
