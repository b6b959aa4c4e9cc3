package store

import "fmt"

// sealed lists the tables and columns that hold sealed values, which are bound to their row's id.
var sealed = [][2]string{
	{"mcp_notes", "state"},
	{"objects", "secrets"}, {"calls", "state"}, {"calls", "evidence"}, {"runs", "state"}, {"events", "state"},
	{"grants", "state"}, {"connect_attempts", "state"}, {"follow_ups", "state"}, {"waits", "job"}, {"waits", "answer"},
	{"deliveries", "state"},
}

type sealedRow struct {
	organisation, id string
	sealed           []byte
}

func sealedColumns(r *sealedRow) []any { return []any{&r.organisation, &r.id, &r.sealed} }

// Reseal passes every sealed value through a function, as when the master key changes.
func (t *Tx) Reseal(reseal func(row string, value []byte) ([]byte, error)) error {
	for _, place := range sealed {
		read := fmt.Sprintf(`SELECT organisation, id, %[2]s FROM %[1]s WHERE (organisation, id) > ($1, $2) AND length(%[2]s) > 0
			ORDER BY organisation, id LIMIT 200`, place[0], place[1])
		write := fmt.Sprintf(`UPDATE %s SET %s = $3 WHERE organisation = $1 AND id = $2`, place[0], place[1])
		for last := (sealedRow{}); ; {
			rows, err := all(t.Reader, sealedColumns, read, last.organisation, last.id)
			if err != nil {
				return err
			}
			if len(rows) == 0 {
				break
			}
			for _, last = range rows {
				if last.sealed, err = reseal(last.id, last.sealed); err != nil {
					return fmt.Errorf("%s: %w", last.id, err)
				}
				if err := t.exec(write, last.organisation, last.id, last.sealed); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
