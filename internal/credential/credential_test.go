package credential_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"sluice.dev/sluice/internal/credential"
)

func TestNamed(t *testing.T) {
	for setting, want := range map[string]bool{
		"DB_PASSWORD=hunter2": true, "PGPASSWORD=postgres": true, "smtpPass=letmein": true, "MYSQL_PWD=123456": true,
		"MINIO_SECRET_KEY=minio123": true, "AWS_SECRET_ACCESS_KEY=abc/def": true, "clientSecret=abcdef": true,
		"API_KEY=abcdef": true, "RUNNER_TOKEN=Zx81Qm40Lp": true, "secretKey=Zx81Qm40Lp": true,

		"MYSQL_ALLOW_EMPTY_PASSWORD=true": false, "TOKEN_TTL=3600": false, "MAX_TOKEN=4096": false, "DB_PASSWORD=": false,
		"DB_PASSWORD=$(FROM_SECRET)": false, "DB_PASSWORD=a${B}": false, "DB_PASSWORD=/run/secrets/db": false,
		"DB_PASSWORD_FILE=db": false, "DB_PASSWORD=vault:db#password": false, "TLS_SECRET=web-tls-5g7k2m9b4d": false,
		"secretKey=password": false, "existingSecretKey=admin": false, "BYPASS=cache": false, "PWD=work": false,
		"proxy_pass=backend": false, "password=DB_PASSWORD": false, "key=Zx81Qm40Lp": false,
	} {
		name, value, _ := strings.Cut(setting, "=")
		assert.Equal(t, want, credential.Named(name, value), setting)
	}
}

func TestIn(t *testing.T) {
	pem := func(body string) string {
		return "-----BEGIN EC PRIVATE" + " KEY-----\n" + body + "\n-----END EC PRIVATE" + " KEY-----"
	}
	for text, want := range map[string]string{
		"[db]\nuser = app\npassword = hunter2\n":      "a literal value for password",
		`{"auth":{"clientSecret":"hunter2"}}`:         "a literal value for clientSecret",
		"server=db;Password=hunter2;ssl=true":         "a literal value for Password",
		"exec app --db-password hunter2":              "a literal value for --db-password",
		"requirepass hunter2":                         "a literal value for requirepass",
		"url: postgres://app:hunter2@db:5432/app":     "a URL with a password",
		"redis://:hunter2@cache":                      "a URL with a password",
		"token: ghp_" + strings.Repeat("a1", 18):      "a GitHub token",
		pem(strings.Repeat("A", 64)):                  "a private key",
		pem("..."):                                    "",
		"postgres://app:$(PASSWORD)@db/app":           "",
		"https://example.com:8443/a@b":                "",
		"# password = hunter2":                        "",
		"password:\n  file: db":                       "",
		`password: "{{ .Values.password }}"`:          "",
		"echo ${DB_PASSWORD:-unset}":                  "",
		"password = request.form.get('password')":     "",
		"if password == other:":                       "",
		"Wrong password: please try again":            "",
		"docker login --password --username app":      "",
		"arn:aws:secretsmanager:eu:1:secret:Ab12Cd34": "",
	} {
		assert.Equal(t, want, credential.In(text), text)
	}
}

func TestInNeverReturnsTheValue(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"password", "--token", "=", ":", " ", `"`, `\`, "://", "@", "\n", "{", "é", " Zx81Qm40Lp "})
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		assert.NotContains(t, credential.In(strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")), "Zx81")
	})
}
