// Package web makes Mien's pages. Each is one file, which can reach no other host.
package web

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"regexp"

	"mien/codecs"
)

var (
	//go:embed style.css
	style string
	//go:embed elements.js
	elements string
	//go:embed charts.js
	charts string
)

// Write writes a page that script builds. It finds its input in the constant data, and the functions
// of elements.js and charts.js at hand. No other script can run on it.
func Write(w io.Writer, title, script string, data any) error {
	text, err := json.Marshal(data) // It escapes <, so no value can end the element.
	if err != nil {
		return err
	}
	script = "'use strict';\nconst data = JSON.parse(document.getElementById('data').textContent);\n" + elements + charts + script
	sum := sha256.Sum256([]byte(script))
	_, err = fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="Mien %s">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; connect-src 'self'; script-src 'sha256-%s'">
<link rel="icon" href="data:,">
<title>%s</title>
<style>%s</style>
<body><noscript>This page needs JavaScript.</noscript>
<script id="data" type="application/json">%s</script>
<script>%s</script>
</html>
`, html.EscapeString(codecs.Release()), base64.StdEncoding.EncodeToString(sum[:]), html.EscapeString(title), style, text, script)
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
