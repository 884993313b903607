package bucket

import (
	"fmt"
	"strings"
	"testing"

	"github.com/directload/directload/internal/redact"
	"github.com/directload/directload/loaderr"
)

// FuzzURL puts a key between two texts. It only parses, so no host is contacted.
func FuzzURL(f *testing.F) {
	f.Add("s3://b/a%20?.csv?access_id=i", "&host=http://localhost:9000")
	f.Add("OSS://b/*.csv?host=oss-cn-hangzhou.aliyuncs.com&access_id=i", "&addressing_model=path_style&s3_region=r")
	f.Add("s3://i:k@b/k?x=1", "?role_arn=r")
	f.Add("cos://b", "")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "wJalrXUtnFEMI"
		written := before + "&access_key=" + secret + after
		if strings.Count(written, secret) > 1 {
			return
		}
		l, err := parse(written)
		shown := redact.Secrets(written) + loaderr.Quote(written)
		if err != nil {
			if shown += err.Error(); loaderr.CodeOf(err) == loaderr.Internal {
				t.Errorf("an error with no number: %v", err)
			}
		} else {
			name := l.nameOf(l.key)
			if shown += fmt.Sprint(name, l.endpoint, l.region); !strings.HasPrefix(written[len(l.scheme):], strings.TrimSuffix(name[len(l.scheme):], "/")) {
				t.Errorf("%q names the object %q", written, name)
			}
		}
		if strings.Contains(shown, secret) {
			t.Errorf("%q shows its key: %s", written, shown)
		}
	})
}
