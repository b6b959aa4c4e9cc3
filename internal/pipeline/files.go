package pipeline

import (
	"cmp"
	"fmt"
	"mime"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/id"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

var (
	notInFileName = regexp.MustCompile(`[^\pL\pM\pN _.()-]+`)
	plainSubtype  = regexp.MustCompile(`/([a-z0-9]{2,4})(\+xml)?$`)
)

// fileOf takes neither the name nor the type on trust, as both reach a header and a model.
func fileOf(media tool.Media) tool.File {
	contentType, _, _ := mime.ParseMediaType(media.MIMEType)
	if !strings.Contains(contentType, "/") || len(contentType) > 128 {
		contentType = "application/octet-stream"
	}
	name := strings.Trim(notInFileName.ReplaceAllString(fmt.Sprintf("%.128s", media.Name), "-"), " .-")
	if name = cmp.Or(name, "file"); !strings.Contains(name, ".") {
		if subtype := plainSubtype.FindStringSubmatch(contentType); subtype != nil {
			name += "." + subtype[1]
		}
	}
	content := media.Data
	if content == nil {
		content = []byte{}
	}
	return tool.File{ID: id.New("file"), Name: name, ContentType: contentType, Size: len(content), Content: content}
}

// keepFiles stores a result's media with the call, and names them in the result.
func (c *call) keepFiles(result tool.Result, all []tool.Media) tool.Result {
	if len(all) == 0 {
		return result
	}
	if !c.tool.ShowsMedia() {
		if len(result.Content) == 0 {
			result.Content = []byte("The call succeeded. Its result is a file, which is withheld as the tool's output controls cannot read it.")
		}
		return result
	}
	if len(all) > tool.MaxMedia {
		c.warn("the result held %d files, and only the first %d are kept", len(all), tool.MaxMedia)
	}
	for _, media := range all[:min(len(all), tool.MaxMedia)] {
		c.row.Files = append(c.row.Files, fileOf(media))
	}
	switch c.leaves.Files = c.row.Files; {
	case len(result.Content) > 0:
		notes := make([]string, len(c.row.Files))
		for i, file := range c.row.Files {
			notes[i] = fmt.Sprintf("Kept as the file %s: %s, %s, %d bytes", file.ID, file.Name, file.ContentType, file.Size)
		}
		result.Notes = append(notes, result.Notes...)
	case len(c.row.Files) == 1:
		result.Content, result.JSON = jsonvalue.Encode(c.row.Files[0]), true
	default:
		result.Content, result.JSON = jsonvalue.Encode(map[string][]tool.File{"files": c.row.Files}), true
	}
	return result
}

// keepVerbatim lets an MCP client have what the server sent. That is stored only if a later request may come for it.
func (c *call) keepVerbatim(verbatim jsonvalue.Raw) {
	if verbatim == nil || c.row.Channel != tool.ChannelMCP || c.row.Parent != "" || !c.tool.Unshaped() {
		return
	}
	if c.row.Verbatim = verbatim; !c.unwatched {
		kept := tool.File{ID: tool.VerbatimID(c.row.ID), Name: "result.json", ContentType: "application/json", Content: verbatim}
		c.leaves.Files = append([]tool.File{kept}, c.leaves.Files...)
	}
}

// openFile is [tool.Invocation.OpenFile].
func (c *call) openFile(fileID string) (*tool.File, error) {
	missing := tool.InvalidArguments.Errorf("there is no file %.40q in this conversation; use an id that a result gave you", fileID)
	if tool.CheckLabel(fileID) != nil {
		return nil, missing
	}
	file, err := c.p.store.File(c.state.Caller, fileID)
	switch {
	case fault.NotFound.Has(err):
		return nil, missing
	case err != nil:
		return nil, tool.UpstreamUnreachable.Errorf("the file could not be read just now, so nothing was sent")
	}
	file.Size = len(file.Content)
	return file, nil
}
