package store

import (
	"cmp"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Reader runs the queries that work alike outside and inside a transaction.
type Reader struct {
	query func(query string, args ...any) (*sql.Rows, error)
}

// columns gives the places in a T that a row's columns are scanned into.
type columns[T any] func(*T) []any

func each[T any](r Reader, into columns[T], visit func(*T) error, query string, args ...any) error {
	rows, err := r.query(query, args...)
	if err != nil {
		return unavailable(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var item T
		if err := rows.Scan(into(&item)...); err != nil {
			return unavailable(err)
		}
		if err := visit(&item); err != nil {
			return err
		}
	}
	return unavailable(rows.Err())
}

func all[T any](r Reader, into columns[T], query string, args ...any) ([]T, error) {
	items := []T{}
	err := each(r, into, func(item *T) error {
		items = append(items, *item)
		return nil
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return items, nil
}

// one returns the first row, or a fault.NotFound that names what was sought.
func one[T any](r Reader, what string, into columns[T], query string, args ...any) (*T, error) {
	items, err := all(r, into, query, args...)
	if err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, fault.NotFound.New("there is no such %s", what)
	}
	return &items[0], nil
}

// orZero returns the first row, or the zero value when there is none.
func orZero[T any](r Reader, into columns[T], query string, args ...any) (item T, err error) {
	items, err := all(r, into, query, args...)
	if len(items) > 0 {
		item = items[0]
	}
	return item, err
}

func scalar[T any](value *T) []any { return []any{value} }

func record[T any](value *T) []any { return []any{document[T]{value}} }

// document scans a column of JSON.
type document[T any] struct{ into *T }

func (d document[T]) Scan(column any) error {
	switch text := column.(type) {
	case nil:
		return nil
	case string:
		return jsonvalue.Load([]byte(text), d.into)
	}
	return fmt.Errorf("a JSON column holds %T", column)
}

func encode[T any](value T) string { return string(jsonvalue.Encode(value)) }

func nullable(text string) sql.Null[string] { return sql.Null[string]{V: text, Valid: text != ""} }

func bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// Page asks for the rows that follow a cursor.
type Page struct {
	Limit  int
	Cursor string
	// Oldest turns the order of a list that begins with the latest.
	Oldest bool
}

// Size is the number of rows asked for.
func (p Page) Size() int { return cmp.Or(p.Limit, 100) }

// List is one page of rows.
type List[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor" doc:"Empty on the last page."`
}

// filter builds a WHERE clause within one organisation. Its conditions are constants, never input.
type filter struct {
	conditions []string
	args       []any
}

func within(organisation string) *filter {
	return &filter{conditions: []string{"organisation = $1"}, args: []any{organisation}}
}

// and adds a condition, with ? for the value, unless the value is empty.
func (f *filter) and(condition, value string) *filter {
	if value != "" {
		f.args = append(f.args, value)
		f.conditions = append(f.conditions, strings.ReplaceAll(condition, "?", "$"+strconv.Itoa(len(f.args))))
	}
	return f
}

func (f *filter) among(column string, values []string) {
	places := make([]string, len(values))
	for i, value := range values {
		f.args = append(f.args, value)
		places[i] = "$" + strconv.Itoa(len(f.args))
	}
	f.conditions = append(f.conditions, column+" IN ("+strings.Join(places, ", ")+")")
}

func (f *filter) where() string { return " WHERE " + strings.Join(f.conditions, " AND ") }

// newest lists the records of a table from the latest, in the order of a column that sorts by time.
func newest[T any](r Reader, table, order string, f *filter, page Page) (List[T], error) {
	type row struct {
		cursor string
		record T
	}
	beyond, direction := " < ?", " DESC"
	if page.Oldest {
		beyond, direction = " > ?", ""
	}
	f.and(order+beyond, page.Cursor)
	rows, err := all(r, func(r *row) []any { return []any{&r.cursor, document[T]{&r.record}} },
		fmt.Sprintf("SELECT %s, record FROM %s%s ORDER BY %s LIMIT %d", order, table, f.where(), order+direction, page.Size()+1), f.args...)
	list := List[T]{Items: []T{}}
	for i, row := range rows {
		if i == page.Size() {
			list.NextCursor = rows[i-1].cursor
			break
		}
		list.Items = append(list.Items, row.record)
	}
	return list, err
}

// moment is NULL for the zero time.
func moment(t time.Time) sql.Null[int64] {
	return sql.Null[int64]{V: t.UnixMicro(), Valid: !t.IsZero()}
}
