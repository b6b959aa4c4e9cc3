package rest

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// Erasure is what was deleted.
type Erasure struct {
	Erased store.Erased `json:"erased" doc:"The number of rows of each sort."`
}

func (a *API) eraseUser(ctx context.Context, by *access.Principal, in *struct {
	Identified
	Pool string `query:"user_pool" doc:"Needed if people in several pools have the id."`
}) (*Erasure, error) {
	user, erased, err := a.Access.EraseUser(ctx, by, tool.User{ID: in.ID, Pool: in.Pool})
	if err != nil {
		return nil, err
	}
	a.Pipeline.ClearCache(wake.Everything)
	if err := a.Selection.Erase(ctx, by.Organisation, store.LearnedFilter{User: user.ID, UserPool: user.Pool}); err != nil {
		return nil, err
	}
	return &Erasure{erased}, a.Access.PurgeErased(ctx)
}
