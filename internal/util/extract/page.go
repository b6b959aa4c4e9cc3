package extract

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
)

// Page is a parsed HTML document whose links are absolute.
type Page struct {
	Root  *html.Node
	Title string
}

var (
	titleElement = cascadia.MustCompile("head > title")
	baseElement  = cascadia.MustCompile("base[href]")
	mainElement  = cascadia.MustCompile("main:not([hidden]), [role=main]")
	// furniture is what a reader passes over.
	furniture = cascadia.MustCompile(
		`nav, [role=navigation], template, svg, select, img:not([alt]), img[alt=""], [hidden]:not([hidden=until-found], [role=tabpanel])`)
	images = cascadia.MustCompile("img")
	// wordsApart are the elements that the converter would run together with their neighbours.
	wordsApart = cascadia.MustCompile("button, label, summary, dt, dd")
)

// ParsePage reads HTML that came from an address, which may be nil.
func ParsePage(text string, address *url.URL) (*Page, error) {
	root, err := html.Parse(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("its HTML cannot be read: %w", err)
	}
	address = cmp.Or(address, new(url.URL))
	if element := baseElement.MatchFirst(root); element != nil {
		if own, err := address.Parse(dom.GetAttributeOr(element, "href", "")); err == nil {
			address = own
		}
	}
	for node := range root.Descendants() {
		for i, attribute := range node.Attr {
			if address.IsAbs() && (attribute.Key == "href" || attribute.Key == "src") {
				if target, err := address.Parse(strings.TrimSpace(attribute.Val)); err == nil {
					node.Attr[i].Val = target.String()
				}
			}
		}
	}
	page := &Page{Root: root}
	if element := titleElement.MatchFirst(root); element != nil {
		page.Title = TextOf(element)
	}
	return page, nil
}

// TextOf is an element's text on one line.
func TextOf(element *html.Node) string {
	var text strings.Builder
	var walk func(*html.Node)
	walk = func(parent *html.Node) {
		for node := range parent.ChildNodes() {
			switch name := dom.NodeName(node); {
			case node.Type == html.TextNode:
				text.WriteString(node.Data)
			case name == "script", name == "style":
			case name == "br", name == "td", name == "th", dom.NameIsBlockNode(name):
				text.WriteByte(' ')
				walk(node)
				text.WriteByte(' ')
			default:
				walk(node)
			}
		}
	}
	walk(element)
	return strings.Join(strings.Fields(text.String()), " ")
}

// Markdown is the page's main part, or all of it but the navigation. It uses the page up.
func (p *Page) Markdown() (string, error) {
	content := p.Root
	if mains := mainElement.MatchAll(p.Root); len(mains) == 1 && TextOf(mains[0]) != "" {
		content = mains[0]
	}
	for _, element := range cascadia.QueryAll(content, furniture) {
		dom.RemoveNode(element)
	}
	for _, image := range images.MatchAll(content) {
		dom.ReplaceNode(image, &html.Node{Type: html.TextNode, Data: " " + dom.GetAttributeOr(image, "alt", "") + " "})
	}
	for _, element := range wordsApart.MatchAll(content) {
		element.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
	}
	convert := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(base.NewBasePlugin(),
			commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)), strikethrough.NewStrikethroughPlugin()))
	convert.Register.RendererFor("table", converter.TagTypeBlock, renderTable, converter.PriorityEarly)
	markdown, err := convert.ConvertNode(content)
	return entities.Replace(string(markdown)), err
}

// entities undoes what the converter does so that its output is safe to render, as here it is only read.
var entities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")

// Plain is the text of a piece of HTML on one line.
func Plain(fragment string) string {
	page, err := ParsePage(fragment, nil)
	if err != nil {
		return fragment
	}
	return TextOf(page.Root)
}
