package store

import "fmt"

// sealedColumns maps each table that holds sealed values, which are bound to their row's id, to their column.
var sealedColumns = map[string]string{
	"objects": "secrets", "calls": "state", "runs": "state", "events": "state", "grants": "state", "connect_attempts": "state",
}

// Reseal passes every sealed value through a function, as when the master key changes.
func (t *Tx) Reseal(reseal func(row string, value []byte) ([]byte, error)) error {
	type row struct {
		organisation, id string
		sealed           []byte
	}
	for table, column := range sealedColumns {
		rows, err := all(t.Reader, func(r *row) []any { return []any{&r.organisation, &r.id, &r.sealed} },
			fmt.Sprintf(`SELECT organisation, id, %s FROM %s WHERE length(%[1]s) > 0`, column, table))
		if err != nil {
			return err
		}
		for _, r := range rows {
			if r.sealed, err = reseal(r.id, r.sealed); err != nil {
				return fmt.Errorf("%s: %w", r.id, err)
			}
			if err := t.exec(fmt.Sprintf(`UPDATE %s SET %s = $3 WHERE organisation = $1 AND id = $2`, table, column), r.organisation, r.id, r.sealed); err != nil {
				return err
			}
		}
	}
	return nil
}
