package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/directload/directload/internal/caller"
	"github.com/directload/directload/loaderr"
)

const (
	usualPatience = 20 * time.Second
	usualRegion   = "us-east-1"
	// idleTime is short because nothing closes a source.
	idleTime = 10 * time.Second
)

// A store is the connection to one bucket, which is made on first use.
type store struct {
	*location
	patience time.Duration
	tries    int

	connecting sync.Once
	client     *s3.Client
	opened     *blob.Bucket
	err        error
}

func newStore(l *location, options *Options, tries int) *store {
	s := &store{location: l, patience: usualPatience, tries: tries}
	if options != nil && options.Patience > 0 {
		s.patience = options.Patience
	}
	return s
}

// bucket connects for the caller of the first ctx.
func (s *store) bucket(ctx context.Context) (*blob.Bucket, error) {
	s.connecting.Do(func() { s.opened, s.err = s.connect(ctx) })
	return s.opened, s.err
}

func (s *store) settings(ctx context.Context) (settings aws.Config, err error) {
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost, t.IdleConnTimeout = requests, idleTime
	})
	settings = aws.Config{HTTPClient: client, Credentials: credentials.NewStaticCredentialsProvider(s.id, s.secret, "")}
	who := caller.Of(ctx)
	if who.CheckBucket != nil {
		if err := who.CheckBucket(s.endpoint); err != nil {
			return settings, err
		}
		// A redirect could lead to an endpoint that would be refused.
		settings.HTTPClient = &http.Client{Transport: client.GetTransport(), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
	switch {
	case s.id != "":
		return settings, nil
	case who.AWS != nil:
		return settings, borrowSettings(ctx, &settings, who.AWS)
	}
	// This reads only the environment and files.
	if settings, err = config.LoadDefaultConfig(context.Background(), config.WithHTTPClient(client)); err != nil {
		return settings, loaderr.New(loaderr.BadArgument, "Cannot use the AWS settings: %w", err)
	}
	settings.Credentials = ambientKeys{settings.Credentials}
	return settings, nil
}

// borrowSettings uses those of another process, and asks it again when its keys expire.
func borrowSettings(ctx context.Context, settings *aws.Config, ask func(context.Context) (caller.AWS, error)) error {
	settings.Credentials = aws.NewCredentialsCache(ambientKeys{aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		theirs, err := ask(ctx)
		return aws.Credentials{AccessKeyID: theirs.ID, SecretAccessKey: theirs.Secret, SessionToken: theirs.Token, CanExpire: !theirs.Expires.IsZero(), Expires: theirs.Expires}, err
	})})
	theirs, err := ask(ctx)
	if settings.Region = theirs.Region; theirs.Endpoint != "" {
		settings.BaseEndpoint = &theirs.Endpoint
	}
	return missingKeys(ctx, err)
}

func (s *store) connect(ctx context.Context) (*blob.Bucket, error) {
	settings, err := s.settings(ctx)
	if err != nil {
		return nil, err
	}
	s.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region, o.UsePathStyle, o.Logger = cmp.Or(s.region, o.Region, usualRegion), s.pathStyle, logging.Nop{}
		if s.endpoint != "" {
			o.BaseEndpoint = &s.endpoint
		}
		// OSS refuses the chunked encoding that the SDK's checksums bring.
		o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
		o.HTTPClient, o.RetryMaxAttempts = impatientClient{o.HTTPClient, s.patience}, 0
		o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
			r.MaxAttempts, r.MaxBackoff, r.RateLimiter = s.tries, time.Second, ratelimit.None
		})
	})
	return s3blob.OpenBucket(context.Background(), s.client, s.location.bucket, &s3blob.Options{RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired})
}

// ambientKeys are those of the AWS settings, whose absence is not worth another try.
type ambientKeys struct{ aws.CredentialsProvider }

func (k ambientKeys) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := k.CredentialsProvider.Retrieve(ctx)
	return keys, missingKeys(ctx, err)
}

func missingKeys(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil || errors.As(err, new(*loaderr.Error)) {
		return err
	}
	return loaderr.New(loaderr.AccessDenied, "The URL has no access_id and access_key, and the AWS settings give no keys: add them, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (%w)", err)
}

// answerOf returns the HTTP status and the store's name for an error, where it has them.
func answerOf(err error) (status int, code string) {
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok && response.Response != nil {
		status = response.HTTPStatusCode()
	}
	if named, ok := errors.AsType[smithy.APIError](err); ok {
		code = named.ErrorCode()
	}
	return status, code
}

func isMissing(err error) bool {
	status, _ := answerOf(err)
	return status == http.StatusNotFound
}

func (s *store) changed(key string) error {
	return loaderr.New(loaderr.ReadFailed, "Object %s changed while it was being loaded: load it when it is complete", loaderr.Quote(s.nameOf(key)))
}

// explain numbers the errors that another try would not mend, and leaves out
// the server's own message, which may quote the request.
func (s *store) explain(err error, key string) error {
	if numbered, ok := errors.AsType[*loaderr.Error](err); ok {
		return numbered
	}
	status, code := answerOf(err)
	name, answer := loaderr.Quote(s.nameOf(key)), strings.TrimSpace(fmt.Sprintf("%d %.60s", status, strings.Trim(loaderr.Quote(code), "'")))
	switch {
	case err == nil, errors.Is(err, context.Canceled):
		return err
	case code == "NoSuchBucket":
		return loaderr.New(loaderr.NoSuchFile, "Bucket %s does not exist: check its name and the host", loaderr.Quote(s.location.bucket))
	case status == http.StatusNotFound:
		return loaderr.New(loaderr.NoSuchFile, "Object %s does not exist", name)
	case status == http.StatusPreconditionFailed, status == http.StatusRequestedRangeNotSatisfiable:
		return s.changed(key)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return loaderr.New(loaderr.AccessDenied, "Access to %s is denied (%s): check access_id and access_key, and what they permit", name, answer)
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, code == "RequestTimeout":
		return unavailableError{fmt.Errorf("the server answers %s", answer)}
	case status >= http.StatusMultipleChoices:
		return loaderr.New(loaderr.ReadFailed, "The server refuses the request for %s (%s): check host, s3_region and addressing_model", name, answer)
	}
	// The layers around the cause only repeat the request.
	if network, ok := errors.AsType[*url.Error](err); ok {
		err = network.Err
	}
	return unavailableError{err}
}

// An unavailableError is a failure of the network or the server, which may pass.
type unavailableError struct{ error }

func (e unavailableError) Unwrap() error { return e.error }

// Temporary tells the command that the failure is worth retrying.
func (unavailableError) Temporary() bool { return true }
