package triage

import (
	"strings"
	"testing"
	"time"
)

func TestEachFixRuleTakesItsExample(t *testing.T) {
	for i, rule := range fixRules {
		if got := JudgeFix(rule.example.cluster, rule.example.crash); got.State == FixUnknown || got.Reason != rule.has && got.Reason != rule.lacks {
			t.Errorf("the example of rule %d gives %+v", i, got)
		}
	}
}

// builds reads "users:v0.7.1 billing:v1.0.0", all seen before the fix.
func builds(text string) (all []Build) {
	for field := range strings.FieldsSeq(text) {
		component, name, _ := strings.Cut(field, ":")
		all = append(all, Build{component, name, exampleTime.Add(-time.Hour)})
	}
	return all
}

func TestWhoseFixItIs(t *testing.T) {
	const apart, together = "users:v0.7.1 billing:v1.0.0", "api:v1.0.0 worker:v1.0.0"
	for _, test := range []struct {
		crashed, fixedIn, build string
		want                    FixState
	}{
		{apart, "v0.7.2", "users:v0.7.2", HasFix},
		{apart, "v0.7.2", "users:v0.7.0", LacksFix},
		{apart, "v0.7.2", "billing:v1.0.0", FixUnknown},
		{apart, "v1.0.1", "users:v0.7.2", FixUnknown},
		{apart, "v1.0.1", ":v1.0.1", FixUnknown},
		{"users:v0.7.1", "v0.7.2", "billing:v1.0.0", FixUnknown},
		{apart, "users@0.7.2 billing@1.0.1", "billing:v1.0.0", LacksFix},
		{apart, "users@0.7.2 billing@1.0.1", ":billing/v1.1.0", HasFix},
		{apart, "users@0.7.2 billing@1.0.1", "worker:v3.0.0", FixUnknown},
		{apart, "users@0.7.2 v1.0.1", "billing:v1.0.1", HasFix},
		{together, "v1.0.1", "worker:v1.1.0", HasFix},
		{together, "v1.0.1", ":v1.0.0", LacksFix},
		{":v1.0.0", "v1.0.1", "api:v1.0.1", HasFix},
		{apart, "next", "users:v0.7.2", HasFix},
		{apart, "next", "billing:v0.9.0", LacksFix},
		{apart, "next", "worker:v3.0.0", FixUnknown},
		{":1049", "next", ":999", LacksFix},
	} {
		c := fixedIn(strings.Fields(test.fixedIn)...)
		if test.fixedIn == "next" {
			c.FixedIn, c.NextBuild = nil, &NextBuild{After: "v1.0.0"}
		}
		b := builds(test.build)[0]
		crash := Crash{Component: b.Component, Version: b.Name, Trusted: true, At: exampleTime.Add(time.Hour)}
		crash.Evidence = Evidence{Crashed: builds(test.crashed), Seen: builds(test.crashed)}
		if got := JudgeFix(c, crash); got.State != test.want {
			t.Errorf("%+v: %+v", test, got)
		}
	}
}

func TestLinesOnlyTellWhenNothingSaysOtherwise(t *testing.T) {
	fixed, old := []string{"v2.0.0"}, []string{"v1.0.0"}
	for name, test := range map[string]struct {
		crash Crash
		want  FixState
	}{
		"they disagree":             {Crash{Fits: []string{"v1.9.0", "v2.0.0"}}, FixUnknown},
		"a side branch":             {Crash{Fits: fixed, SideBranch: "try"}, FixUnknown},
		"a version with no order":   {Crash{Fits: fixed, Version: "nightly"}, FixUnknown},
		"they contradict a version": {Crash{Fits: old, Version: "v2.0.0", Contradicted: true}, FixUnknown},
		"both lack it":              {Crash{Fits: old, Version: "v1.1.0", Contradicted: true}, LacksFix},
	} {
		if got := JudgeFix(fixedIn("v2.0.0"), test.crash); got.State != test.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
