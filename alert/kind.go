package alert

import (
	"context"
	"regexp"
	"slices"

	"github.com/dejapanic/dejapanic/store"
)

// A Kind is a service that alerts can go to, with its own form of message.
type Kind struct {
	// Name is what the API calls it, and Label what pages do.
	Name, Label string
	// address matches the addresses that are surely this service's.
	address *regexp.Regexp
	send    func(context.Context, *Service, *store.Destination, *message) error
}

// Webhook is the kind that is signed, and meant for programs.
const Webhook = "webhook"

const email = "email"

// Kinds lists them. The last takes any address.
var Kinds = []Kind{
	{"slack", "Slack", regexp.MustCompile(`^https://hooks\.slack(?:-gov)?\.com/services/`), posting(slackBody)},
	{"discord", "Discord", regexp.MustCompile(`^https://(?:\w+\.)?discord(?:app)?\.com/api/(?:v\d+/)?webhooks/`), posting(discordBody)},
	{"teams", "Teams", regexp.MustCompile(`^https://[\w.-]+\.(?:logic\.azure|powerplatform|webhook\.office)\.com[:/]`), posting(teamsBody)},
	{"mattermost", "Mattermost", regexp.MustCompile(`^https?://[^?#]+/hooks/[a-z0-9]{26}$`), posting(mattermostBody)},
	{email, "E-mail", regexp.MustCompile(`^` + mailto), sendMail},
	{Webhook, "Signed webhook", regexp.MustCompile(``), posting(webhookBody)},
}

func kindFor(address string) Kind {
	return Kinds[slices.IndexFunc(Kinds, func(k Kind) bool { return k.address.MatchString(address) })]
}

// KindNamed returns the signed webhook for a name that it does not know.
func KindNamed(name string) Kind {
	return Kinds[slices.IndexFunc(Kinds, func(k Kind) bool { return k.Name == name || k.Name == Webhook })]
}
