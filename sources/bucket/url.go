package bucket

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/directload/directload/internal/redact"
	"github.com/directload/directload/loaderr"
)

var (
	scheme     = regexp.MustCompile(`^(?i)(oss|s3|cos|obs)://`)
	bucketName = regexp.MustCompile(`^[\w.-]+$`)
	// regionalHost finds the region in the endpoints of Alibaba Cloud and AWS.
	regionalHost = regexp.MustCompile(`^(?:s3\.)?oss-([a-z0-9-]+?)(?:-internal)?\.aliyuncs\.com$|^s3[.-](?:dualstack\.)?([a-z]+-[a-z-]+-\d)\.amazonaws\.com`)
	parameters   = []string{"host", "access_id", "access_key", "s3_region", "addressing_model", "checksum_type"}
)

// IsURL reports whether a name is meant for this package, and not a local path.
// A URL can hold a secret, so show only the Names of its objects.
func IsURL(name string) bool { return scheme.MatchString(name) }

// A location is what a URL says.
type location struct {
	scheme, bucket, key string
	endpoint, region    string
	id, secret          string
	pathStyle           bool
}

// nameOf returns the URL of an object without its parameters.
func (l *location) nameOf(key string) string { return l.scheme + "://" + l.bucket + "/" + key }

// badURL never quotes the URL: if it is malformed, any part of it may be the secret.
func badURL(problem string) error {
	return loaderr.New(loaderr.BadArgument, "Incorrect bucket URL: %s, as in oss://bucket/key?host=H&access_id=I&access_key=K", problem)
}

// parse splits a URL as OceanBase does: at the last question mark, and with no percent-decoding.
func parse(written string) (*location, error) {
	prefix := scheme.FindStringSubmatch(written)
	if prefix == nil {
		return nil, badURL("it must start with oss:// or s3://")
	}
	l, path, query := &location{scheme: strings.ToLower(prefix[1])}, written[len(prefix[0]):], ""
	if l.scheme != "oss" && l.scheme != "s3" {
		return nil, loaderr.New(loaderr.NotSupported, "%s:// is not supported: use s3:// with the store's host", l.scheme)
	}
	if at := strings.LastIndexByte(path, '?'); at >= 0 && strings.Contains(path[at:], "=") {
		path, query = path[:at], path[at+1:]
	}
	if l.bucket, l.key, _ = strings.Cut(path, "/"); !bucketName.MatchString(l.bucket) {
		return nil, badURL("it must start with the name of a bucket")
	}
	if redact.Secrets(path) != path {
		return nil, badURL("its parameters must follow its last question mark")
	}
	given := map[string]string{}
	for parameter := range strings.SplitSeq(query, "&") {
		name, text, _ := strings.Cut(parameter, "=")
		switch {
		case name == "role_arn":
			return nil, loaderr.New(loaderr.NotSupported, "role_arn is not supported: give keys, or name the role in an AWS profile")
		case parameter != "" && !slices.Contains(parameters, name):
			return nil, badURL("its parameters can be only " + strings.Join(parameters, ", "))
		}
		given[name] = text
	}
	return l, l.apply(given)
}

func (l *location) apply(given map[string]string) error {
	l.id, l.secret, l.region = given["access_id"], given["access_key"], given["s3_region"]
	host, model := given["host"], given["addressing_model"]
	switch {
	case l.scheme == "oss" && (host == "" || l.id == ""), (l.id == "") != (l.secret == ""):
		return badURL("it needs host, access_id and access_key")
	case model != "" && model != "path_style" && model != "virtual_hosted_style":
		return badURL("addressing_model must be path_style or virtual_hosted_style")
	}
	if l.pathStyle = model == "path_style"; host == "" {
		return nil
	}
	endpoint, err := parseHost(host)
	if err != nil {
		return err
	}
	if found := regionalHost.FindStringSubmatch(endpoint.Hostname()); found != nil {
		l.region = cmp.Or(l.region, found[1], found[2])
	}
	// A name without a dot has no subdomains for buckets. The SDK knows that of IP addresses.
	l.endpoint, l.pathStyle = endpoint.String(), l.pathStyle || model == "" && !strings.Contains(endpoint.Hostname(), ".")
	return nil
}

func parseHost(host string) (*url.URL, error) {
	if !strings.Contains(host, "://") {
		host = "https://" + host
	}
	endpoint, err := url.Parse(host)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Hostname() == "" || endpoint.User != nil || redact.Secrets(host) != host {
		return nil, badURL("host must be a name, or an address that starts with http:// or https://")
	}
	return endpoint, nil
}

// Endpoint returns the address that the host parameter of a URL stands for.
func Endpoint(host string) (string, error) {
	endpoint, err := parseHost(host)
	if err != nil {
		return "", err
	}
	return endpoint.String(), nil
}
