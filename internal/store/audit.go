package store

// AuditLog lists the changes of one kind, or of all, but for the hidden kinds.
func (r Reader) AuditLog(organisation, kind string, hidden []string, page Page) (List[Change], error) {
	f := within(organisation).and("kind = ?", kind)
	for _, kind := range hidden {
		f.and("kind <> ?", kind)
	}
	return newest[Change](r, "changes", "id", f, page)
}
