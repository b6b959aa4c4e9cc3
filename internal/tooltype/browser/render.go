package browser

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"time"

	fetchdomain "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/extract"
)

const (
	// A page is ready when it has made no request for quiet, or patience after it loaded.
	quiet    = 500 * time.Millisecond
	patience = 5 * time.Second
)

// browsers holds a token for each Chromium that is running.
var browsers = make(chan struct{}, 2)

// offline leaves Chromium no network of its own: its proxy for every address has a name, and no name
// resolves. So what the relay does not carry, such as a WebSocket, goes nowhere.
var offline = []chromedp.ExecAllocatorOption{
	chromedp.ProxyServer("http://nowhere.invalid"),
	chromedp.Flag("proxy-bypass-list", "<-loopback>"),
	chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
	chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
	chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
	chromedp.Flag("disable-quic", true),
	chromedp.Flag("disable-component-update", true),
	chromedp.Flag("disable-popup-blocking", false),
	chromedp.Flag("disable-features", "Translate,MediaRouter"),
}

func findChromium() string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"} {
		if program, err := exec.LookPath(name); err == nil {
			return program
		}
	}
	return ""
}

// render runs a page that has been downloaded in a Chromium of its own, and returns what its scripts made of it.
func render(ctx context.Context, client *http.Client, first *outbound.Download) (extract.File, *tool.Failure) {
	program := findChromium()
	if program == "" {
		return extract.File{}, &tool.Failure{
			Code: tool.ToolWithheld, Delivery: tool.Answered,
			Message: "render needs Chromium, and the server has none on its PATH; install it (on Debian: apt install chromium), or switch render off",
		}
	}
	select {
	case browsers <- struct{}{}:
		defer func() { <-browsers }()
	case <-ctx.Done():
		return extract.File{}, outbound.Explain(ctx, ctx.Err())
	}
	// The server's environment holds its keys.
	own := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.NoInheritEnv, chromedp.Env("PATH="+os.Getenv("PATH"), "HOME="+os.Getenv("HOME")),
	}
	process, stop := chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:], offline, own)...)
	defer stop()
	tab, closeTab := chromedp.NewContext(process)
	defer closeTab()

	r := newRelay(client, first)
	file, err := r.run(tab, first.URL)
	switch {
	case ctx.Err() != nil:
		return file, outbound.Explain(ctx, ctx.Err())
	case r.refusal() != nil && (err != nil || file.URL.Scheme != "http" && file.URL.Scheme != "https"):
		return file, r.refusal()
	case err != nil:
		slog.Warn("a page could not be rendered", "error", err)
		return file, &tool.Failure{
			Code: tool.UpstreamError, Message: "Chromium could not render the page; the server's log has the cause", Delivery: tool.Answered,
		}
	}
	return file, nil
}

// snapshot bounds what a script can make of a page.
const snapshot = `({url: location.href, html: document.documentElement.outerHTML.slice(0, 11e6).toWellFormed()})`

func (r *relay) run(tab context.Context, address *url.URL) (file extract.File, err error) {
	if _, err := chromedp.Call(tab, fetchdomain.Enable, fetchdomain.EnableParams{}); err != nil {
		return file, err
	}
	err = chromedp.Listen(tab, func(event any) {
		switch event := event.(type) {
		case *fetchdomain.EventRequestPaused:
			r.start(tab, event)
		case *page.EventJavascriptDialogOpening:
			go func() { _, _ = chromedp.Call(tab, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{}) }()
		}
	})
	if err != nil {
		return file, err
	}
	if _, err := chromedp.Call(tab, page.Navigate, page.NavigateParams{URL: address.String()}); err != nil {
		return file, err
	}
	for loaded := time.Now(); tab.Err() == nil && time.Since(loaded) < patience; time.Sleep(quiet / 10) {
		if state, _ := chromedp.Run(tab, chromedp.Evaluate[string]("document.readyState")); state == "loading" {
			loaded = time.Now()
		} else if state == "complete" && r.idle() > quiet {
			break
		}
	}
	rendered, err := chromedp.Run(tab, chromedp.Evaluate[struct {
		URL  string `json:"url"`
		HTML string `json:"html"`
	}](snapshot))
	if err != nil {
		return file, err
	}
	file = extract.File{ContentType: "text/html; charset=utf-8", Data: []byte(rendered.HTML)}
	file.URL, err = url.Parse(rendered.URL)
	return file, err
}
