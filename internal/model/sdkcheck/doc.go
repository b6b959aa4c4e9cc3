// Package sdkcheck holds the adapters and their stand-ins against the vendors' own SDKs. It is a
// module of its own, so that the program does not build them.
package sdkcheck
