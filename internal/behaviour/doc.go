// Package behaviour tests a whole server through its routes, on SQLite and PostgreSQL. It has no code of its own.
package behaviour
