package store

import (
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/seal"
)

// FollowUpTopic is signalled once a follow-up has been stored.
const FollowUpTopic = "follow-up"

// FollowUp is news that an agent is to hear in a turn of its own.
type FollowUp struct {
	ID     string       `json:"-"`
	Caller *tool.Caller `json:"caller"`
	News   string       `json:"news"`
}

// AddFollowUp stores news together with whatever it is of.
func (t *Tx) AddFollowUp(box *seal.Box, caller *tool.Caller, news string) error {
	row := id.New("followup")
	return t.exec(`INSERT INTO follow_ups (id, organisation, user_id, state) VALUES ($1, $2, $3, $4)`,
		row, caller.Organisation, caller.User.Person(), box.Seal(row, jsonvalue.Encode(FollowUp{Caller: caller, News: news})))
}

// FollowUps lists some of the news that no turn has been started for, the oldest first.
func (r Reader) FollowUps(box *seal.Box) (list []FollowUp, err error) {
	rows, err := all(r, sealedColumns, `SELECT organisation, id, state FROM follow_ups ORDER BY id LIMIT 500`)
	for i := 0; err == nil && i < len(rows); i++ {
		list = append(list, FollowUp{ID: rows[i].id})
		err = seal.Load(box, rows[i].id, rows[i].sealed, &list[i])
	}
	return list, err
}

// TakeFollowUp returns [ErrSuperseded] if another server has.
func (t *Tx) TakeFollowUp(followUpID string) error {
	return t.require(ErrSuperseded, `DELETE FROM follow_ups WHERE id = $1`, followUpID)
}
