package records

import (
	"context"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// Reader says how much of an approval someone may see.
type Reader int

// The readers: whoever is asked or made the call, staff, and staff who decide.
const (
	Party Reader = iota
	Staff
	Approver
)

// Approvals lists approvals.
func (s *Service) Approvals(
	organisation string, f store.ApprovalFilter, page store.Page, by Reader,
) (list store.List[tool.Approval], _ error) {
	snapshot, err := s.ofAgent(organisation, &f.Agent)
	if err != nil {
		return list, err
	}
	list, err = s.store.Approvals(organisation, f, page)
	for i := 0; err == nil && i < len(list.Items); i++ {
		err = s.show(snapshot, &list.Items[i], by)
	}
	return list, err
}

// Approval returns one approval.
func (s *Service) Approval(organisation, approvalID string, by Reader) (*tool.Approval, error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	approval, err := s.store.Approval(organisation, approvalID)
	if err != nil {
		return nil, err
	}
	return approval, s.show(snapshot, approval, by)
}

func (s *Service) show(snapshot *catalog.Snapshot, approval *tool.Approval, by Reader) error {
	if snapshot.FollowApproval(approval); by == Party {
		approval.Note = ""
	}
	if approval.UserPool == tool.MemberPool {
		if member, err := s.store.Member(snapshot.Organisation, approval.User); err == nil {
			approval.Member = member.Email
		}
	}
	if by != Approver {
		return nil
	}
	evidence, err := s.Evidence(snapshot.Organisation, approval.Call)
	approval.Facts = evidence.Shown[approval.ID]
	return err
}

// Remembered lists what is always allowed, by one user or one person if given.
func (s *Service) Remembered(organisation, user, person string, page store.Page) (store.List[store.Remembered], error) {
	return s.store.RememberedApprovals(organisation, user, person, page)
}

// Forget revokes an "always allow", which must be the person's if one is given.
func (s *Service) Forget(ctx context.Context, organisation, person, rememberedID string) error {
	return s.store.Write(ctx, func(tx *store.Tx) error { return tx.Forget(organisation, person, rememberedID) })
}
