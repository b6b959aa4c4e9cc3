package tool

import "strings"

// File is kept for one conversation: a document that an agent made, or what a result held beside its text.
type File struct {
	ID          string `json:"file"`
	Name        string `json:"name"`
	ContentType string `json:"content_type"`
	Size        int    `json:"size,omitzero" doc:"In bytes."`
	Content     []byte `json:"-"`
}

// Media is a part of a result that is not text. It is kept as a [File], and its name may be empty.
type Media struct {
	Name, MIMEType string
	Data           []byte
}

// MaxMedia is the most files that are kept of one result.
const MaxMedia = 64

// VerbatimID names the file that holds a call's [Result.Verbatim]. It is as old as the call, so they go together.
func VerbatimID(callID string) string { return "file" + strings.TrimPrefix(callID, "call") }

// ShowsMedia reports whether a result's media may be passed on. No control that reads the result can read those.
func (o Output) ShowsMedia() bool {
	return len(o.Fields)+len(o.Redact)+len(o.RedactPatterns)+len(o.Guardrail.Block) == 0 && o.Guardrail.Check == nil
}
