package main

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/directload/directload"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"directload": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": status, "hold": hold, "collector": collector},
	})
}

// status N COMMAND... runs a command that must fail with that exit status.
func status(ts *testscript.TestScript, _ bool, args []string) {
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); !errors.As(err, &exit) || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// hold DIR keeps a data directory open until the script ends.
func hold(ts *testscript.TestScript, _ bool, args []string) {
	db, err := directload.Open(ts.MkAbs(args[0]), nil)
	ts.Check(err)
	ts.Defer(func() { ts.Check(db.Close()) })
}

// collector serves OTLP on loopback at $COLLECTOR, and saves what it gets in the
// files traces and metrics, or by gRPC, in Export.
func collector(ts *testscript.TestScript, _ bool, _ []string) {
	dir := ts.MkAbs(".")
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err = errors.Join(err, os.WriteFile(filepath.Join(dir, filepath.Base(r.URL.Path)), body, 0o600)); err != nil {
			w.WriteHeader(http.StatusBadRequest)
		} else if r.ProtoMajor == 2 {
			w.Header().Set("Content-Type", "application/grpc")
			w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
			_, _ = w.Write(make([]byte, 5)) // The frame of an empty message.
		}
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	ts.Setenv("COLLECTOR", server.URL)
	ts.Defer(server.Close)
}
