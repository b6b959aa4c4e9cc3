package rest

import (
	"strings"

	g "maragu.dev/gomponents"
	"maragu.dev/gomponents/components"
	"maragu.dev/gomponents/html"

	"github.com/toolcrib/toolcrib/internal/auth/connection"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const connectStyle = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 26rem; margin: 12vh auto 0; padding: 0 1.25rem; }
h1 { font-size: 1.25rem; }
label { display: block; margin: 1rem 0; font-weight: 500; }
input, code {
  display: block; box-sizing: border-box; width: 100%; margin-top: .25rem; padding: .5rem .625rem;
  border: 1px solid #8888; border-radius: 6px; font: inherit;
}
code { font-family: ui-monospace, monospace; overflow-wrap: anywhere; user-select: all; }
button { padding: .5rem 1rem; border: 0; border-radius: 6px; background: #4f46e5; color: #fff; font: inherit; font-weight: 500; }`

// tellOpener reads its values from attributes, so that none is ever part of a script.
const tellOpener = `
const { origins, connection, code } = document.currentScript.dataset;
for (const origin of JSON.parse(origins)) window.opener?.postMessage({ type: "toolcrib:connected", connection, code }, origin);`

func connectPage(view g.Node, nonce string) g.Node {
	return components.HTML5(components.HTML5Props{
		Title: "Connect an account", Language: "en",
		Head: g.Group{html.Link(html.Rel("icon"), html.Href("data:,")), html.StyleEl(g.Attr("nonce", nonce), g.Raw(connectStyle))},
		Body: g.Group{html.Main(view)},
	})
}

func problemView(cause string) g.Node {
	return g.Group{html.H1(g.Text("The account is not connected")), html.P(g.Textf("Cause: %s.", cause))}
}

func stepView(step connection.Step, nonce string) g.Node {
	view := g.Group{html.H1(g.Textf("%s is connected", step.Connection)), html.P(g.Text("You can close this window."))}
	switch {
	case step.Asks != "":
		view = secretForm(step)
	case step.Code != "":
		view = g.Group{
			html.H1(g.Text("One step left")),
			html.P(g.Textf("If the chat that sent you here has not carried on, give it this code. It joins your %s account to ", step.Connection),
				html.B(g.Text(step.User)), g.Text(", so give it to nobody else.")),
			html.Code(html.ID("code"), g.Text(step.Code)),
		}
	}
	return append(view, g.If(len(step.Origins) > 0, html.Script(
		g.Attr("nonce", nonce), html.Data("origins", string(jsonvalue.Encode(step.Origins))),
		html.Data("connection", step.Connection), html.Data("code", step.Code), g.Raw(tellOpener),
	)))
}

func secretForm(step connection.Step) g.Group {
	field := func(label, name, kind string) g.Node {
		return html.Label(g.Text(label+" "), html.Input(html.Name(name), html.Type(kind), html.Required(), html.AutoComplete("off")))
	}
	fields := g.Group{field("Key or token", "secret", "password")}
	if step.Asks == tool.AuthBasic {
		fields = g.Group{field("Username", "username", "text"), field("Password or token", "secret", "password")}
	}
	return g.Group{
		html.H1(g.Textf("Connect %s", step.Connection)),
		html.P(g.Text("This is stored encrypted for "), html.B(g.Text(step.User)),
			g.Textf(", and is sent only to %s.", strings.Join(step.Hosts, ", "))),
		html.Form(html.Method("post"), fields, html.Button(g.Text("Connect"))),
	}
}
