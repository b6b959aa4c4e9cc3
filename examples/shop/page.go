package shop

import (
	"strconv"

	g "maragu.dev/gomponents"
	"maragu.dev/gomponents/components"
	"maragu.dev/gomponents/html"
)

func page(toolcrib string) g.Node {
	return components.HTML5(components.HTML5Props{
		Title: "The example shop", Language: "en",
		Head: g.Group{html.Link(html.Rel("icon"), html.Href("data:,")), html.Link(html.Rel("stylesheet"), html.Href("/storefront/style.css"))},
		Body: g.Group{
			html.Header(html.H1(g.Text("The example shop")), html.P(g.Text("Signed in as "), html.B(g.Text(Customer)))),
			html.Main(
				html.Section(titled("products", "Kitchenware"), html.Ul(html.Class("products"), g.Map(products, listing))),
				html.Section(titled("cart", "Your cart"), html.Ul(html.ID("lines")), html.P(html.ID("total"), g.Text("It is empty."))),
			),
			html.Dialog(titled("booking", "Book a demonstration"), html.P(html.ID("topic")),
				html.Form(html.Method("dialog"), html.Div(html.ID("days")), html.Button(html.Type("submit"), html.Value(""), g.Text("Not now"))),
			),
			html.Script(html.Src(toolcrib+"/widget.js"), html.Data("app", "pk_demo_storefront")),
			html.Script(html.Src("/storefront/page.js")),
		},
	})
}

func titled(id, title string) g.Node {
	return g.Group{html.Aria("labelledby", id), html.H2(html.ID(id), g.Text(title))}
}

func listing(p product) g.Node {
	soldOut := p.InStock == 0
	return html.Li(
		html.Data("sku", p.SKU), html.Data("name", p.Name), html.Data("price", p.Price.String()), html.Data("stock", strconv.Itoa(p.InStock)),
		html.H3(g.Text(p.Name)),
		html.P(g.Text(p.Price.String()), g.If(soldOut, g.Text(" · sold out"))),
		html.Button(html.Type("button"), g.If(soldOut, html.Disabled()), g.Text("Add to cart")),
	)
}
