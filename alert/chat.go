package alert

import (
	"fmt"
	"strings"

	"github.com/dejapanic/dejapanic/internal/phrase"
)

type object = map[string]any

// Escaped, and inside a link's label, a title can neither mention anyone nor link elsewhere.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\n", " ")

// slackBody uses blocks. Slack finds no mention or link in plain_text, nor a bare one in verbatim text.
func slackBody(m *message) any {
	link := func(url, text string) object {
		return object{"type": "section", "text": object{"type": "mrkdwn", "verbatim": true, "text": fmt.Sprintf("<%s|%s>", url, slackEscaper.Replace(text))}}
	}
	aside := func(text string) object {
		return object{"type": "context", "elements": []object{{"type": "plain_text", "emoji": false, "text": slackEscaper.Replace(text)}}}
	}
	blocks := []object{link(m.projectURL, m.heading())}
	for _, it := range m.items {
		blocks = append(blocks, link(it.URL, it.headline()), aside(it.facts()))
	}
	if m.more > 0 {
		blocks = append(blocks, aside(m.andMore()))
	}
	return object{"text": m.heading(), "blocks": blocks, "unfurl_links": false}
}

// inert also breaks the tags that chat services read after a "<".
func inert(text string) string { return strings.ReplaceAll(phrase.Unlinked(text), "<", "<\u200b") }

var markdownEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "~", `\~`, "|", `\|`, "#", `\#`, "$", `\$`)

func markdown(text string) string { return markdownEscaper.Replace(inert(text)) }

// discordBody has an embed for each item. Discord takes ten, with 6,000 characters in all. A footer is plain text.
func discordBody(m *message) any {
	var embeds []object
	for _, it := range m.items {
		embeds = append(embeds, object{"title": markdown(it.headline()), "url": it.URL, "footer": object{"text": it.facts()}})
	}
	content := fmt.Sprintf("[%s](<%s>): %s", markdown(m.project), m.projectURL, m.summary)
	if m.more > 0 {
		content += fmt.Sprintf(", the first %d below", len(m.items))
	}
	return object{"content": content, "embeds": embeds, "allowed_mentions": object{"parse": []string{}}}
}

// teamsBody is an Adaptive Card, which is all that a workflow's webhook posts. A TextRun reads no Markdown.
func teamsBody(m *message) any {
	line := func(text, url string) object {
		run, spacing := object{"type": "TextRun", "text": inert(text), "isSubtle": true}, "None"
		if url != "" {
			run["isSubtle"], run["selectAction"], spacing = false, object{"type": "Action.OpenUrl", "url": url}, "Medium"
		}
		return object{"type": "RichTextBlock", "spacing": spacing, "inlines": []object{run}}
	}
	body := []object{line(m.heading(), m.projectURL)}
	for _, it := range m.items {
		body = append(body, line(it.headline(), it.URL), line(it.facts(), ""))
	}
	if m.more > 0 {
		body = append(body, line(m.andMore(), m.projectURL))
	}
	card := object{"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2", "body": body}
	return object{"type": "message", "attachments": []object{{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": nil, "content": card}}}
}

// mattermostBody is Markdown. Mattermost also turns Slack's <!channel> into a mention.
func mattermostBody(m *message) any {
	lines := []string{fmt.Sprintf("**[%s](%s): %s**", markdown(m.project), m.projectURL, m.summary)}
	for _, it := range m.items {
		lines = append(lines, fmt.Sprintf("- [%s](%s)\n  %s", markdown(it.headline()), it.URL, markdown(it.facts())))
	}
	if m.more > 0 {
		lines = append(lines, "- "+m.andMore())
	}
	return object{"text": strings.Join(lines, "\n")}
}
