package cluster

import (
	"slices"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
	"github.com/dejapanic/dejapanic/parse"
)

// Diagnosis is what a crash's own text suggests about its cause.
type Diagnosis struct {
	Suspects []Suspect // the other side of a map race, the likeliest first
	Innocent string    // why the frames may not be the cause, if so
	Upstream *Upstream // the dependency that the failure is inside, if any
}

// Upstream is a dependency, and its innermost frame.
type Upstream struct {
	Module  string
	Version string // empty if the path does not tell
	Frame   parse.Frame
}

// Diagnose looks through all the goroutines of a crash for its cause. Package hang does that for a hang.
func Diagnose(c *parse.Crash, opts Options) Diagnosis {
	f := NewFingerprint(c)
	opts = opts.orModules(f.Modules)
	var d Diagnosis
	switch failure := f.failure(); {
	case failure.Class == headline.Innocent:
		return Diagnosis{Innocent: failure.Why}
	case failure.Class == headline.MapRace:
		d.Suspects = suspects(c, opts)
	case f.Idle:
		return d
	}
	d.Upstream = upstream(f.first(), opts)
	return d
}

func upstream(s Stack, opts Options) *Upstream {
	steps := s.steps(opts)
	i := slices.IndexFunc(steps, inProgram)
	if i < 0 || steps[i].own {
		return nil
	}
	frame := *steps[i].frame
	module, version := frame.Module()
	if module == "" {
		if len(opts.Modules) == 0 { // nothing says that it is not the project's own
			return nil
		}
		module = frame.Package()
	}
	return &Upstream{Module: module, Version: version, Frame: frame}
}
