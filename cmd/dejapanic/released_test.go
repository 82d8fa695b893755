//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

var freeze = flag.Bool("freeze", false, "add today's names to testdata/released.txt, as a release does")

// names is what programs outside can depend on, a line each.
type names map[string]bool

func (n names) add(words ...string) { n[strings.Join(words, " ")] = true }

// TestReleasedNamesStay fails if a released command, flag, variable, route or JSON field has gone.
func TestReleasedNamesStay(t *testing.T) {
	t.Parallel()
	r, today := newReader(t), names{}
	today.addCommands(t)
	today.addRoutes(t, r.server)
	today.addOutputs(t, r)
	today.addAlert(t)
	today.addAction(t)

	const file = "testdata/released.txt"
	text, err := os.ReadFile(file)
	check(t, err)
	for name := range strings.Lines(string(text)) {
		if name = strings.TrimSpace(name); !today[name] {
			t.Errorf("released, and gone: %s", name)
		}
	}
	if *freeze && !t.Failed() {
		check(t, os.WriteFile(file, []byte(strings.Join(slices.Sorted(maps.Keys(today)), "\n")+"\n"), 0o600))
	}
}

func (n names) addCommands(t *testing.T) {
	check(t, kong.Visit(newParser().Model, func(node kong.Visitable, next kong.Next) error {
		if command, ok := node.(*kong.Node); ok && command.Type == kong.CommandNode {
			n.add("command", command.Path())
			for _, f := range command.Flags {
				if n.add("flag", command.Path(), "--"+f.Name); f.Short != 0 {
					n.add("flag", command.Path(), "-"+string(f.Short))
				}
				for _, variable := range f.Envs {
					n.add("variable", command.Path(), variable)
				}
			}
		}
		return next(nil)
	}))
}

// addRoutes takes the API's fields from its description, which every test holds its answers to.
func (n names) addRoutes(t *testing.T, s *webtest.Server) {
	check(t, chi.Walk(s.Router, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		n.add("route", method, route)
		return nil
	}))
	for path, item := range s.Description().Paths.Map() {
		for method, operation := range item.Operations() {
			for _, p := range slices.Concat(item.Parameters, operation.Parameters) {
				n.add("parameter", method, path, p.Value.Name)
			}
			if body := operation.RequestBody; body != nil {
				n.addContent(method+" "+path+" takes", body.Value.Content)
			}
			for status, response := range operation.Responses.Map() {
				n.addContent(method+" "+path+" "+status, response.Value.Content)
			}
		}
	}
}

func (n names) addContent(where string, content openapi3.Content) {
	for _, media := range content {
		n.addSchema(where, media.Schema)
	}
}

// addSchema lists a shared schema's fields once, under its own name.
func (n names) addSchema(where string, schema *openapi3.SchemaRef) {
	if schema == nil {
		return
	}
	if name, shared := strings.CutPrefix(schema.Ref, "#/components/schemas/"); shared {
		n.add("field", where, "is", name)
		where = name
	}
	for _, part := range slices.Concat(schema.Value.AllOf, schema.Value.OneOf, schema.Value.AnyOf) {
		n.addSchema(where, part)
	}
	n.addSchema(where+"[]", schema.Value.Items)
	for name, property := range schema.Value.Properties {
		n.add("field", where+"."+name)
		n.addSchema(where+"."+name, property)
	}
}

func (n names) addOutputs(t *testing.T, r reader) {
	for _, command := range []string{
		"parse --json crash.log", "group --json crash.log", "dupes --json " + sample.Project, "submit --json crash.log",
		"match --json crash.log", "clusters --json", "show --json 1", "token list --json",
	} {
		cmd := exec.Command("sh", "-c", "dejapanic "+command)
		cmd.Dir, cmd.Env = r.dir, r.env
		out, err := cmd.Output()
		check(t, err)
		first, _, _ := strings.Cut(string(out), "\n")
		n.addJSON(t, strings.Fields(command)[0], []byte(first))
	}
}

func (n names) addAlert(t *testing.T) {
	bodies := make(chan []byte, 1)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	}))
	defer hook.Close()
	s := webtest.Start(t, web.Config{Database: storetest.New(t, "sqlite"), AlertPeriod: time.Second})
	s.Admin("PATCH", webtest.Project, `{}`).Want(200)
	s.Admin("PUT", webtest.Project+"/alert", `{"url":"`+hook.URL+`"}`).Want(200)
	s.Post(sample.Text("nil-author", "v1.1.0"), "commit=77d01ee&label=environment=production")
	n.addJSON(t, "alert", <-bodies)
}

func (n names) addJSON(t *testing.T, where string, text []byte) {
	var value any
	check(t, json.Unmarshal(text, &value))
	var walk func(where string, value any)
	walk = func(where string, value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(where+"[]", item)
			}
		case map[string]any:
			for name, field := range value {
				n.add("output", where+"."+name)
				walk(where+"."+name, field)
			}
		}
	}
	walk(where, value)
}

var actionKey = regexp.MustCompile(`(?m)^(?:(\w+):|  ([\w-]+):$)`)

func (n names) addAction(t *testing.T) {
	text, err := os.ReadFile("../../action.yml")
	check(t, err)
	section := ""
	for _, m := range actionKey.FindAllStringSubmatch(string(text), -1) {
		if m[1] != "" {
			section = m[1]
		} else if section != "runs" {
			n.add("action", section, m[2])
		}
	}
}
