package wire

// Session says who a token acts as.
type Session struct {
	Name string `json:"name"`
	// Token and Link come only with a new session. The link signs in a browser, in place of the one that was used up.
	Token string `json:"token,omitempty"`
	Link  string `json:"link,omitempty"`
}
