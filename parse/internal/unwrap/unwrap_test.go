package unwrap

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

func TestEachPassRestoresItsExample(t *testing.T) {
	want := []string{"goroutine 1 [running]:", "main.weigh(0x1)", "/src/press.go:46 +0x1d"}
	for _, pass := range passes {
		t.Run(pass.name, func(t *testing.T) {
			var fired, got []string
			lines, _ := Lines(pass.example, func(name string) { fired = append(fired, name) })
			for _, s := range lines {
				if line := traceline.Read(s); line.Kind != traceline.Other && len(got) < len(want) {
					got = append(got, traceline.Trim(s[len(line.Prefix):]))
				}
			}
			restored := slices.Equal(got, want) || pass.want == strings.Join(lines, "\n")
			if !slices.Contains(fired, pass.name) || !restored {
				t.Errorf("passes %q gave %q", fired, lines)
			}
		})
	}
}

func TestAnIntactTracebackIsLeftAlone(t *testing.T) {
	text := "panic: a < b, \"c\" & d\n\ngoroutine 1 [running]:\nmain.weigh(0x1)\n\tC:/my code/press.go:46 +0x1d"
	lines, _ := Lines(text, func(name string) { t.Errorf("%s fired", name) })
	if got := strings.Join(lines, "\n"); got != text {
		t.Errorf("got %q", got)
	}
}

func TestLayersAreBounded(t *testing.T) {
	text := "goroutine 1 [running]:\nmain.weigh(0x1)\n\t/src/press.go:46 +0x1d"
	for range maxLayers + 3 {
		text = fmt.Sprintf("stack=%q", text)
	}
	layers := 0
	Lines(text, func(string) { layers++ })
	if layers == 0 || layers > maxLayers+2 {
		t.Errorf("%d passes fired", layers)
	}
}

func TestFields(t *testing.T) {
	for record, want := range map[string]string{
		`{"msg":"a \"b\"","n":7,"list":["x","y"]}`: `msg=a "b"|list=x|list=y`,
		`level=warn msg="two words" empty= n=7`:    `level=warn|msg=two words|empty=|n=7`,
		`web | {"msg":"cut sho`:                    `msg=cut sho`,
	} {
		var got []string
		for field := range Fields(record) {
			got = append(got, field.Key+"="+field.Value())
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%s: got %q", record, got)
		}
	}
}

func TestUnquote(t *testing.T) {
	for quoted, want := range map[string]string{
		`a\n\tb`: "a\n\tb", `\u00e9\/\"`: `é/"`, `\ud83d\ude00`: "😀", `C:\Users`: `C:\Users`, `end\`: `end\`,
	} {
		if got := Unquote(quoted); got != want {
			t.Errorf("%s: got %q, want %q", quoted, got, want)
		}
	}
}

func TestPlain(t *testing.T) {
	for shown, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m": "red", "^[[31mred^[[0m": "red", "a\u00a0b\u200b\x00": "a b", "\x1b]0;title\ab": "b", "list[0]": "list[0]",
	} {
		if got := Plain(shown); got != want {
			t.Errorf("%q: got %q, want %q", shown, got, want)
		}
	}
}
