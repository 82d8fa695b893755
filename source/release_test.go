package source

import "testing"

func TestAFixNamesAReleaseOfEachComponent(t *testing.T) {
	var releases []Build
	for _, tag := range []string{"billing/v1.0.0", "billing/v1.0.1", "billing/v1.1.0", "users/v0.7.0", "users/v0.7.2"} {
		releases = append(releases, Build{Tag: tag})
	}
	hasFix := func(b Build) bool { return b.Tag != "billing/v1.0.0" && b.Tag != "users/v0.7.0" }
	fix := Fix{Release: "billing/v1.0.1", PerComponent: firstOfEach(releases, hasFix)}
	for component, want := range map[string]string{"": "billing/v1.0.1 and users/v0.7.2", "users": "users/v0.7.2", "billing": "billing/v1.0.1"} {
		if got := fix.For(component).Summary(); got != "Probably fixed in "+want+"." {
			t.Errorf("%q is told: %s", component, got)
		}
	}
	if each := firstOfEach(releases[:3], hasFix); each != nil {
		t.Errorf("one component gives %v", each)
	}
}
