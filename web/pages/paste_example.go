package pages

import (
	"net/http"
	"strings"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
)

// The example is a crash of the sample program, which its release before had too.
const (
	exampleCrash   = "nil-author"
	exampleVersion = "v1.1.0"
	exampleEarlier = "v1.0.0"
)

func exampleText() string { return sample.Text(exampleCrash, exampleVersion) }

func (f *pasteForm) isExample() bool {
	return f.carried == "" && strings.TrimSpace(f.text) == strings.TrimSpace(exampleText())
}

// showExample answers the example on a server without its project, by comparing it with the earlier release's crash.
func (p *Pages) showExample(w http.ResponseWriter, r *http.Request, reading *ingest.Reading, form pasteForm) error {
	earlier, err := ingest.Read(strings.NewReader(sample.Text(exampleCrash, exampleEarlier)))
	if err != nil {
		return err
	}
	e := p.examine(nil, &store.Report{}, &store.Crash{Version: exampleVersion}, &reading.Crashes()[0])
	comparison := cluster.Compare(cluster.NewFingerprint(&earlier.Crashes()[0]), e.fingerprint, e.options)
	pg := p.page(r, "Example", app.Scope{})
	return render(w, r, pg, examplePage(pg, e, comparison, pasteForm{projects: form.projects}))
}
