package redact

import (
	"strings"
	"testing"
)

func TestSecretsGo(t *testing.T) {
	long := strings.Repeat("aB3", 14)
	for text, want := range map[string]string{
		"dial postgres://app:p@ss@db:5432/x":              "dial postgres://app:REDACTED@db:5432/x",
		"redis://:hunter2@cache":                          "redis://:REDACTED@cache",
		"root:hunter2@tcp(db:3306)/x":                     "root:REDACTED@tcp(db:3306)/x",
		"https://" + long + "@git.example.com/a/b":        "https://REDACTED@git.example.com/a/b",
		"bad ghp_" + long + " here":                       "bad REDACTED here",
		"key AKIA" + strings.Repeat("A1", 8):              "key REDACTED",
		"jwt eyJ" + long + "." + long + ".x":              "jwt REDACTED",
		"Authorization: Basic dXNlcjpwYXNz":               "Authorization: Basic REDACTED",
		`map[Authorization:[Bearer abc.def.ghi]]`:         `map[Authorization:[Bearer REDACTED]]`,
		"Cookie: session=abc; theme=dark":                 "Cookie: REDACTED",
		"X-Api-Key: 9f8e7d6c5b":                           "X-Api-Key: REDACTED",
		`{"password":"correct horse","user":"a"}`:         `{"password":"REDACTED","user":"a"}`,
		"AWS_SECRET_ACCESS_KEY=abc/def+ghi next":          "AWS_SECRET_ACCESS_KEY=REDACTED next",
		"GET /x?access_token=abc&page=2":                  "GET /x?access_token=REDACTED&page=2",
		"set aws_secret_access_key " + long:               "set aws_secret_access_key REDACTED",
		"password: swordfish":                             "password: REDACTED",
		"{User:app Password:swordfish Host:db}":           "{User:app Password:REDACTED Host:db}",
		"run --password swordfish --fast":                 "run --password REDACTED --fast",
		"to <a.b+c@example.co.uk>,d@example.com.":         "to <REDACTED>,REDACTED.",
		"a@example.com b@example.com c@example.com":       "REDACTED REDACTED REDACTED",
		"\t/home/ann/go/src/x/main.go:12 +0x1d":           "\t/home/REDACTED/go/src/x/main.go:12 +0x1d",
		"\tC:/Users/Ann Lee/x/main.go:12":                 "\tC:/Users/REDACTED/x/main.go:12",
		`open C:\Users\José\x.txt`:                        `open C:\Users\REDACTED\x.txt`,
		"--- FAIL: TestLogin/ann@example.com (0.00s)":     "--- FAIL: TestLogin/REDACTED (0.00s)",
		"GET /users/ann@vole.example/keys":                "GET /users/REDACTED/keys",
		"GET /reset?to=ann%40example.com&x=1":             "GET /reset?to=REDACTED&x=1",
		"GET /maps?key=" + long:                           "GET /maps?key=REDACTED",
		"amqp://app:kQ9/zx+w@mq/x":                        "amqp://app:REDACTED@mq/x",
		"Server=db;Uid=sa;Pwd=swordfish;":                 "Server=db;Uid=sa;Pwd=REDACTED;",
		"X-Auth-Token: qwertyUIOPasdfGH":                  "X-Auth-Token: REDACTED",
		"token: 1234567890123456":                         "token: REDACTED",
		"api_key: QWERTYUIOPASDFGH":                       "api_key: REDACTED",
		"\t/mnt/disk2/home/ann/x/main.go:12":              "\t/mnt/disk2/home/REDACTED/x/main.go:12",
		"chdir /Users/ann: denied":                        "chdir /Users/REDACTED: denied",
		"-----BEGIN PRIVATE KEY-----\n" + long + "\nnext": "REDACTED\nnext",
		"a -----BEGIN EC PRIVATE KEY-----\n" + long + "\nab==\n-----END EC PRIVATE KEY----- b": "a REDACTED b",
	} {
		got, found := Text(text)
		if got != want || len(found) == 0 {
			t.Errorf("%q became %q (%v), want %q", text, got, found, want)
		}
		if again := String(got); again != got {
			t.Errorf("%q became %q the second time", got, again)
		}
	}
}

func TestCrashesStay(t *testing.T) {
	for _, text := range []string{
		"\t/go/pkg/mod/gopkg.in/yaml.v2@v2.4.0/decode.go:12 +0x1d",
		"\tgithub.com/a/b@v1.0.0-rc.beta/x.go:1",
		"\tgithub.com/acme/app/home/page/view.go:3",
		"\t/src/auth/token.go:31 +0x1a",
		"github.com/a/b/token.(*Secret).Password(0xc000012345, {0x1, 0x2})",
		"github.com/a/sk-learn-bindings-for-go/x.Fit(...)",
		"panic: invalid token: expired",
		"panic: invalid token: AuthenticationFailed",
		"open /go/pkg/mod/github.com/a/b@v1.0.0-rc.beta/x.go",
		"GET http://proxy:8080/github.com/a/b/@latest",
		"clone ssh://git@example.com/a/b",
		"PWD=/src/shelf",
		"panic: password: must not be empty",
		"GET https://example.com/users/7/home/x",
		"--- PASS: TestLogin2Step (0.00s)",
		"[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x4a]",
	} {
		if got := String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
