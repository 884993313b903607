// Package servertest runs a server on loopback for a test.
package servertest

import (
	"context"
	stdsql "database/sql"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/directload/directload/internal/server"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/testkit"
)

// Password is that of every user.
const Password = "dummy-password"

// A Server runs until Stop, or the end of its test.
type Server struct {
	*testing.T
	Address string
	// Files is the folder that clients may use. Data, the data directory, lies within it.
	Files, Data string
	Stop        func()
}

// Config returns the usual configuration, of a new engine.
func Config(t *testing.T) server.Config {
	t.Helper()
	files := t.TempDir()
	data := filepath.Join(files, "data")
	testkit.Check(t, os.Mkdir(data, 0o700))
	engine, err := sql.Open(sql.Config{Dir: data})
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, engine.Close()) })
	return server.Config{
		Engine: engine, Address: "127.0.0.1:0", Password: Password, SecureFilePriv: files, Hidden: []string{data},
		MaxConnections: 20, MaxPacket: 64 << 20, LockIdleTimeout: time.Minute, LoginTimeout: time.Minute,
	}
}

// Start starts a server with the usual configuration, after any changes to it.
func Start(t *testing.T, changes ...func(*server.Config)) *Server {
	t.Helper()
	config := Config(t)
	s := &Server{T: t, Files: config.SecureFilePriv, Data: config.Hidden[0]}
	for _, change := range changes {
		change(&config)
	}
	listening, err := server.Listen(config)
	testkit.Check(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { listening.Serve(ctx) })
	s.Address, s.Stop = listening.Addr().String(), func() { cancel(); serving.Wait() }
	t.Cleanup(s.Stop)
	return s
}

// Open returns a pool of connections. The login is a user and a password, and rest what follows the slash of a DSN.
func (s *Server) Open(login, rest string) *stdsql.DB {
	s.Helper()
	config, err := mysql.ParseDSN(login + "@tcp(" + s.Address + ")/" + rest)
	testkit.Check(s, err)
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	testkit.Check(s, err)
	db := stdsql.OpenDB(connector)
	s.Cleanup(func() { _ = db.Close() }) // The server may have gone first.
	return db
}

// A Transcript is statements of one user, with what a client prints of their results.
type Transcript struct {
	User, Script string
	Printed      []string
}

var scriptComment = regexp.MustCompile(`(?m)^#.*\n`)

// Transcripts reads a script of internal/sql's tests, in which each restart begins a transcript.
func Transcripts(t *testing.T, path string) (all []Transcript) {
	text, err := os.ReadFile(path)
	testkit.Check(t, err)
	for _, part := range strings.Split(string(text), "\n#! restart")[1:] {
		mode, script, _ := strings.Cut(part, "\n")
		transcript := Transcript{User: map[string]string{"": "root@mysql", " oracle": "SYS@oracle"}[mode], Script: scriptComment.ReplaceAllString(script, "")}
		for line := range strings.Lines(script) {
			if printed, ok := strings.CutPrefix(line, "#> "); ok {
				transcript.Printed = append(transcript.Printed, strings.TrimSuffix(printed, "\n"))
			}
		}
		all = append(all, transcript)
	}
	if len(all) < 2 {
		t.Fatalf("%s has %d transcripts", path, len(all))
	}
	return all
}
