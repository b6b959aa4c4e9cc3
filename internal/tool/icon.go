package tool

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const maxIcon = 16_000

// shapes are the SVG elements that only draw.
var shapes = strings.Fields(`svg g defs title desc path rect circle ellipse line polyline polygon
	linearGradient radialGradient stop clipPath mask use symbol text tspan style metadata`)

// checkIcon accepts a name, or an SVG that only draws. Pages show it as an image, where no script
// would run anyway; this tells the builder rather than dropping parts of it silently.
func checkIcon(icon string) error {
	if len(icon) > maxIcon {
		return fmt.Errorf("is longer than the limit of %d bytes", maxIcon)
	}
	if !strings.Contains(icon, "<") {
		return nil
	}
	for decoder := xml.NewDecoder(strings.NewReader(icon)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("is not a well-formed SVG: %w", err)
		}
		element, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		if !slices.Contains(shapes, element.Name.Local) {
			return fmt.Errorf("has a <%s> element; an icon may only draw", element.Name.Local)
		}
		for _, attribute := range element.Attr {
			name := strings.ToLower(attribute.Name.Local)
			if strings.HasPrefix(name, "on") || name == "href" && !strings.HasPrefix(attribute.Value, "#") {
				return fmt.Errorf("has an %s attribute; an icon may only draw", name)
			}
		}
	}
}
