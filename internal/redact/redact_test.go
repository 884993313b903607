package redact_test

import (
	"testing"

	"github.com/directload/directload/internal/redact"
)

func TestSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"INFILE 'oss://b/k?access_id=I&access_key=a/b+= c&host=h' INTO": "INFILE 'oss://b/k?access_id=***&access_key=***&host=h' INTO",
		"s3://b/k?AccessKey =K&secret_key=S&session_token=T":            "s3://b/k?AccessKey =***&secret_key=***&session_token=***",
		"s3://I:a/b@bucket/k":        "s3://***@bucket/k",
		"s3://b/token=1/12:00@x.csv": "s3://b/token=1/12:00@x.csv",
	} {
		if got := redact.Secrets(text); got != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
}
