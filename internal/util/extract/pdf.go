package extract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	maxPages = 10_000
	// memoryPages of 64 KB bound what one PDF can make PDFium allocate.
	memoryPages = 8192
	pdfReaders  = 3
	// engineIdle is how long PDFium stays loaded after its last use. Loading takes seconds.
	engineIdle = 5 * time.Minute
)

// engine is PDFium as WebAssembly, which sees no file and no network.
var engine struct {
	sync.Mutex
	pool  pdfium.Pool
	users int
	idle  *time.Timer
}

func useEngine() (_ pdfium.Pool, err error) {
	engine.Lock()
	defer engine.Unlock()
	if engine.pool == nil {
		engine.pool, err = webassembly.Init(webassembly.Config{
			MaxTotal: pdfReaders, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
			RuntimeConfig: wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
				WithMemoryLimitPages(memoryPages).WithCloseOnContextDone(true),
		})
		if err != nil {
			return nil, fmt.Errorf("the PDF reader could not be loaded: %w", err)
		}
		engine.idle = time.AfterFunc(engineIdle, unloadEngine)
	}
	engine.users++
	return engine.pool, nil
}

func releaseEngine() {
	engine.Lock()
	defer engine.Unlock()
	engine.users--
	engine.idle.Reset(engineIdle)
}

func unloadEngine() {
	engine.Lock()
	defer engine.Unlock()
	if engine.users == 0 && engine.pool != nil {
		_ = engine.pool.Close()
		engine.pool = nil
	}
}

func readPDF(ctx context.Context, data []byte) (Content, error) {
	pool, err := useEngine()
	if err != nil {
		return Content{}, err
	}
	defer releaseEngine()
	reader, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return Content{}, err
	}
	stop := context.AfterFunc(ctx, func() { _ = reader.Kill() })
	content, err := readPages(reader, data)
	if !stop() {
		return Content{}, ctx.Err()
	}
	_ = reader.Close()
	return content, err
}

var errDamagedPDF = errors.New("it is a damaged PDF, or no PDF at all")

// pdfMarks drops the marks that PDFium leaves where a word was hyphenated at the end of a line.
var pdfMarks = strings.NewReplacer("\r\n", "\n", "\x02", "", "\uFFFE", "", "\x00", "")

func readPages(reader pdfium.Pdfium, data []byte) (content Content, err error) {
	opened, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdfiumerrors.ErrPassword) || errors.Is(err, pdfiumerrors.ErrSecurity) {
		return content, errors.New("it is an encrypted PDF; save a copy without the password")
	} else if err != nil {
		return content, errDamagedPDF
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return content, errDamagedPDF
	}
	if count.PageCount > maxPages {
		return content, fmt.Errorf("it has %d pages, and the limit is %d", count.PageCount, maxPages)
	}
	var blank []string
	size := 0
	for i := range count.PageCount {
		page, err := reader.GetPageText(&requests.GetPageText{
			Page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}},
		})
		if err != nil {
			return content, fmt.Errorf("page %d of it is damaged", i+1)
		}
		if size += len(page.Text); size > maxText {
			return content, errTooMuchText
		}
		if strings.ContainsFunc(page.Text, unicode.IsLetter) || len(strings.Fields(page.Text)) > 1 {
			content.Sections = append(content.Sections, Section{Page: i + 1, Text: pdfMarks.Replace(page.Text)})
		} else {
			blank = append(blank, strconv.Itoa(i+1))
		}
	}
	switch {
	case len(content.Sections) == 0:
		return content, errors.New("it is a scanned PDF, with no text in it; run it through OCR first")
	case len(blank) > 0:
		content.Warning = fmt.Sprintf("%d of its %d pages are scanned or blank, and were left out: %.200s",
			len(blank), count.PageCount, strings.Join(blank, ", "))
	}
	return content, nil
}
