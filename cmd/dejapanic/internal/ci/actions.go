package ci

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/internal/copies"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// The runner keeps ten annotations of a level, cuts each at 4,096 characters,
// and drops a whole summary that is over 1 MiB.
const (
	maxSummarised = 50
	maxText       = 1000
)

// Verdicts lists them from the gravest down.
var Verdicts = []string{"regression", "new", "recurred", "incomplete", "known", "fixed", "dropped"}

// InGitHubActions reports whether this is a step of a workflow.
func InGitHubActions() bool { return os.Getenv("GITHUB_ACTIONS") == "true" }

// Distinct returns a report's crashes, with the copies of one counted together.
func Distinct(r wire.Report) []copies.Counted[wire.Crash] {
	return copies.Count(r.Crashes, func(c wire.Crash) [3]string { return [...]string{c.Signature, c.Version, c.Test} })
}

// TellGitHub writes annotations to log, and adds to the step's summary and outputs.
func TellGitHub(log io.Writer, reports []wire.Report, failed Unexplained) error {
	type found struct {
		wire.Crash
		reportURL string
	}
	var crashes []found
	total := 0
	for _, r := range reports {
		total += len(r.Crashes)
		for _, alike := range Distinct(r) {
			if alike.Count > 1 {
				alike.First.Summary += " It is in this log " + Times(r, alike.Count) + "."
			}
			crashes = append(crashes, found{alike.First, string(r.URL)})
		}
		for _, warning := range r.Warnings {
			fmt.Fprintln(log, "::warning title=dejapanic::"+messageEscaper.Replace(Line(clip(warning))))
		}
	}
	slices.SortStableFunc(crashes, func(a, b found) int {
		return cmp.Compare(slices.Index(Verdicts, a.Verdict), slices.Index(Verdicts, b.Verdict))
	})
	var summary strings.Builder
	for _, c := range crashes[:min(len(crashes), maxSummarised)] {
		fmt.Fprintln(log, annotation(c.Crash))
		summary.WriteString(summarise(c.Crash, c.reportURL))
	}
	if rest := len(crashes) - maxSummarised; rest > 0 {
		fmt.Fprintf(&summary, "\nAnd %d more, in the step's log.\n", rest)
	}
	failed.tellGitHub(log, &summary)
	gravest := found{Crash: wire.Crash{Verdict: "none"}}
	if len(crashes) > 0 {
		gravest = crashes[0]
	}
	var clusterURL, issueURL string
	if c := gravest.Cluster; c != nil {
		if clusterURL = c.URL; len(c.Issues) > 0 {
			issueURL = c.Issues[0].URL
		}
	}
	outputs := fmt.Sprintf("verdict=%s\ncrashes=%d\nreport-url=%s\ncluster-url=%s\nissue-url=%s\nunexplained=%d\n",
		Line(gravest.Verdict), total, Line(gravest.reportURL), Line(clusterURL), Line(issueURL), failed.Count())
	return errors.Join(appendTo("GITHUB_STEP_SUMMARY", summary.String()), appendTo("GITHUB_OUTPUT", outputs))
}

func appendTo(variable, text string) error {
	if os.Getenv(variable) == "" || text == "" {
		return nil
	}
	file, err := os.OpenFile(os.Getenv(variable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

var (
	messageEscaper  = strings.NewReplacer("%", "%25", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

func annotation(c wire.Crash) string {
	level := "error"
	if c.Verdict == "known" || c.Verdict == "fixed" || c.PassedOnRetry {
		level = "warning"
	}
	lines := []string{Line(c.Summary), Line(clip(c.Message))}
	if c.Hang != nil {
		lines = append(lines, Line(clip(c.Hang.Summary)))
	}
	if c.Cluster != nil {
		if lines = append(lines, Line(c.Cluster.URL)); len(c.Cluster.Issues) > 0 {
			lines = append(lines, Line(c.Cluster.Issues[0].URL))
		}
	}
	return command(level, c.Verdict, c.Site, lines...)
}

// command writes an annotation, of lines that are safe to print.
func command(level, title string, site *parse.Frame, lines ...string) string {
	properties := "title=" + propertyEscaper.Replace(Line("dejapanic: "+title))
	if site != nil {
		if file := repositoryPath(site.File); file != "" {
			properties = fmt.Sprintf("file=%s,line=%d,%s", propertyEscaper.Replace(Line(file)), site.Line, properties)
		}
	}
	return "::" + level + " " + properties + "::" + messageEscaper.Replace(strings.Join(lines, "\n"))
}

func summarise(c wire.Crash, reportURL string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n### %s\n\n- Failure: %s\n", markdown(clip(c.Summary)), markdown(clip(cmp.Or(c.Message, c.Kind))))
	if c.Site != nil {
		fmt.Fprintf(&out, "- Site: %s, %s line %d\n", markdown(clip(c.Site.Name())), markdown(clip(filepath.Base(c.Site.File))), c.Site.Line)
	}
	if c.ProbableFix != nil { // without its reason, which may quote code
		fmt.Fprintf(&out, "- %s\n", markdown(clip(c.ProbableFix.Summary)))
	}
	if h := c.Hang; h != nil {
		unquoted := func(text string) string { return markdown(clip(strings.ReplaceAll(text, "`", ""))) }
		fmt.Fprintf(&out, "- Hang: %s\n", unquoted(h.Summary))
		for _, pile := range h.PileUps[:min(len(h.PileUps), 3)] {
			fmt.Fprintf(&out, "- Waiting: %s\n", unquoted(pile.Line()))
		}
	}
	if c.Test != "" {
		fmt.Fprintf(&out, "- Test: %s\n", markdown(phrase.Test(c.Package, c.Test)))
	}
	if c.PassedOnRetry {
		out.WriteString("- It passed on retry.\n")
	}
	if c.Rerun != "" {
		fmt.Fprintf(&out, "- Run it again: %s\n", markdown(c.Rerun))
	}
	if c.Cluster != nil {
		fmt.Fprintf(&out, "- Cluster: %s\n", markdownLink(c.Cluster.Title, c.Cluster.URL))
		for _, i := range c.Cluster.Issues[:min(len(c.Cluster.Issues), 5)] {
			fmt.Fprintf(&out, "- Issue: %s\n", markdownLink(fmt.Sprintf("%s %d", i.Repo, i.Number), i.URL))
		}
	}
	if reportURL != "" {
		fmt.Fprintf(&out, "- %s\n", markdownLink("The report", reportURL))
	}
	return out.String()
}
