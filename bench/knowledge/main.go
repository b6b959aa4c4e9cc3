// Knowledge measures a retriever on a large knowledge base, over REST, by keyword and then hybrid.
package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/server"
	"github.com/toolcrib/toolcrib/internal/source/knowledge"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tooltype/retriever"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	perDocument = 1000
	queries     = 500
	setUp       = `{"knowledge_bases":[{"name":"large"}],"agents":[{"name":"a","tools":["find"]}],
		"tools":[{"name":"find","retriever":{"knowledge_base":"large"},"controls":{"timeout":"2m"}}]}`
)

var (
	documents  = flag.Int("documents", 100, "how many documents, of 1,000 passages each")
	dimensions = flag.Int("dimensions", 384, "the size of a vector; 0 leaves hybrid search out")

	squad           = flag.String("squad", "", "measure relevance in place of speed, on this file of SQuAD 1.1")
	articles        = flag.Int("articles", 12, "how many of its articles")
	embeddingsURL   = flag.String("embeddings-url", "", "with -squad: an OpenAI-compatible base URL that needs no key")
	embeddingsModel = flag.String("embeddings-model", "m", "the embedding model there")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// bench is a server in this process.
type bench struct {
	*server.Server
	options server.Options
}

func run(ctx context.Context) error {
	folder, err := os.MkdirTemp("", "toolcrib-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	embedder := httptest.NewServer(http.HandlerFunc(embed))
	defer embedder.Close()
	b := &bench{options: server.Options{
		Listen: "127.0.0.1:0", Data: folder, AdminKey: rand.Text() + rand.Text(), AllowAddresses: []string{embedder.Listener.Addr().String()},
	}}
	if address, err := url.Parse(*embeddingsURL); err == nil && address.Host != "" {
		b.options.AllowAddresses = []string{address.Host}
	}
	if b.Server, err = server.Start(ctx, b.options); err != nil {
		return err
	}
	if err := ask(b, "/apply", []byte(setUp), new(rest.Applied)); err != nil {
		return err
	}
	if *squad != "" {
		return cmp.Or(b.relevance(), b.Shutdown(ctx))
	}
	if err := b.fill(); err != nil {
		return err
	}
	if err := b.measure(ctx, "keyword"); err != nil {
		return err
	}
	if *dimensions > 0 {
		if err := b.embedWith(embedder.URL); err != nil {
			return err
		}
		err = b.measure(ctx, "hybrid")
	}
	return cmp.Or(err, b.Shutdown(ctx))
}

// ask sends a GET when there is no body.
func ask[Reply any](b *bench, path string, body []byte, reply *Reply) error {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequest(method, b.URL+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+b.options.AdminKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return errors.Join(err, fmt.Errorf("%s answered %s: %s", path, response.Status, data))
	}
	return jsonvalue.Load(data, reply)
}

func (b *bench) fill() error {
	text, started, passages, size := newWriter(1), time.Now(), 0, 0
	for i := range *documents {
		var added store.KnowledgeDocument
		body := jsonvalue.Encode(rest.NewDocument{Name: fmt.Sprint("volume ", i), Text: text.document(perDocument)})
		if err := ask(b, "/knowledge_bases/large/documents", body, &added); err != nil {
			return err
		}
		passages, size = passages+added.Passages, size+added.Bytes
	}
	fmt.Printf("%d passages, %d MB of text, uploaded one document after another in %.0f s\n",
		passages, size>>20, time.Since(started).Seconds())
	return nil
}

func (b *bench) embedWith(address string) error {
	provider := fmt.Appendf(nil, `{"providers":[{"name":"p","type":"openai_compatible","base_url":%q,"embedding_model":%q}]}`,
		address, *embeddingsModel)
	err := ask(b, "/apply", provider, new(rest.Applied))
	for deadline := time.Now().Add(30 * time.Minute); err == nil && time.Now().Before(deadline); time.Sleep(time.Second) {
		var list store.List[knowledge.Summary]
		if err = ask(b, "/knowledge_base_summaries", nil, &list); err == nil && list.Items[0].Embedded == list.Items[0].Passages {
			return nil
		}
	}
	return cmp.Or(err, errors.New("the passages were not all embedded"))
}

func (b *bench) search(query string) (time.Duration, error) {
	var call tool.Call
	var found retriever.Found
	started := time.Now()
	err := ask(b, "/agents/a/calls?wait=60s", fmt.Appendf(nil, `{"tool":"find","arguments":{"query":%q}}`, query), &call)
	took := time.Since(started)
	if err == nil && (jsonvalue.Load([]byte(call.Content), &found) != nil || len(found.Passages) == 0 || found.Warning != "") {
		err = fmt.Errorf("%q gave %.300s", query, call.Content)
	}
	return took, err
}

var resident = regexp.MustCompile(`VmRSS:.*`)

// measure restarts the server, so that the first search loads the index and memory holds nothing else.
func (b *bench) measure(ctx context.Context, mode string) (err error) {
	if err := b.Shutdown(ctx); err != nil {
		return err
	}
	if b.Server, err = server.Start(ctx, b.options); err != nil {
		return err
	}
	debug.FreeOSMemory()
	text, times := newWriter(2), make([]time.Duration, 1+queries)
	for i := range times {
		if times[i], err = b.search(text.words(3 + i%6)); err != nil {
			return err
		}
	}
	first, times := times[0], times[1:]
	slices.Sort(times)
	status, _ := os.ReadFile("/proc/self/status") // only Linux has it
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	fmt.Printf("%s: first search %.1f s, then p50 %v, p99 %v; live heap %d MB; %s\n", mode, first.Seconds(),
		times[queries/2].Round(100*time.Microsecond), times[queries*99/100].Round(100*time.Microsecond),
		memory.HeapAlloc>>20, strings.Join(strings.Fields(string(resident.Find(status))), " "))
	return nil
}
