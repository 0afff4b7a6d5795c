package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"mien/codecs"
	"mien/sinks/dashboard"
	"mien/topology/link"
	"mien/topology/spec"
)

func textOf(selector string) string {
	return fmt.Sprintf("document.querySelector(%q)?.innerText", selector)
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// matches waits until an expression's value matches a pattern.
func (b *tab) matches(expression, pattern string) {
	b.t.Helper()
	deadline := time.Now().Add(patience)
	for value := b.text(expression); !regexp.MustCompile(pattern).MatchString(value); value = b.text(expression) {
		require.True(b.t, time.Now().Before(deadline), "%s is %q, and does not match %s", expression, value, pattern)
		time.Sleep(100 * time.Millisecond)
	}
}

// atEachWidth does a job on a phone, and then on a desktop.
func (b *tab) atEachWidth(job func(width string)) {
	b.do(chromedp.EmulateViewport(390, 800, chromedp.EmulateMobile, chromedp.EmulateTouch))
	job("phone")
	b.do(chromedp.EmulateViewport(1280, 900))
	job("desktop")
}

// shootThemes is shoot, in the dark theme and in the light one.
func (b *tab) shootThemes(name string) {
	for _, theme := range []string{"dark", "light"} {
		feature := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: theme}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{feature}})
		require.NoError(b.t, err)
		b.text("scrollTo(0, 0)")
		b.shoot(name + "-" + theme)
	}
}

// within scrolls to an element, and returns a point of it, which is given in shares of its size.
func (b *tab) within(element string, across, down float64) (x, y float64) {
	b.t.Helper()
	b.matches("Boolean("+element+")", "true")
	const find = "(e => (e.scrollIntoView({block: 'nearest'}), (r => `${r.x + %g * r.width} ${r.y + %g * r.height}`)(e.getBoundingClientRect())))(%s)"
	_, err := fmt.Sscan(b.text(fmt.Sprintf(find, across, down, element)), &x, &y)
	require.NoError(b.t, err)
	return x, y
}

func buttonOf(name string) string {
	return fmt.Sprintf("[...document.querySelectorAll('button')].find(b => b.firstChild?.textContent === %q)", name)
}

// press clicks the first button with a name, with the mouse.
func (b *tab) press(name string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.within(buttonOf(name), 0.5, 0.5)))
}

// choose needs no aim, and so is not upset by a list whose order changes.
func (b *tab) choose(camera string) {
	b.t.Helper()
	b.matches("Boolean("+buttonOf(camera)+")", "true")
	b.text(buttonOf(camera) + ".click()")
	b.matches(textOf(".chosen .name"), "^"+regexp.QuoteMeta(camera)+"$")
}

const frameElement = "document.querySelector('.frame')"

// drag goes across the camera's frame, between points in shares of its size: with a finger where there is one.
func (b *tab) drag(fromX, fromY, toX, toY float64) {
	b.t.Helper()
	x1, y1 := b.within(frameElement, fromX, fromY)
	x2, y2 := b.within(frameElement, toX, toY)
	if b.text("navigator.maxTouchPoints") == "0" {
		b.do(chromedp.DragAndDropXY(x1, y1, x2, y2))
		return
	}
	for _, event := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: x1, Y: y1}}},
		{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: x2, Y: y2}}},
		{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		_, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, event)
		require.NoError(b.t, err)
	}
}

// clipboard pastes into a field, and returns what came.
func (b *tab) clipboard() string {
	b.t.Helper()
	b.text("(window.field = document.body.appendChild(document.createElement('textarea'))).focus()")
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{"paste"}})
	require.NoError(b.t, err)
	return b.text("(field.remove(), field.value)")
}

// isReadable checks that the page does not scroll sideways, that no text is tiny, and that no word is broken.
func (b *tab) isReadable() {
	b.t.Helper()
	require.Empty(b.t, b.text(`(() => {
		const faults = document.documentElement.scrollWidth > document.documentElement.clientWidth ? ['too wide'] : [];
		const texts = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT);
		for (let node; node = texts.nextNode();) {
			for (const word of node.data.matchAll(/[A-Za-z]{2,20}/g)) {
				const range = new Range();
				range.setStart(node, word.index);
				range.setEnd(node, word.index + word[0].length);
				const lines = range.getClientRects();
				if (lines.length > 1 || lines[0]?.height < 12) faults.push(word[0]);
			}
		}
		return faults;
	})()`))
}

// thirtyCameras serves a board whose 28th camera is down, and whose 3rd drops frames. Its answers are empty
// while silenced is set.
func thirtyCameras(t *testing.T, silenced *atomic.Bool) (url string) {
	zones := codecs.Outlines{Watch: [][]codecs.Point{{{X: 0.1, Y: 0.1}, {X: 0.9, Y: 0.1}, {X: 0.5, Y: 0.9}}}}
	board := dashboard.New(dashboard.Pipeline{
		Name: "shop", Timezone: "Asia/Tokyo", Labels: []string{"neutral", "happiness"}, Privacy: dashboard.Privacy{Faces: true},
		Look: func(context.Context, string) (codecs.Scene, error) {
			return codecs.Scene{Width: 1280, Height: 720, Smallest: 46, Zones: zones}, nil
		},
	})
	healths := make([]dashboard.Health, 30)
	expected := map[string]codecs.Outlines{}
	for i := range healths {
		healths[i].Name = fmt.Sprintf("warehouse entrance %02d", i+1)
		healths[i].State = dashboard.Up
		if i >= 10 && i < 10+len(awkwardNames) {
			healths[i].Name = awkwardNames[i-10]
		}
		expected[healths[i].Name] = zones
	}
	healths[27].Condition = dashboard.Condition{State: dashboard.Down, Since: time.Unix(0, 0), Cause: "<b>no route to host</b>"}
	board.Expect(expected)
	board.SetStoring(true)

	var reporter sync.WaitGroup
	t.Cleanup(reporter.Wait)
	reporter.Go(func() {
		for link.Sleep(t.Context(), 200*time.Millisecond) {
			for i := range healths {
				healths[i].Analysed++
				f := &codecs.Frame{Name: healths[i].Name, Time: time.Now().UnixMicro() - 20_000, Envelope: codecs.Envelope{Seq: 1}}
				f.Presence = []codecs.Presence{{People: 1, Usable: 1, Mood: codecs.Mood{Means: codecs.Floats{0.3, 0.7}}}}
				_ = board.Write([]*codecs.Frame{f}) // It never fails.
			}
			healths[2].Dropped++
			board.Report(healths)
		}
	})
	handler := board.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !silenced.Load() {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/"
}

// updates waits until the page has been drawn from a newer state.
func (b *tab) updates() {
	b.t.Helper()
	const moment = "document.querySelector('.plot').ariaValueMax"
	before := b.text(moment)
	until(b.t, "the page is updated", func() bool { return b.text(moment) != before })
}

func TestDashboardOfThirtyCameras(t *testing.T) {
	t.Parallel()
	var silenced atomic.Bool
	page := browse(t, thirtyCameras(t, &silenced))
	page.atEachWidth(func(width string) {
		page.matches("document.title", "^⚠ warehouse entrance 28 is down, and 1 more · Mien: shop$")
		page.matches(textOf(".cameras"), `^warehouse entrance 28\n■ down\n+since 1970-01-01 09:00:00: <b>no route to host</b>\n+warehouse entrance 03\n▲ dropping`)
		page.shows("29 of 30")
		page.isReadable()
		page.shootThemes("thirty-" + width)
		for _, name := range awkwardNames {
			page.choose(name)
		}

		// A click, a selection and the place in the list all outlast an update.
		x, y := page.within(buttonOf("warehouse entrance 30"), 0.5, 0.5)
		page.do(chromedp.MouseEvent(chromedp.MousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
		page.updates()
		page.do(chromedp.MouseEvent(chromedp.MouseReleased, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
		page.matches(textOf(".chosen .name"), "^warehouse entrance 30$")
		page.shows("No face is found")
		page.text("scrollTo(0, 400), getSelection().selectAllChildren(document.querySelector('.cameras .cause'))")
		const place = "[scrollY, document.querySelector('.cameras').scrollTop, getSelection()]"
		before := page.text(place)
		require.Regexp(t, `^[1-9][\d.]+,[1-9][\d.]+,since .*host</b>`, before)
		page.updates()
		require.Equal(t, before, page.text(place))

		silenced.Store(true)
		page.matches("document.title", "^⚠ No answer")
		page.text("scrollTo(0, 1e5)")
		page.matches("document.elementFromPoint(...(r => [r.x + 5, r.y + 5])("+
			"document.querySelector('.headline').getBoundingClientRect()))?.innerText", "^Mien does not answer. What is shown is from")
		silenced.Store(false)
	})
	page.do(chromedp.Reload())
	page.matches(textOf(".chosen .name"), "^warehouse entrance 30$")
}

func TestZonesDrawnOnTheDashboardLoadAsATopology(t *testing.T) {
	t.Parallel()
	page := browse(t, thirtyCameras(t, new(atomic.Bool)))
	const name = `till: "#1" 얼굴`
	page.atEachWidth(func(width string) {
		page.choose("warehouse entrance 01")
		page.shows("No face is found")
		page.press("Edit zones")
		page.drag(0.5, 0.9, 0.6, 0.7) // a corner of the zone that is there
		page.press("Add ignore zone")
		page.drag(0.2, 0.3, 1.005, 0.6)
		page.press("Add area")
		for _, corner := range [][2]float64{{0.1, 0.5}, {0.4, 0.5}, {0.3, 0.8}, {0.1, 0.5}} {
			page.do(chromedp.MouseClickXY(page.within(frameElement, corner[0], corner[1])))
		}
		page.shows("Drag a corner to move it.")
		page.text("document.querySelector('.draft input').select()")
		page.do(chromedp.KeyEvent("\b"))
		page.shows("Each area needs a name.")
		page.do(chromedp.KeyEvent(name))
		page.press("Add watch zone") // One that gets no corner is left out.
		page.choose("warehouse entrance 02")
		page.choose("warehouse entrance 01")
		page.updates()
		page.isReadable()
		page.press("Copy YAML")
		page.shows("Copied")
		page.shootThemes("zones-" + width)

		s, err := spec.Parse("t.yaml", []byte("sinks: [{dir: out}]\nsources:\n  - url: a.mp4\n"+page.clipboard()))
		require.NoError(t, err)
		zones := s.Sources[0].Zones
		require.Equal(t, []int{1, 1, 1}, []int{len(zones.Watch), len(zones.Ignore), len(zones.Areas)})
		for i, c := range [][2]spec.Polygon{
			{{{0.1, 0.1}, {0.9, 0.1}, {0.6, 0.7}}, zones.Watch[0]},
			{{{0.2, 0.3}, {1, 0.3}, {1, 0.6}, {0.2, 0.6}}, zones.Ignore[0]},
			{{{0.1, 0.5}, {0.4, 0.5}, {0.3, 0.8}}, zones.Areas[name]},
		} {
			require.Len(t, c[1], len(c[0]), i)
			for j, corner := range c[0] {
				require.InDeltaSlice(t, corner, c[1][j], 0.01, strconv.Itoa(i))
			}
		}
		page.press("Discard")
	})
}
