package redact

import (
	"strings"
	"testing"
)

func TestSecretsGo(t *testing.T) {
	long, keyLine := strings.Repeat("aB3", 14), strings.Repeat("q8Zr+K/wT", 7)
	for text, want := range map[string]string{
		"dial postgres://app:p@ss@db:5432/x":          "dial postgres://app:REDACTED@db:5432/x",
		"redis://:hunter2@cache":                      "redis://:REDACTED@cache",
		"root:hunter2@tcp(db:3306)/x":                 "root:REDACTED@tcp(db:3306)/x",
		"https://" + long + "@git.example.com/a/b":    "https://REDACTED@git.example.com/a/b",
		"bad ghp_" + long + " here":                   "bad REDACTED here",
		"key AKIA" + strings.Repeat("A1", 8):          "key REDACTED",
		"jwt eyJ" + long + "." + long + ".x":          "jwt REDACTED",
		"Authorization: Basic dXNlcjpwYXNz":           "Authorization: Basic REDACTED",
		`map[Authorization:[Bearer abc.def.ghi]]`:     `map[Authorization:[Bearer REDACTED]]`,
		"Cookie: session=abc; theme=dark":             "Cookie: REDACTED",
		"X-Api-Key: 9f8e7d6c5b":                       "X-Api-Key: REDACTED",
		`{"password":"correct horse","user":"a"}`:     `{"password":"REDACTED","user":"a"}`,
		"AWS_SECRET_ACCESS_KEY=abc/def+ghi next":      "AWS_SECRET_ACCESS_KEY=REDACTED next",
		"GET /x?access_token=abc&page=2":              "GET /x?access_token=REDACTED&page=2",
		"set aws_secret_access_key " + long:           "set aws_secret_access_key REDACTED",
		"password: swordfish":                         "password: REDACTED",
		"{User:app Password:swordfish Host:db}":       "{User:app Password:REDACTED Host:db}",
		"run --password swordfish --fast":             "run --password REDACTED --fast",
		"to <a.b+c@example.co.uk>,d@example.com.":     "to <REDACTED>,REDACTED.",
		"a@example.com b@example.com c@example.com":   "REDACTED REDACTED REDACTED",
		"\t/home/ann/go/src/x/main.go:12 +0x1d":       "\t/home/REDACTED/go/src/x/main.go:12 +0x1d",
		"\tC:/Users/Ann Lee/x/main.go:12":             "\tC:/Users/REDACTED/x/main.go:12",
		`open C:\Users\José\x.txt`:                    `open C:\Users\REDACTED\x.txt`,
		"--- FAIL: TestLogin/ann@example.com (0.00s)": "--- FAIL: TestLogin/REDACTED (0.00s)",
		"GET /users/ann@vole.example/keys":            "GET /users/REDACTED/keys",
		"GET /reset?to=ann%40example.com&x=1":         "GET /reset?to=REDACTED&x=1",
		"GET /maps?key=" + long:                       "GET /maps?key=REDACTED",
		"amqp://app:kQ9/zx+w@mq/x":                    "amqp://app:REDACTED@mq/x",
		"Server=db;Uid=sa;Pwd=swordfish;":             "Server=db;Uid=sa;Pwd=REDACTED;",
		"X-Auth-Token: qwertyUIOPasdfGH":              "X-Auth-Token: REDACTED",
		"token: 1234567890123456":                     "token: REDACTED",
		"api_key: QWERTYUIOPASDFGH":                   "api_key: REDACTED",
		"\t/mnt/disk2/home/ann/x/main.go:12":          "\t/mnt/disk2/home/REDACTED/x/main.go:12",
		"chdir /Users/ann: denied":                    "chdir /Users/REDACTED: denied",

		"Authorization: ApiKey dXNlcjpwYXNz and then":                        "Authorization: ApiKey REDACTED and then",
		"authorization:   Bot MTk4NjIy.Cl2FMQ.ZnCjm1X":                       "authorization:   Bot REDACTED",
		"Proxy-Authorization: 9f8e7d6c5b4a":                                  "Proxy-Authorization: REDACTED",
		`Authorization: Digest username="ann", response="6629fae4"`:          "Authorization: Digest REDACTED",
		"Authorization: AWS4-HMAC-SHA256 Credential=a/b, Signature=fe5f":     "Authorization: AWS4-HMAC-SHA256 REDACTED",
		"Authorization%3A%20SSWS%2000abCD":                                   "Authorization%3A%20SSWS%20REDACTED",
		`http.Header{"X-Api-Key":[]string{"abc", "def"}, "A":[]string{"b"}}`: `http.Header{"X-Api-Key":[]string{"REDACTED"}, "A":[]string{"b"}}`,
		`http.Header{"Authorization":[]string{"Splunk abc"}}`:                `http.Header{"Authorization":[]string{"Splunk REDACTED"}}`,
		`http.Header{"Cookie":[]string{"sid=abc; a=b"}}`:                     `http.Header{"Cookie":[]string{"REDACTED"}}`,
		`url.Values{"password":[]string{"a \"b\" c"}, "user":[]string{"a"}}`: `url.Values{"password":[]string{"REDACTED"}, "user":[]string{"a"}}`,
		"map[password:[correct horse] user:[a]]":                             "map[password:[REDACTED] user:[a]]",
		"{User:app Pass:correct horse Host:db}":                              "{User:app Pass:REDACTED Host:db}",
		"&{Name:a APIKey:swordfish}":                                         "&{Name:a APIKey:REDACTED}",
		`main.Config{Pass:"swordfish", Port:1}`:                              `main.Config{Pass:"REDACTED", Port:1}`,
		"main.Config{Secret:[]uint8{0x68, 0x75}, Port:1}":                    "main.Config{Secret:[]uint8{REDACTED}, Port:1}",
		"bad []uint8{" + strings.Repeat("0x68, ", 8) + "0x1}":                "bad []uint8{REDACTED}",
		"{Key:[1 2 3 4 5 6 7 8] N:1}":                                        "{Key:[REDACTED] N:1}",
		"ENCRYPTION_KEY=swordfish STRIPE_KEY=swordfish A=b":                  "ENCRYPTION_KEY=REDACTED STRIPE_KEY=REDACTED A=b",
		"DB_PASSWORD_PROD=swordfish MYSQL_PWD=swordfish":                     "DB_PASSWORD_PROD=REDACTED MYSQL_PWD=REDACTED",
		"spring.datasource.password   =   swordfish":                         "spring.datasource.password   =   REDACTED",
		"password:    swordfish":                                             "password:    REDACTED",
		"password=sword,fish;x and on":                                       "password=REDACTED and on",
		"password=swordfish,user=ann":                                        "password=REDACTED,user=ann",
		"<user>a</user><password>sword fish</password>":                      "<user>a</user><password>REDACTED</password>",
		`<add key="ApiToken" value="swordfish"/>`:                            `<add key="ApiToken" value="REDACTED"/>`,
		"- name: DB_PASSWORD\n  value: swordfish\n- name: A\n  value: b":     "- name: DB_PASSWORD\n  value: REDACTED\n- name: A\n  value: b",
		"db:\n  password: |\n    sword\n    fish\n  host: db":                "db:\n  password: |\n    REDACTED\n    REDACTED\n  host: db",
		"db:\n  password: correct horse\n  token:\n    swordfish":            "db:\n  password: REDACTED\n  token:\n    REDACTED",
		`"{\"password\":\"sword fish\",\"a\":1}"`:                            `"{\"password\":\"REDACTED\",\"a\":1}"`,
		`a\npassword=swordfish\nb=c`:                                         `a\npassword=REDACTED\nb=c`,
		"next=%2Fin%3Fpassword%3Dswordfish%26a%3Db":                          "next=%2Fin%3Fpassword%3DREDACTED%26a%3Db",
		"%7B%22token%22%3A%22swordfish%22%7D":                                "%7B%22token%22%3A%22REDACTED%22%7D",
		"db=postgres%3A%2F%2Fapp%3Aswordfish%40db":                           "db=postgres%3A%2F%2Fapp%3AREDACTED%40db",
		`"postgres:\/\/app:swordfish@db"`:                                    `"postgres:\/\/app:REDACTED@db"`,
		"open user:swordfish@/shop":                                          "open user:REDACTED@/shop",
		"as ghs_12345_" + long + "." + long + "." + long + ".":               "as REDACTED.",
		"⋮ " + keyLine + "\n⋮ Zm9v==\n⋮ -----END RSA PRIVATE KEY-----":       "⋮ REDACTED\n⋮ REDACTED\n⋮ -----END RSA PRIVATE KEY-----",
		`12:00 /` + keyLine + `\nZm9v\n-----END PRIVATE KEY-----`:            `12:00 REDACTED\nREDACTED\n-----END PRIVATE KEY-----`,

		"{Password:{String:swordfish Valid:true}}":       "{Password:{String:REDACTED Valid:true}}",
		"{Tokens:map[ci:swordfish]}":                     "{Tokens:map[ci:REDACTED]}",
		"{Password:*swordfish}":                          "{Password:REDACTED}",
		"connect scott/tiger5@ora01:1521/ORCL failed":    "connect scott/REDACTED@ora01:1521/ORCL failed",
		"keytool -list -storepass changeit99":            "keytool -list -storepass REDACTED",
		"no servers at nats://s3cR3tT0ken@nats-1:4222":   "no servers at nats://REDACTED@nats-1:4222",
		"curl -u admin:swordfish https://example.com":    "curl -u admin:REDACTED https://example.com",
		`invalid value "swordfish" for flag -password`:   `invalid value "REDACTED" for flag -password`,
		"address app:swordfish@db:5432: too many colons": "address app:REDACTED@db:5432: too many colons",
		"Key (api_key)=(swordfish) already exists":       "Key (api_key)=(REDACTED) already exists",
		"upstream said no to x7Kq2LmZ9vRt4WbN3c today":   "upstream said no to REDACTED today",
		"hunter2 is not the password":                    "REDACTED is not the password",
		"token 9f8e7d6c5b4a39281706f5e4 has expired":     "token REDACTED has expired",
		"CREATE USER app IDENTIFIED BY 'sword fish'":     "CREATE USER app IDENTIFIED BY 'REDACTED'",
		"mysql -uroot -pswordfish shop":                  "mysql -uroot -pREDACTED shop",
		"⋮ " + keyLine + "\n⋮ q8Zr+K/wTq8Z\npanic: no":   "⋮ REDACTED\n⋮ REDACTED\npanic: no",

		"-----BEGIN PRIVATE KEY-----\n" + long + "\nnext":                                      "REDACTED\nnext",
		"a -----BEGIN EC PRIVATE KEY-----\n" + long + "\nab==\n-----END EC PRIVATE KEY----- b": "a REDACTED b",
	} {
		got, found := Text(text).String(), Text(text).Kinds()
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
		"reset password: EOF",
		`unexpected token: "}"`,
		"got sig=SIGSEGV",
		"GET /Users/42",
		"cipher chacha20-poly1305@openssh.com",
		`password authentication failed for user "app2prod"`,
		"pod web-7d9c6b8f5d-x2k4q of job 550e8400-e29b-41d4-a716-446655440000",
		"request_id=x7Kq2LmZ9vRt4WbN3c failed",
		"token signed with HS256, want RS256",
		"checksum mismatch: h1:x7Kq2LmZ9vRt4WbN3cx7Kq2LmZ9vRt4WbN3c8dE=",
		"no method GetAPIV2UserByID on *v1alpha1.HTTPRouteTLSConfig",
		"authorization: permission denied for this user",
		"Authorization: Invalid token provided",
		"authorization failed: token is expired",
		"unexpected token: EOF",
		"syntax error: unexpected token ';' at line 3",
		`secret "db-creds" not found`,
		"token.Parse: unexpected end",
		"token.go:31: bad input",
		"duplicate key: 42, key=user-7 primary_key=9 CACHE_KEY=books",
		"PASSWORD_FILE=/run/db secretName=db token_type=access max_tokens=400 tokenizer=bpe",
		"{Token:<nil> Secret:{Name:db} Password: User:ann}",
		"password= user=ann",
		"if token == nil",
		"usage: login <password> [flags]",
		"the --password flag is required",
		"cookie: too large",
		"failed to refresh token: connection refused",
		"interface conversion: interface {} is []uint8, not string",
		"bad magic []uint8{0x1f, 0x8b}",
		"--- FAIL: TestReconcilerKeepsFinalizers/WhenTheOwner2IsDeletedDuringAnUpgrade (0.1s)",
		"commit 2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae",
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

// BenchmarkText compares messages full of secrets' names with ordinary ones of the same size.
func BenchmarkText(b *testing.B) {
	for name, word := range map[string]string{
		"ordinary": "the shelf is empty ", "names": "password token secret key ", "fields": "password: token: secret: key: ",
		"values": "password=a token=b ", "one word": "token:secret:password:", "open quotes": `token="`, "addresses": "a://b:c@ /home/ %40",
	} {
		message := strings.Repeat(word, 8<<10/len(word))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(message)))
			for b.Loop() {
				String(message)
			}
		})
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"password: |\n  a", `{"token":["a", "b"]}`, "Authorization: A b=", "<secret>a</secret> key:[", "a\\n-----END PRIVATE KEY"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if clean := String(text); strings.Count(clean, "\n") != strings.Count(text, "\n") && !strings.Contains(text, "-----BEGIN") {
			t.Errorf("%q lost a line: %q", text, clean)
		}
	})
}

func TestEachLookTakesItsExample(t *testing.T) {
	for i, kind := range looks {
		for j, earlier := range looks[:i+1] {
			if earlier.is(kind.example) != (i == j) {
				t.Errorf("%q, the example of look %d: look %d says %t", kind.example, i, j, i != j)
			}
		}
	}
}
