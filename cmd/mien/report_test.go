package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/internal/synthetic"
	kit "mien/internal/testkit"
	"mien/sinks/format"
	"mien/sinks/results"
)

// reportTab is a tab with a report in it.
type reportTab struct{ *tab }

// reportOn writes a folder's report, and opens it.
func reportOn(t *testing.T, dir string, flags ...string) reportTab {
	mien(t, 0, append([]string{"report", dir}, flags...)...)
	return reportTab{browse(t, "file://"+dir+"/report.html")}
}

// do runs some of chromedp's actions.
func (b reportTab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, actions...))
}

// becomes waits until an expression has a value.
func (b reportTab) becomes(want, expression string) {
	b.t.Helper()
	until(b.t, expression+" is "+want, func() bool { return b.text(expression) == want })
}

// plot is a chart on a page, by an expression for its element.
type plot struct {
	reportTab
	element string
}

// plot returns the chart with a title in the stream with an index, or anywhere for -1.
func (b reportTab) plot(stream int, title string) plot {
	within := ""
	if stream >= 0 {
		within = fmt.Sprint("#stream-", stream)
	}
	return plot{b, fmt.Sprintf(`document.querySelector('%s .plot[aria-label="%s"]')`, within, title)}
}

func (b reportTab) number(expression string) float64 {
	b.t.Helper()
	n, err := strconv.ParseFloat(b.text(expression), 64)
	require.NoError(b.t, err, expression)
	return n
}

// cells returns the rows of the table with a title, with a bar by its label.
func (b reportTab) cells(title string) (rows [][]string) {
	b.t.Helper()
	const cell = "cell => cell.querySelector('.shares')?.ariaLabel ?? cell.textContent.trim()"
	all := fmt.Sprintf(`[...document.querySelector('table[aria-label="%s"]').tBodies[0].rows]`, title)
	for line := range strings.SplitSeq(b.text(all+".map(row => [...row.cells].map("+cell+").join('\\t')).join('\\n')"), "\n") {
		rows = append(rows, strings.Split(line, "\t"))
	}
	return rows
}

// press clicks the first button with a text.
func (b reportTab) press(text string) {
	b.text(fmt.Sprintf("[...document.querySelectorAll('button')].find(button => button.textContent === %q).click()", text))
}

func (p plot) span() float64 {
	return p.number(p.element+".ariaValueMax") - p.number(p.element+".ariaValueMin")
}

func (p plot) reads() string { return p.text(p.element + ".ariaValueText") }

// point scrolls to the chart, and returns where a moment is on the screen.
func (p plot) point(moment float64) (x, y float64) {
	p.text(p.element + ".scrollIntoView({block: 'center'})")
	box := p.element + ".querySelector('.u-over').getBoundingClientRect()"
	share := (moment - p.number(p.element+".ariaValueMin")) / p.span()
	return math.Round(p.number(box+".x") + share*p.number(box+".width")), p.number(box+".y") + 20
}

func (p plot) hover(moment float64) string {
	x, y := p.point(moment)
	p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	return p.reads()
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", math.Round(100*share)) }

func TestReportInABrowser(t *testing.T) {
	t.Parallel()
	sources := "\n  - {url: absent.mp4}"
	clips := []string{kit.Sample(t, kit.FaceLeaves), kit.Sample(t, kit.NoFace), excerpt(t, "a.mp4", "1"), excerpt(t, "b.mp4", "0.5")}
	for i, path := range clips {
		sources += fmt.Sprintf("\n  - {name: %q, url: %q, fps: 6}", awkwardNames[i], path)
	}
	p := newPipeline(t, "sources:%s\n  - {name: photo, url: %q}", sources, kit.Sample(t, kit.Group))
	mien(t, 1, "run", "-f", p.file)
	page := reportOn(t, p.out)
	for _, text := range append(awkwardNames, "absent.mp4: no such file", "1 photo, 5 faces", "no usable face", "AU12", "yaw") {
		page.shows(text)
	}
	require.Equal(t, "Mien: out 0", page.text("document.title + ' ' + document.images.length"))
	page.shoot("report")

	faceLeaves := page.plot(1, "Expressions")
	require.Regexp(t, `neutral \d+%`, faceLeaves.hover(1))
	require.NotContains(t, faceLeaves.hover(5.5), "%")

	_, err := chromedp.Call(page.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}},
	})
	require.NoError(t, err)
	require.Less(t, page.number(`getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]`), 40.0)

	page.do(chromedp.EmulateViewport(390, 800))
	page.becomes("true", faceLeaves.element+".querySelector('canvas').getBoundingClientRect().right < 390")
	require.Equal(t, "390", page.text("document.documentElement.scrollWidth + innerWidth - document.documentElement.clientWidth"))
	require.Equal(t, "1", page.text("(c => c.width / c.getBoundingClientRect().width)(document.querySelector('canvas'))"))
	require.Empty(t, page.text(brokenWords))
	page.shoot("report-phone")
}

// brokenWords lists the words on a page that are cut by a line's end, or are too small to read.
const brokenWords = `(() => {
	const bad = [], texts = document.createTreeWalker(document.querySelector('body > div'), NodeFilter.SHOW_TEXT);
	while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/[a-z0-9]+/gi)) {
		const range = new Range();
		range.setStart(texts.currentNode, word.index);
		range.setEnd(texts.currentNode, word.index + word[0].length);
		const lines = range.getClientRects();
		if (lines.length > 1 || lines[0]?.height < 11) bad.push(word[0]);
	}
	return bad;
})()`

func TestReportReadsEachFrameAndPlaysTheRecording(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "results")
	require.NoError(t, os.CopyFS(dir, os.DirFS(undisturbed(t))))
	faces := kit.Rows(t, dir, "faces")
	page := reportOn(t, dir)
	chart := page.plot(0, "Expressions")
	reading := func(face kit.Row) (text string) {
		for _, label := range synthetic.Labels {
			text += ", " + label + " " + percent(face.Num("p_"+label))
		}
		return fmt.Sprintf("0:%05.2f%s", face.Num("pts"), text)
	}
	first := slices.IndexFunc(faces, func(face kit.Row) bool { return face.Num("pts") > 9.2 && face.Num("quality") >= codecs.GoodQuality })

	if unusable := slices.IndexFunc(faces, func(face kit.Row) bool { return face.Num("quality") < codecs.GoodQuality }); unusable >= 0 {
		page.text(chart.element + ".focus()")
		page.do(chromedp.KeyEvent(kb.Home + strings.Repeat(kb.ArrowRight, unusable)))
		require.Contains(t, chart.reads(), "the face is not usable, neutral –")
	}

	from, y := chart.point(faces[first].Num("pts") - 1)
	to, _ := chart.point(faces[first].Num("pts") + 1)
	page.do(chromedp.DragAndDropXY(from, y, to, y))
	require.InDelta(t, 2, chart.span(), 0.1)
	require.Equal(t, "true", page.text("document.querySelector('video').paused"), "a drag is no click")
	for _, face := range faces[first:][:3] {
		require.Contains(t, chart.hover(face.Num("pts")+0.02), reading(face)[len("0:00.00"):])
	}

	page.text(chart.element + ".focus()")
	page.do(chromedp.KeyEvent(kb.ArrowRight))
	require.Equal(t, reading(faces[first+3]), chart.reads())
	page.do(chromedp.KeyEvent("+"))
	require.InDelta(t, 1, chart.span(), 0.1)
	page.do(chromedp.KeyEvent("0" + kb.End))
	require.InDelta(t, 19.7, chart.span(), 0.1)
	require.Equal(t, reading(faces[len(faces)-1]), chart.reads())

	page.do(chromedp.MouseClickXY(chart.point(12)))
	page.becomes("true", "(video => video.currentTime > 12.1)(document.querySelector('video'))")
	require.InDelta(t, 12, page.number("(played => played.start(0))(document.querySelector('video').played)"), 0.05)

	episodes, listed := kit.Rows(t, dir, "episodes"), page.cells("Episodes")
	require.Len(t, listed, len(episodes))
	for _, episode := range episodes {
		start := fmt.Sprintf("0:%05.2f", episode.Num("start"))
		row := listed[slices.IndexFunc(listed, func(row []string) bool { return row[0] == start })]
		require.Contains(t, row[1], episode.Text("emotion"))
		require.Equal(t, percent(episode.Num("peak")), row[2])
	}

	last := episodes[len(episodes)-1]
	// An apex can lie between two frames. The video then still shows the first.
	apex := faces[slices.IndexFunc(faces, func(face kit.Row) bool { return face.Num("pts") > last.Num("apex")+1e-4 })-1]
	page.press(fmt.Sprintf("0:%05.2f", last.Num("start")))
	page.becomes("true", "(video => video.paused && !video.seeking)(document.querySelector('video'))")
	require.InDelta(t, last.Num("apex"), page.number("document.querySelector('video').currentTime"), 0.01)
	require.Equal(t, "#1 "+apex.Text("emotion")+" "+percent(apex.Num("confidence")), page.text("document.querySelector('.box').textContent"))
	scale := 640 / page.number("document.querySelector('video').clientWidth")
	for column, property := range map[string]string{"x": "offsetLeft", "y": "offsetTop", "w": "offsetWidth", "h": "offsetHeight"} {
		require.InDelta(t, apex.Num(column), scale*page.number("document.querySelector('.box')."+property), 2, column)
	}
	page.shoot("report-playing")
}

func TestReportFindsRecordingsOrSaysThatItCannot(t *testing.T) {
	t.Parallel()
	clip, here := kit.Read(t, excerpt(t, "a.mp4", "0.3", "-s", "320x180")), t.TempDir()
	late := kit.Read(t, excerpt(t, "late.mkv", "0.5", "-s", "320x180", "-output_ts_offset", "5"))
	missing := kit.Write(t, here+"/a.mp4", clip)
	dir := analyse(t, missing, kit.Write(t, here+"/b caf\xe9 #1?.mp4", clip), kit.Write(t, here+"/c.mkv", late))
	moved := t.TempDir() + "/moved.mp4"
	require.NoError(t, os.Rename(missing, moved))

	require.Contains(t, mien(t, 0, "report", dir, "--faces").stderr.String(), "a.mp4 is missing")
	page := reportTab{browse(t, "file://"+dir+"/report.html")}
	require.Equal(t, "stream-1 96,stream-2 96", page.text("[...document.images].map(i => `${i.closest('[id]').id} ${i.width}`)"))
	page.shows("cannot find or play " + missing)
	page.becomes("2", "document.querySelectorAll('.box').length")

	// This file's own times start at 5 s.
	page.do(chromedp.MouseClickXY(page.plot(2, "Expressions").point(0.25)))
	page.becomes("true", "document.querySelector('#stream-2 video').ended")
	require.InDelta(t, 0.25, page.number("(p => p.end(0) - p.start(0))(document.querySelector('#stream-2 video').played)"), 0.06)

	page.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{here + "/c.mkv"}))
	page.shows("c.mkv is not the file that was analysed")
	page.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{moved}))
	page.becomes("1", "document.querySelectorAll('#stream-0 .box').length")

	kit.Write(t, missing, late)
	mien(t, 0, "report", dir)
	page.do(chromedp.Reload())
	page.shows(missing + " is no longer the file that was analysed")
}

func TestReportListsPhotosAndPrintsEveryone(t *testing.T) {
	t.Parallel()
	box := codecs.Box{W: 100, H: 100}
	folder := synthetic.Store(t, format.Arrow, func(write func(...*codecs.Frame)) {
		for i := range 200 {
			write(synthetic.Frame(fmt.Sprint(i, ".jpg"), 0, synthetic.Face(1, box, float32(i*37%200)/200)))
		}
		write(synthetic.Frame("wall.jpg", 0))
		for i := range 5 * 100 {
			faces := []codecs.Face{synthetic.Face(1, box, 1)}
			if n := i % 100; n < 26 || n >= 74 {
				faces = append(faces, synthetic.Face(2, box, 0))
			}
			write(synthetic.Frame(fmt.Sprint(i/100, ".mp4"), i%100, faces...))
		}
	})
	page := reportOn(t, folder.Dir)
	page.shows("Track 2 0:00 to 0:10 · 52% usable")
	photos := page.cells("Photos")
	require.Len(t, photos, 201)
	require.Equal(t, []string{"4.jpg", "1", "happiness", "26%", "74%"}, photos[4][:5])
	require.Equal(t, []string{"wall.jpg", "", "no face", "–"}, photos[200][:4])
	page.press("happiness")
	photos = page.cells("Photos")
	require.Equal(t, []string{"27.jpg", "0.jpg", "wall.jpg"}, []string{photos[0][0], photos[199][0], photos[200][0]})

	const drawn = `document.querySelectorAll('.plot[aria-label=Expressions] canvas').length`
	page.text("addEventListener('beforeprint', () => window.printed = " + drawn + ")")
	printed, err := chromedp.Run(page.ctx, chromedp.PrintToPDF())
	require.NoError(t, err)
	require.Equal(t, "10 3", page.text("printed + ' ' + "+drawn))
	if dir := os.Getenv("MIEN_SHOTS"); dir != "" {
		kit.Write(t, dir+"/report.pdf", string(printed))
	}
}

func TestReportOfAggregatesWeighsWindowsByTheirFaces(t *testing.T) {
	t.Parallel()
	group := kit.FFmpeg(t, "group.mp4", "-ss", "8", "-t", "4", "-i", kit.Sample(t, kit.Clip), "-an", "-preset", "ultrafast",
		"-vf", "fps=8,crop=360:360:260:0,split=3[a][b][c];[a][b][c]hstack=3")
	dir := analyse(t, group, excerpt(t, "one.mp4", "0.3"), "--aggregates-only", "3", "--window", "3s")
	require.Contains(t, mien(t, 1, "summarize", dir).stderr.String(), "only aggregates")
	require.Contains(t, mien(t, 1, "annotate", dir, "--stream", group, "--blur", "-o", dir+"/a.mp4").stderr.String(), "only aggregates")
	happy, usable := 0.0, 0.0
	for _, window := range kit.By[string](kit.Rows(t, dir, "windows"), "stream")[group] {
		happy += window.Num("usable") * window.Num("p_happiness")
		usable += window.Num("usable")
	}
	page := reportOn(t, dir)
	streams := page.cells("Streams")
	require.Contains(t, streams[0][1], "happiness "+percent(happy/usable))
	require.Equal(t, "withheld: too few people", streams[1][1])
	require.Contains(t, page.plot(0, "Means of each window").hover(1), "mean of 1 window, 0:00.00 to 0:03.00")
	require.Equal(t, "0", page.text("document.querySelectorAll('video').length"))
}

func TestReportShowsAStudysStimuliAndCurves(t *testing.T) {
	t.Parallel()
	folder := synthetic.Store(t, format.Arrow, func(write func(...*codecs.Frame)) {
		for participant, smile := range []float32{0.6, 0.7, 0.8} {
			for i := range 120 {
				happiness := float32(0.1)
				if i >= 30 && i < 60 {
					happiness = smile
				}
				write(synthetic.Frame(fmt.Sprint(participant, ".mp4"), i, synthetic.Face(1, codecs.Box{W: 100, H: 100}, happiness)))
			}
		}
	})
	events := kit.Write(t, t.TempDir()+"/events.csv", "stimulus,onset,offset\njoke,3,6\n<b>news</b>,8,11\n")
	page := reportOn(t, folder.Dir, "--events", events)
	// The deviation is 0.1, and Student's t for three is 4.30.
	require.Contains(t, page.plot(-1, "joke").hover(1.2), "3 participants, 45% to 95%, mean 70%")
	require.Contains(t, page.plot(-1, "joke").hover(-1.2), "mean 10%")
	require.Contains(t, page.plot(-1, "<b>news</b>").hover(1.2), "mean 10%")
	page.shoot("report-study")
	page.text("(menu => (menu.value = 'p_neutral', menu.dispatchEvent(new Event('change'))))(document.querySelector('select'))")
	require.Contains(t, page.plot(-1, "joke").hover(1.2), "mean 30%")

	chart := page.plot(0, "Expressions")
	onset, _ := chart.point(3)
	require.InDelta(t, onset, page.number("document.querySelector('.stimuli button').getBoundingClientRect().x"), 2)
	page.press("<b>news</b>")
	require.Contains(t, chart.reads(), "0:08.00, neutral 90%")
}

// siteInBerlin stores three days of two cameras. The clocks go back on the second day. Each hour has a minute of
// frames, and a visit to the till that lasts 30 s, a third of them facing the camera.
func siteInBerlin(t *testing.T) string {
	first := time.Date(2030, 10, 25, 22, 0, 0, 0, time.UTC)
	box, mood := codecs.Box{W: 100, H: 100}, codecs.Floats{0.25, 0.75, 0, 0, 0, 0, 0, 0}
	folder := synthetic.Store(t, format.Arrow, func(write func(...*codecs.Frame)) {
		for i := range 73 * 60 {
			for _, camera := range []string{"door", "lobby"} {
				track, start := int64(1+i/60), float64(i/60*3600)
				frame := synthetic.Frame(camera, i, synthetic.Face(track, box, 0.75))
				frame.PTS = start + float64(i%60)
				frame.Time = first.UnixMicro() + int64(1e6*frame.PTS)
				if opened := first.UnixMicro() + int64(1e6*start); i%60 == 59 {
					window := codecs.Window{Start: start, End: start + 60, Time: opened, Means: mood, Usable: new(60.0), People: new(int64(1))}
					frame.Window = new(window)
					window.Zone = "till"
					frame.ZoneWindows = []codecs.Window{window}
					frame.Visits = []codecs.Visit{{Zone: "till", Person: track, Start: start, End: start + 30, Attention: 10, Time: opened}}
				}
				write(frame)
			}
		}
	})
	const manifest = `{"format": 1, "timezone": "Europe/Berlin"}`
	require.NoError(t, os.MkdirAll(folder.Dir+"/runs", 0o755))
	kit.Write(t, results.ManifestPath(folder.Dir, codecs.NewRunID()), manifest)
	return folder.Dir
}

func TestReportOfOneDayOfASite(t *testing.T) {
	t.Parallel()
	page := reportOn(t, siteInBerlin(t), "--from", "2030-10-27", "--to", "2030-10-28", "--stream", "lobby")
	page.shows("Only from 2030-10-27 00:00:00, before 2030-10-28 00:00:00. Times are those of Europe/Berlin.")
	const mood = "happiness 75%, neutral 25%"
	require.Equal(t, [][]string{
		{"lobby", "0", "–", "–", "–", "–", "25:00", mood},
		{"lobby: till", "25", "0:30", "0:30", "33%", "–", "25:00", mood},
	}, page.cells("Cameras and zones"))
	require.Equal(t, [][]string{{"lobby", "happiness 100%", "25:00", "1,500", "100%", "25", "0"}}, page.cells("Streams"))

	page.press("lobby: till")
	hours := page.cells("Periods")
	require.Len(t, hours, 25)
	require.Equal(t, []string{"2030-10-27 02:00", "1", "0:30"}, hours[2][:3])
	require.Equal(t, hours[2], hours[3])
	halfPastNoon := time.Date(2030, 10, 27, 11, 30, 0, 0, time.UTC)
	reading := page.plot(-1, "Visits, their mean dwell and their attention").hover(float64(halfPastNoon.Unix()))
	require.Contains(t, reading, "2030-10-27 12:00:00 to 13:00:00, visits 1, dwell 0:30, attention 33%")
	page.shoot("report-site")
}
