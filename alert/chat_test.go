package alert

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/dejapanic/dejapanic/parse"
)

const hostile = "<!channel> <@U1> @everyone @all <at>x</at> [a](https://evil.example) www.evil.example `` *_ "

// worst returns the longest message that there can be, with markup in all that a user writes.
func worst(text string) *message {
	long := strings.Repeat(text, 500)
	m := &message{project: strings.Repeat("a_", 19) + "/" + strings.Repeat("b_", 50), summary: "10,000 regressions", more: 9990}
	m.projectURL = "https://crashes.example.com/projects/" + m.project
	for range maxListed {
		m.items = append(m.items, item{
			URL: "https://crashes.example.com/clusters/1", Title: long, Event: "regression", where: long, Service: "s" + long, Count: 1 << 40,
			Owners: []string{long}, Fix: long, Site: &parse.Frame{File: long, Line: 7},
		})
	}
	return m
}

// eachWorst decodes a service's body for each worst message.
func eachWorst[T any](t *testing.T, bodyOf func(*message) any, check func(body T, size int)) {
	for _, text := range []string{hostile, "@", "*", "<", "😀"} {
		encoded, err := encode(bodyOf(worst(text)), false)
		var body T
		if err != nil || json.Unmarshal(encoded, &body) != nil {
			t.Fatalf("%v: %s", err, encoded)
		}
		check(body, len(encoded))
	}
}

func within(t *testing.T, what string, n, limit int) {
	t.Helper()
	if n < 1 || n > limit {
		t.Errorf("%s is %d, and must be from 1 to %d", what, n, limit)
	}
}

func lacks(t *testing.T, text, pattern string) {
	t.Helper()
	if found := regexp.MustCompile(pattern).FindString(text); found != "" {
		t.Errorf("%q is markup in %q", found, text)
	}
}

// length counts as JavaScript does, which is the stricter way.
func length(text string) int { return len(utf16.Encode([]rune(text))) }

// The rules are from Slack's "Blocks" and "Formatting message text".
func TestSlacksRules(t *testing.T) {
	type text struct {
		Type, Text string
		Verbatim   bool
	}
	eachWorst(t, slackBody, func(body struct {
		Text   string
		Blocks []struct {
			Type     string
			Text     *text
			Elements []text
		}
	}, _ int) {
		within(t, "the fallback", length(body.Text), 4000)
		within(t, "blocks", len(body.Blocks), 50)
		for _, block := range body.Blocks {
			for _, element := range block.Elements {
				within(t, "a context", length(element.Text), 2000)
				lacks(t, element.Type+element.Text, `^mrkdwn|[<>]`)
			}
			if block.Type == "section" {
				within(t, "a section", length(block.Text.Text), 3000)
				if !block.Text.Verbatim || !regexp.MustCompile(`^<https://crashes\.example\.com/[^<>|]*\|[^<>]*>$`).MatchString(block.Text.Text) {
					t.Errorf("a section is not just one link of ours: %+v", block.Text)
				}
			}
		}
	})
}

// The rules are from Discord's "Execute Webhook" and "Embed Limits".
func TestDiscordsRules(t *testing.T) {
	eachWorst(t, discordBody, func(body struct {
		Content string
		Embeds  []struct {
			Title  string
			Footer struct{ Text string }
		}
		Mentions struct{ Parse []string } `json:"allowed_mentions"`
	}, _ int) {
		within(t, "the content", length(body.Content), 2000)
		within(t, "embeds", len(body.Embeds), 10)
		total := 0
		for _, embed := range body.Embeds {
			within(t, "a title", length(embed.Title), 256)
			lacks(t, embed.Title, `[^\\]\]\(|://`)
			total += length(embed.Title) + length(embed.Footer.Text)
		}
		within(t, "all embeds", total, 6000)
		if body.Mentions.Parse == nil || len(body.Mentions.Parse) > 0 {
			t.Error("allowed_mentions.parse must be there, and empty")
		}
	})
}

// The rules are from Microsoft's "Create Incoming Webhooks", and the Adaptive Card schema.
func TestTeamsRules(t *testing.T) {
	eachWorst(t, teamsBody, func(body struct {
		Type        string
		Attachments []struct {
			ContentType string
			Content     struct {
				Type, Version string
				Body          []struct {
					Type    string
					Inlines []struct{ Type, Text string }
				}
			}
		}
	}, size int) {
		within(t, "the size", size, 28_000)
		card := body.Attachments[0]
		if got := strings.Join([]string{body.Type, card.ContentType, card.Content.Type, card.Content.Version}, " "); got != "message application/vnd.microsoft.card.adaptive AdaptiveCard 1.2" {
			t.Error("got", got)
		}
		for _, block := range card.Content.Body {
			lacks(t, block.Type+" "+block.Inlines[0].Text, `^TextBlock|<at>`)
		}
	})
}

// The rules are from Mattermost's "Incoming webhooks".
func TestMattermostsRules(t *testing.T) {
	eachWorst(t, mattermostBody, func(body struct{ Text string }, _ int) {
		within(t, "the text", length(body.Text), 16383)
		lacks(t, body.Text, `@\w|<[!@]|https://evil|www\.|[^\\]`+"`")
	})
}

func TestAnAddressSuggestsItsKind(t *testing.T) {
	for address, want := range map[string]string{
		"https://hooks.slack.com/services/T0/B0/x":                              "slack",
		"https://discord.com/api/webhooks/1/x":                                  "discord",
		"https://prod-01.westeurope.logic.azure.com:443/workflows/x":            "teams",
		"https://default1.ab.environment.api.powerplatform.com/powerautomate/x": "teams",
		"https://chat.example.com/hooks/abcdefghijklmnopqrstuvwxyz":             "mattermost",
		"https://example.com/hooks.slack.com/services/":                         Webhook,
	} {
		if got := kindFor(address).Name; got != want {
			t.Errorf("%s is taken for %s", address, got)
		}
	}
}
