package source

import "testing"

func TestCodeLosesItsSecretsAndKeepsItsNames(t *testing.T) {
	for code, want := range map[string]string{
		`panic("dial: password=hunter2secret")`:      `panic("dial: password=REDACTED")`,
		`cfg := Config{Password: "swordfish"}`:       `cfg := Config{Password: "REDACTED"}`,
		`open("postgres://app:s3cret@db/shop") // x`: `open("postgres://app:REDACTED@db/shop") // x`,
		`password := cfg.Password`:                   `password := cfg.Password`,
		`token, err := next(token, "item")`:          `token, err := next(token, "item")`,
	} {
		if got := maskedCode(code); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
