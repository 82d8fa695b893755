package pages

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

func projectPath(p *store.Project) string { return "/projects/" + p.Name }

func clusterPath(id int64) string { return "/clusters/" + strconv.FormatInt(id, 10) }

func reportPath(id triage.CrashID, subpage string) string {
	if id.Index == 0 {
		return "/reports/" + id.Report + subpage
	}
	return "/reports/" + id.Report + subpage + "?crash=" + strconv.Itoa(id.Index)
}

// comparePath takes two cluster ids or crash ids.
func comparePath(a, b any) string {
	return "/compare?" + url.Values{"a": {fmt.Sprint(a)}, "b": {fmt.Sprint(b)}}.Encode()
}

// sentence makes an error's text start and end like a sentence.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if text == "" {
		return ""
	}
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(strings.TrimRight(word, "."), "/._@=(0123456789") { // a name keeps its case
		first = unicode.ToUpper(first)
	}
	return string(first) + strings.TrimSuffix(text[size:], ".") + "."
}

func shorten(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}

func fileAndLine(f parse.Frame) string {
	name := path.Base(strings.ReplaceAll(f.File, `\`, "/"))
	if f.File == "" || f.Line == 0 {
		return strings.TrimSuffix(name, ".")
	}
	return name + ":" + strconv.Itoa(f.Line)
}

func versionRange(versions []string) string {
	if len(versions) <= 2 {
		return strings.Join(versions, ", ")
	}
	return versions[0] + " – " + versions[len(versions)-1]
}

func minutes(d time.Duration) string { return fmt.Sprintf("%d min", int(d.Minutes())) }

// items splits a field that lists things by line, comma or space.
func items(field string) []string {
	return strings.FieldsFunc(field, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func releasePath(p *store.Project, version string) string {
	return projectPath(p) + "/release?version=" + url.QueryEscape(version)
}

var clusterName = regexp.MustCompile(`^(?:(?:https?://[^/]+)?/clusters/(\d{1,18})(?:[/?#].*)?|(?i:cluster )?#?(\d{1,18}))$`)

// clusterNumber reads a cluster's number or address.
func clusterNumber(text string) (int64, error) {
	m := clusterName.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return 0, problem.New(http.StatusBadRequest, "%.100q is not a cluster: give its number, or the address of its page", text)
	}
	return strconv.ParseInt(m[1]+m[2], 10, 64)
}
