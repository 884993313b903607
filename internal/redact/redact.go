// Package redact keeps the keys of bucket URLs out of what is shown or stored.
package redact

import (
	"regexp"
	"strings"
)

// A key ends at the next parameter or the end of its string. It may hold spaces,
// so that one which was pasted badly is hidden too.
var secret = regexp.MustCompile(`(?i)((?:access_?(?:key|id)|[?&]\w*(?:secret|token))\w*\s*=)[^&'"\n]*|((?:oss|s3|cos|obs)://)[^/@\s'":]*:[^@\s'"]*(@)`)

// Secrets returns a text, such as a URL or a statement, with each key replaced by three stars.
func Secrets(text string) string {
	// The pattern is slow, and each bad row of a load has its texts quoted.
	if !strings.ContainsAny(text, "=@") {
		return text
	}
	return secret.ReplaceAllString(text, "$1$2***$3")
}
