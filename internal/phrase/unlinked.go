package phrase

import "strings"

// GitHub and the chat services find these even where a backslash escapes them, but not across a zero-width space.
var linkBreaker = strings.NewReplacer("@", "@\u200b", "#", "#\u200b", "GH-", "GH-\u200b", "gh-", "gh-\u200b", "://", ":\u200b//", "www.", "www\u200b.")

// Unlinked breaks up the mentions, references to issues and addresses in a user's text. It looks the same afterwards.
func Unlinked(text string) string { return linkBreaker.Replace(text) }
