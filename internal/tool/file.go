package tool

// File is a document that an agent made for one conversation.
type File struct {
	ID          string `json:"file"`
	Name        string `json:"name"`
	ContentType string `json:"content_type"`
	Content     []byte `json:"-"`
}
