package wire

import (
	"errors"
	"regexp"

	"github.com/toolcrib/toolcrib/internal/model"
)

// ImagesCaption goes before images where a format takes them only from the user.
const ImagesCaption = "These images are part of the tool results above. They are not from the user."

// aboutImages includes the order of roles, which a message of images can break.
var aboutImages = regexp.MustCompile(`(?i)image|vision|multi-?modal|inline_?data|content.*(string|type)|\broles?\b|alternate`)

// refusesImages goes by the words alone, as servers give this fault a 404 or a 500 too.
func refusesImages(request *Request, err error) bool {
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Status == 0 || !aboutImages.MatchString(failure.Message) || request.Refusals(aboutImages) > 0 {
		return false
	}
	for _, message := range request.Messages {
		if message.Images() != nil {
			return true
		}
	}
	return false
}

// dropImages changes a history that [sound] has made.
func dropImages(history []model.Message) {
	for _, message := range history {
		for _, part := range message.Parts {
			if part.Result != nil && part.Result.Images != nil {
				part.Result.Images = nil
				part.Result.Content += "\n\n[You cannot see the images of this result.]"
			}
		}
	}
}
