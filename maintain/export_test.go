package maintain

// These let a test stop a move half way.
var (
	MergeUnpinned = mergeUnpinned
	Settle        = settle
)
