package hang

import "github.com/dejapanic/dejapanic/parse"

// LevelRules lists the names of the rules.
func LevelRules() (names []string) {
	for _, rule := range levelRules {
		names = append(names, rule.name)
	}
	return names
}

// RuleOfLast names the rule that judges a dump's last goroutine.
func RuleOfLast(c *parse.Crash, opts Options) string {
	d := readDump(c, opts)
	d.compare()
	d.judge()
	return levelRules[ruleFor(subject{d.stacks[len(d.stacks)-1], d.family, d})].name
}
