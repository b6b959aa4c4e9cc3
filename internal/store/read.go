package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// statement is SQL with its arguments, and what to do with its outcome.
type statement struct {
	query string
	args  []any
	// row is set for a query, and is called with each row.
	row func(scan func(into ...any) error) error
	// touched, if set, is told whether a change found a row.
	touched *bool
}

// rows are those of database/sql or of pgx.
type rows interface {
	Next() bool
	Scan(into ...any) error
	Err() error
}

func (s statement) read(from rows) error {
	scan := func(into ...any) error { return unavailable(from.Scan(into...)) }
	for from.Next() {
		if err := s.row(scan); err != nil {
			return err
		}
	}
	return unavailable(from.Err())
}

func (s statement) readAndClose(from *sql.Rows, err error) error {
	if err != nil {
		return unavailable(err)
	}
	defer func() { _ = from.Close() }()
	return s.read(from)
}

// Reader runs the queries that work alike outside and inside a transaction.
type Reader struct {
	run func(statement) error
}

func readerOf(tx *sql.Tx) Reader {
	return Reader{func(s statement) error { return s.readAndClose(tx.Query(s.query, s.args...)) }} //nolint:rowserrcheck // read checks
}

// columns gives the places in a T that a row's columns are scanned into.
type columns[T any] func(*T) []any

func visiting[T any](into columns[T], visit func(*T) error, query string, args ...any) statement {
	return statement{query: query, args: args, row: func(scan func(...any) error) error {
		var item T
		if err := scan(into(&item)...); err != nil {
			return err
		}
		return visit(&item)
	}}
}

// reading scans a query's one row, if there is one.
func reading(into []any, query string, args ...any) statement {
	return statement{query: query, args: args, row: func(scan func(...any) error) error { return scan(into...) }}
}

func each[T any](r Reader, into columns[T], visit func(*T) error, query string, args ...any) error {
	return r.run(visiting(into, visit, query, args...))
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
	NextCursor string `json:"next_cursor" doc:"Empty on the last page. A page of large records ends early."`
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

// or widens the last condition.
func (f *filter) or(condition, value string) {
	last := len(f.conditions) - 1
	f.and(condition, value)
	f.conditions = append(f.conditions[:last], "("+strings.Join(f.conditions[last:], " OR ")+")")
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

// pageBytes ends a page early, as a record can hold megabytes.
const pageBytes = 8 << 20

var errPageFull = errors.New("the page is full")

// newest lists the records of a table from the latest, in the order of a column that sorts by time.
func newest[T any](r Reader, table, order string, f *filter, page Page) (List[T], error) {
	type row struct{ cursor, record string }
	beyond, direction := " < ?", " DESC"
	if page.Oldest {
		beyond, direction = " > ?", ""
	}
	f.and(order+beyond, page.Cursor)
	list, last, size := List[T]{Items: []T{}}, "", 0
	err := each(r, func(r *row) []any { return []any{&r.cursor, &r.record} }, func(r *row) error {
		if len(list.Items) == page.Size() || size > pageBytes {
			list.NextCursor = last
			return errPageFull
		}
		list.Items, last, size = append(list.Items, *new(T)), r.cursor, size+len(r.record)
		return unavailable(jsonvalue.Load([]byte(r.record), &list.Items[len(list.Items)-1]))
	}, fmt.Sprintf("SELECT %s, record FROM %s%s ORDER BY %s LIMIT %d", order, table, f.where(), order+direction, page.Size()+1), f.args...)
	if errors.Is(err, errPageFull) {
		err = nil
	}
	return list, err
}

// moment is NULL for the zero time.
func moment(t time.Time) sql.Null[int64] {
	return sql.Null[int64]{V: t.UnixMicro(), Valid: !t.IsZero()}
}

// instant scans a column of Unix microseconds, in which 0 is the zero time.
type instant struct{ into *time.Time }

func (i instant) Scan(column any) error {
	if microseconds, _ := column.(int64); microseconds != 0 {
		*i.into = time.UnixMicro(microseconds).UTC()
	}
	return nil
}
