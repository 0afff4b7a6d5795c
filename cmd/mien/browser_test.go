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
			if err == nil {
				t.Error("the console says:", message)
			}
		}
	})
	watchers.Go(func() {
		for request, err := range requests {
			if err == nil && !strings.HasPrefix(request.Request.URL, url[:strings.LastIndex(url, "/")]) && !strings.HasPrefix(request.Request.URL, "data:") {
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

func TestReportInABrowser(t *testing.T) {
	sources := "\n  - {url: absent.mp4}"
	for i, path := range []string{kit.Sample(t, kit.Clip), excerpt(t, "a.mp4", "1"), kit.Sample(t, kit.FaceLeaves), kit.Sample(t, kit.NoFace), kit.Sample(t, kit.Group)} {
		sources += fmt.Sprintf("\n  - {name: %q, url: %q, fps: 6}", append(awkwardNames, "photo")[i], path)
	}
	p := newPipeline(t, "sources:%s", sources)
	mien(t, 1, "run", "-f", p.file)
	require.Contains(t, mien(t, 0, "report", p.out).stdout.String(), p.out+"/report.html")
	page := browse(t, "file://"+p.out+"/report.html")
	for _, text := range append(awkwardNames, "absent.mp4: no such file", "1 photo", "5 faces", "no usable face", "AU12", "yaw", "Longest") {
		page.shows(text)
	}
	require.Equal(t, "Mien: out 0", page.text("document.title + ' ' + document.images.length"))
	page.shoot("report")

	const ticks = "[...document.querySelectorAll('.stream:has(details[open]) svg.zoomable')].slice(0, 2).map(c => c.textContent).join()"
	whole := page.text(ticks)
	var x, y float64
	_, err := fmt.Sscan(page.text("(c => (c.scrollIntoView(), b = c.getBoundingClientRect(), `${b.x + b.width / 2} ${b.y + 5}`))(document.querySelector('svg.zoomable'))"), &x, &y)
	require.NoError(t, err)
	require.NoError(t, chromedp.Do(page.ctx, chromedp.DragAndDropXY(x, y, x+200, y)))
	require.NotEqual(t, whole, page.text(ticks))
	page.text("document.querySelector('.screen button').click()")
	require.Equal(t, whole, page.text(ticks))
	printed, err := chromedp.Run(page.ctx, chromedp.PrintToPDF())
	require.NoError(t, err)
	require.Equal(t, "0", page.text("document.querySelectorAll('.stream > details:not([open])').length"))
	if dir := os.Getenv("MIEN_SHOTS"); dir != "" {
		kit.Write(t, dir+"/report.pdf", string(printed))
	}

	mien(t, 0, "report", p.out, "--faces")
	require.NoError(t, chromedp.Do(page.ctx, chromedp.Reload()))
	require.Equal(t, "72", page.text("document.images[0].naturalWidth"))
}

func TestReportOfAggregatesShowsOnlyWindows(t *testing.T) {
	group := kit.FFmpeg(t, "group.mp4", "-ss", "8", "-t", "4", "-i", kit.Sample(t, kit.Clip), "-an", "-preset", "ultrafast",
		"-vf", "fps=8,crop=360:360:260:0,split=3[a][b][c];[a][b][c]hstack=3")
	dir := analyse(t, group, "--aggregates-only", "3")
	require.Contains(t, mien(t, 1, "summarize", dir).stderr.String(), "only aggregates")
	require.Contains(t, mien(t, 1, "annotate", dir, "--blur", "-o", dir+"/a.mp4").stderr.String(), "only aggregates")
	mien(t, 0, "report", dir)
	page := browse(t, "file://"+dir+"/report.html")
	page.shows("single faces are withheld")
	require.Regexp(t, `happiness \d+%`, page.text("document.querySelector('.shares').ariaLabel"))
}

func TestAnnotatedVideoPlaysInABrowser(t *testing.T) {
	dir := analyse(t, excerpt(t, "a.mp4", "1", "-vf", "scale=333:187", "-pix_fmt", "yuv444p"))
	mien(t, 0, "annotate", dir, "-o", dir+"/a.mp4")
	page := browse(t, "file://"+kit.Write(t, dir+"/play.html", "<video src=a.mp4 muted autoplay></video>"))
	until(t, "it has played", func() bool { return page.text("document.querySelector('video').ended") == "true" })
	require.Equal(t, "188 1.00", page.text("(v => `${v.videoHeight} ${v.duration.toFixed(2)}`)(document.querySelector('video'))"))
}

func TestComparisonInABrowser(t *testing.T) {
	path := t.TempDir() + "/compare.html"
	backbonetest.Need(t, "resnet18")
	mien(t, 0, "compare", labelledPhotos(t, "sadness", "happiness"), "dual-channel", "lbp-svm", "--sweep", "8", "--split", "all", "-o", path)
	page := browse(t, "file://"+path)
	for _, text := range []string{"Which to pick", "95% interval", "Salt and pepper, 15 dB", "16 px", "resnet18 + lbp", "Precision"} {
		page.shows(text)
	}
	require.Regexp(t, `dual-channel\s+60\s+(9\d|100)\.\d%`, page.text("document.body.innerText"))
}
