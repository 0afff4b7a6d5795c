// Package web makes Mien's pages. Each is one file, which can reach no other host.
package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"

	"mien/codecs"
)

//go:embed *.js style.css libraries
var files embed.FS

// policy keeps a page to its own origin, and to recordings on the reader's machine.
const policy = "default-src 'none'; img-src 'self' data: blob:; media-src 'self' file: blob:; " +
	"style-src 'unsafe-inline'; connect-src 'self'"

// read joins embedded files.
func read(names ...string) (string, error) {
	var joined strings.Builder
	for _, name := range names {
		text, err := files.ReadFile(name)
		if err != nil {
			return "", errors.New("this binary lacks the libraries that draw pages; build it with make build")
		}
		joined.Write(text)
	}
	return joined.String(), nil
}

// Write writes a page that script builds, with any styles of its own. The script finds its input in the constant
// data, and all that this package's scripts define at hand. No other script can run on the page.
func Write(w io.Writer, title, script string, data any, styles ...string) error {
	shared, err := read("libraries/bundle.js", "text.js", "parts.js", "timeline.js", "plot.js", "chart.js")
	if err != nil {
		return err
	}
	style, err := read("libraries/bundle.css", "style.css")
	if err != nil {
		return err
	}
	style += strings.Join(styles, "")
	text, err := json.Marshal(data) // It escapes <, so no value can end the element.
	if err != nil {
		return err
	}
	script = "'use strict';\nconst data = JSON.parse(document.getElementById('data').textContent);\n" + shared + script
	sum := sha256.Sum256([]byte(script))
	_, err = fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="Mien %s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="%s; script-src 'sha256-%s'">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
<body><noscript>This page needs JavaScript.</noscript>
<script id="data" type="application/json">%s</script>
<script>%s</script>
</html>
`, html.EscapeString(codecs.Release()), policy, base64.StdEncoding.EncodeToString(sum[:]), html.EscapeString(title), style, text, script)
	return err
}

// head matches the start of a page up to its title: by the generator, or in a page that names none, by
// the whole of its head.
var head = regexp.MustCompile(`^<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n` +
	`(?:<meta name="generator" content="Mien (?s:.*?)|<meta name="viewport" .*\n` +
	`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; .*\n` +
	`<link rel="icon" href="data:,">\n)<title>(Mien: [^<]*)</title>`)

// Title returns the title of a page that Write wrote, and "" for anything else.
func Title(page io.Reader) string {
	start, _ := io.ReadAll(io.LimitReader(page, 8<<10))
	match := head.FindSubmatch(start)
	if match == nil {
		return ""
	}
	return html.UnescapeString(string(match[1]))
}
