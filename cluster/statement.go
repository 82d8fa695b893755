package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/internal/headline"
	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/parse"
)

// StatementFrame returns the frame whose line is the statement at fault: the
// site, past any assertions. It is nil if no one statement of the project's own
// is, as in a race, a hang or a stack overflow.
func (f *Fingerprint) StatementFrame(opts Options) *parse.Frame {
	failure := f.failure()
	oneStatement := failure.Class == headline.Custom || failure.Class == headline.Common || failure.Class == headline.Rare
	if f.Incomplete || f.family() != failed || !oneStatement {
		return nil
	}
	steps := f.first().steps(opts.orModules(f.Modules))
	if i := slices.IndexFunc(steps, isOwn); i >= 0 {
		steps = pastAssertions(steps[i:], failure)
		if len(steps) > 0 && steps[0].own {
			return steps[0].frame
		}
	}
	return nil
}

// failsAt reports whether a step is at the crash's statement. It may not be: the options may
// have changed since the source was read, or the stack may be another crash's with the same signature.
func (s *subject) failsAt(at step) bool {
	if len(s.Statements) == 0 || s.Statements[0].File() != at.file() {
		return false
	}
	return s.Statements[0].Line == at.frame.Line || s.Statements[0].Func == strings.TrimSuffix(at.name, ".func")
}

// statementKeys returns what tells the crash's statements from others, in order.
func (f *Fingerprint) statementKeys() []string {
	var keys []string
	for _, s := range f.Statements {
		keys = append(keys, s.Key())
	}
	slices.Sort(keys)
	return keys
}

// quote names a crash's statement by its code, or by its line if the code is not at hand.
func quote(statements []statement.Statement) string {
	const maxQuote = 120
	s := statements[0]
	switch {
	case s.Text == "" || len(statements) > 1:
		return fmt.Sprintf("%s:%d", s.File(), s.Line)
	case len(s.Text) > maxQuote:
		return "`" + clip(s.Text, maxQuote) + "…`"
	}
	return "`" + s.Text + "`"
}

// StackSignature returns a signature without the part that stands for its statement.
func StackSignature(signature string) string {
	stack, _, _ := strings.Cut(signature, ".")
	return stack
}

// HasStatement reports whether a signature was made with the source.
func HasStatement(signature string) bool { return StackSignature(signature) != signature }
