// Package recent names what the program needs of a cache in memory.
package recent

// Cache is the part of otter's that is used. A field has this type and not otter's own, because Go
// compiles a generic type's methods again in every package that can reach it, and otter's are many.
type Cache[V any] interface {
	GetIfPresent(key string) (V, bool)
	Set(key string, value V) (V, bool)
	SetIfAbsent(key string, value V) (V, bool)
	ComputeIfAbsent(key string, compute func() (value V, cancel bool)) (V, bool)
	Invalidate(key string) (V, bool)
	InvalidateAll()
}
