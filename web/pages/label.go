package pages

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/problem"
)

const (
	// shownValues of a key are in view, and up to maxListedValues behind a fold. A merge can leave more.
	shownValues     = 5
	maxListedValues = 50
)

// labelPath is the address of a list, narrowed to one label.
func labelPath(list, key, value string) string {
	return list + "?label=" + url.QueryEscape(key+"="+value)
}

// labelFilters returns the labels in this page's address.
func (pg page) labelFilters() []string {
	return slices.DeleteFunc(pg.url.Query()["label"], func(pair string) bool { return !strings.Contains(pair, "=") })
}

// mistypedLabel returns what was given for a label and is none, for its field to show again.
func (pg page) mistypedLabel() string {
	return cmp.Or(slices.DeleteFunc(pg.url.Query()["label"], func(pair string) bool { return strings.Contains(pair, "=") })...)
}

// withoutLabel is this page's address with one label less, from the start of its list.
func (pg page) withoutLabel(pair string) string {
	query := pg.url.Query()
	query["label"] = slices.DeleteFunc(pg.labelFilters(), func(other string) bool { return other == pair })
	pg.url = &url.URL{Path: pg.url.Path, RawQuery: query.Encode()}
	return pg.with()
}

// labelsIn reads a field with a label on each line. A value may hold commas and spaces.
func labelsIn(field string) (label.Set, error) {
	labels, err := label.ParseCondition(strings.Split(field, "\n"))
	if err != nil {
		return "", problem.Invalid("%v", err)
	}
	return labels, nil
}

// A labelChart is one key of a cluster's breakdown.
type labelChart struct {
	key           string
	shown, folded []label.Count
	// other counts the crashes whose value is in neither.
	other int64
}

// labelCharts leaves out a key of which no value is counted, such as trace_id.
func labelCharts(b label.Breakdown) (charts []labelChart) {
	for _, k := range b.Keys {
		if len(k.Values) == 0 {
			continue
		}
		shown, listed := min(len(k.Values), shownValues), min(len(k.Values), maxListedValues)
		chart := labelChart{key: k.Key, shown: k.Values[:shown], folded: k.Values[shown:listed], other: k.Other}
		for _, unlisted := range k.Values[listed:] {
			chart.other += unlisted.Count
		}
		charts = append(charts, chart)
	}
	return charts
}

// percentOf rounds up, so that one crash in a million still has a bar.
func percentOf(count, total int64) int64 { return min((100*count+total-1)/max(total, 1), 100) }
