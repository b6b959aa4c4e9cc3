// Package fuzz has the fuzz tests of the parsers that read what strangers write. They share a package,
// so that one instrumented build serves them all.
package fuzz
