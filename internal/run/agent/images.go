package agent

import (
	"net/http"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// These are within what every provider takes, once the images are in base64.
const (
	maxImages      = 16
	maxImageBytes  = 3_750_000
	maxImagesBytes = 12_000_000
)

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// album counts the images of one request. It is given the latest step first, so the oldest are left out.
type album struct {
	turn         *turn
	count, bytes int
}

// addTo gives a step's results their images. One that cannot be shown is still named in its result's text.
func (a *album) addTo(results model.Message, step tool.Step) {
	for i, call := range step.Calls {
		for _, listed := range call.Files {
			fits := a.count < maxImages && listed.Size <= min(maxImageBytes, maxImagesBytes-a.bytes)
			if !fits || !strings.HasPrefix(listed.ContentType, "image/") {
				continue
			}
			file, err := a.turn.store.File(a.turn.caller, listed.ID)
			if err != nil {
				continue
			}
			// Providers refuse an image whose bytes are not of the type that it claims.
			if actual := http.DetectContentType(file.Content); slices.Contains(imageTypes, actual) {
				result := results.Parts[i].Result
				result.Images = append(result.Images, model.Image{ContentType: actual, Data: file.Content})
				a.count, a.bytes = a.count+1, a.bytes+listed.Size
			}
		}
	}
}
