package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	kit "mien/internal/testkit"
	"mien/models/backbone/backbonetest"
)

// tab is a page in headless Chromium. Its test fails on any console message, and on any request that
// leaves the page's own origin.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func browse(t *testing.T, url string) *tab {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("skipped: chromium is not on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1200, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, timeUp := context.WithTimeout(context.Background(), 2*patience)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	var watchers sync.WaitGroup
	watchers.Go(func() {
		for message, err := range messages {
			if err == nil && !strings.Contains(fmt.Sprint(message), "ERR_FILE_NOT_FOUND") { // A recording may be missing.
				t.Error("the console says:", message)
			}
		}
	})
	watchers.Go(func() {
		for request, err := range requests {
			if err == nil && !isLocal(request.Request.URL, url) {
				t.Error("the page asks for", request.Request.URL)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		quit()
		timeUp()
		watchers.Wait()
	})
	require.NoError(t, chromedp.Do(ctx, chromedp.Navigate(url)))
	return &tab{t, ctx}
}

// isLocal reports whether a page may ask for a URL. One in a file may play the files of its machine.
func isLocal(url, page string) bool {
	own := page[:strings.LastIndex(page, "/")]
	if strings.HasPrefix(page, "file:///") {
		own = "file:///"
	}
	return strings.HasPrefix(url, own) || strings.HasPrefix(url, "data:") || strings.HasPrefix(url, "blob:")
}

func (b *tab) text(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err, expression)
	return value
}

func (b *tab) shows(text string) {
	b.t.Helper()
	until(b.t, "the page shows "+text, func() bool { return strings.Contains(b.text("document.body.innerText"), text) })
}

// shoot saves a picture of the page in the folder that MIEN_SHOTS names, if it is set.
func (b *tab) shoot(name string) {
	if dir := os.Getenv("MIEN_SHOTS"); dir != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		require.NoError(b.t, err)
		kit.Write(b.t, filepath.Join(dir, name+".png"), string(picture))
	}
}

func TestAnnotatedVideoPlaysInABrowser(t *testing.T) {
	t.Parallel()
	dir := analyse(t, excerpt(t, "a.mp4", "1", "-vf", "scale=333:187", "-pix_fmt", "yuv444p"))
	mien(t, 0, "annotate", dir, "-o", dir+"/a.mp4")
	page := browse(t, "file://"+kit.Write(t, dir+"/play.html", "<video src=a.mp4 muted autoplay></video>"))
	until(t, "it has played", func() bool { return page.text("document.querySelector('video').ended") == "true" })
	require.Equal(t, "188 1.00", page.text("(v => `${v.videoHeight} ${v.duration.toFixed(2)}`)(document.querySelector('video'))"))
}

func TestComparisonInABrowser(t *testing.T) {
	t.Parallel()
	path := t.TempDir() + "/compare.html"
	backbonetest.Need(t, "resnet18")
	mien(t, 0, "compare", labelledPhotos(t, "sadness", "happiness"), "dual-channel", "lbp-svm", "--sweep", "8", "--split", "all", "-o", path)
	page := browse(t, "file://"+path)
	for _, text := range []string{"Which to pick", "95% interval", "Salt and pepper, 15 dB", "16 px", "resnet18 + lbp", "Precision"} {
		page.shows(text)
	}
	require.Regexp(t, `dual-channel\s+60\s+(9\d|100)\.\d%`, page.text("document.body.innerText"))
}
