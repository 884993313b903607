//go:build unix

package main

import (
	"bufio"
	"bytes"
	"database/sql"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/rowtest"
	"github.com/directload/directload/internal/testkit/s3test"
)

// A site is a folder in which commands are run, and a data directory elsewhere.
type site struct {
	*testing.T
	folder, dir string
}

func newSite(t *testing.T, files map[string]string) site {
	// The path is too long for the address of a socket.
	return site{t, rowtest.Folder(t, files), filepath.Join(t.TempDir(), strings.Repeat("long", 30))}
}

func (s site) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), "directload", append(args, "--dir", s.dir)...)
	command.Dir, command.Env = s.folder, []string{"PATH=" + os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true", "HOME=" + s.folder}
	return command
}

// expect runs a command to its end, and matches all that it prints.
func (s site) expect(command *exec.Cmd, status int, pattern string) {
	s.Helper()
	printed, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status || !regexp.MustCompile(pattern).Match(printed) {
		s.Errorf("%q ended with %v, want %d and %q:\n%s", command.Args[1:], err, status, pattern, printed)
	}
}

func (s site) query(text string) *exec.Cmd { return s.command("sql", "-N", "-e", text) }

func (s site) await(query, want string) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if got, _ := s.query(query).Output(); string(got) == want {
			return
		} else if time.Now().After(deadline) {
			s.Fatalf("%s gives %q, and never %q", query, got, want)
		}
	}
}

// serve starts a server in a folder of its own, and returns its address.
func (s site) serve(environment ...string) (_ *exec.Cmd, address string) {
	s.Helper()
	server := s.command("serve", "--listen", "127.0.0.1:0")
	server.Dir, server.Env = s.TempDir(), append(server.Env, environment...)
	return server, s.start(server)
}

func (s site) start(server *exec.Cmd) (address string) {
	s.Helper()
	messages, err := server.StderrPipe()
	testkit.Check(s, errors.Join(err, server.Start()))
	s.Cleanup(func() { _ = server.Wait() }) // The end of the test kills it.
	line, _ := bufio.NewReader(messages).ReadString('\n')
	found := regexp.MustCompile(`^Listening on (\S+);`).FindStringSubmatch(line)
	if found == nil {
		s.Fatalf("the server says %q", line)
	}
	return found[1]
}

func logsIn(address, password string) bool {
	db, err := sql.Open("mysql", "root:"+password+"@tcp("+address+")/")
	return err == nil && errors.Join(db.Ping(), db.Close()) == nil
}

func TestThePasswordAndTheSocketAreTheOwners(t *testing.T) {
	s := newSite(t, nil)
	server, address := s.serve()
	for name, want := range map[string]os.FileMode{"server": 0o700, "server/socket": 0o600, "server/password": 0o600} {
		if info, err := os.Stat(filepath.Join(s.dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s is %v (%v), want %v", name, info, err, want)
		}
	}
	stored, err := os.ReadFile(filepath.Join(s.dir, "server/password"))
	password := strings.TrimSpace(string(stored))
	if testkit.Check(t, err); !logsIn(address, password) || logsIn(address, "") {
		t.Error("the stored password is not the one")
	}
	s.expect(s.command("serve", "--listen", "127.0.0.1:0", "--wait", "0"), 75, "is in use")

	// A server that is killed leaves its socket, which stops neither a command nor the next server.
	testkit.Check(t, server.Process.Kill())
	_ = server.Wait()
	s.expect(s.query("SELECT 1"), 0, "^1\n$")
	empty := s.command("serve", "--listen", "127.0.0.1:0")
	empty.Env = append(empty.Env, "DIRECTLOAD_PASSWORD=")
	s.expect(empty, 1, "no mode without one")
	if _, address = s.serve("DIRECTLOAD_PASSWORD=given"); !logsIn(address, "given") || logsIn(address, password) {
		t.Error("the given password is not the one")
	}
}

func TestCommandsWorkThroughAServerWithTheirOwnFiles(t *testing.T) {
	s := newSite(t, map[string]string{"in/a.csv": "id,name\n1,Ada\n", "in/b.csv": "id,name\n2,Grace\n", "bad.csv": "id,name\nx,y\n", "c.tsv": "3\tEdsger\n"})
	bucket := s3test.New(t, map[string][]byte{"d.csv": []byte("id,name\n6,Barbara\n")})
	keys := []string{"AWS_ACCESS_KEY_ID=" + s3test.ID, "AWS_SECRET_ACCESS_KEY=" + s3test.Secret, "AWS_ENDPOINT_URL=" + bucket.Host}
	s.serve()

	s.expect(s.command("load", "in/*.csv", "--table", "t", "--key", "id"), 0, "Loaded 2 rows from 2 files")
	s.expect(s.query("LOAD DATA INFILE 'c.tsv' INTO TABLE t; SELECT file_path FROM __all_virtual_load_data_stat"), 0, `\nin/\*.csv\nc.tsv\n$`)
	piped := s.command("load", "--table", "t", "-", "--keep-previous", "1h")
	piped.Stdin = strings.NewReader("id,name\n9,Undone\n")
	s.expect(piped, 0, "Loaded 1 row")
	s.expect(s.command("revert", "--table", "t"), 0, "Reverted")
	named := s.query("LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE t")
	named.Stdin = strings.NewReader("4\tAlan\n")
	s.expect(named, 0, "Records: 1")
	script := s.command("sql")
	script.Stdin = strings.NewReader("INSERT INTO t VALUES (5, 'Donald');\nBEGIN; INSERT INTO t VALUES (8, 'Lost');\nSELECT * FROM none;")
	s.expect(script, 1, "ERROR 1146 .* at line 3")
	s.expect(s.command("load", "--table", "t", "bad.csv", "--rejects", "rejects.csv"), 0, "1 row rejected")
	s.expect(s.command("load", "--table", "t", "rejects.csv", "--rejects", "./rejects.csv"), 1, "rejects")
	s.expect(s.command("load", "--table", "t", "missing.csv", "--json"), 1, `"code":1017`)
	for _, args := range [][]string{{"load", "--table", "t", "s3://" + bucket.Name + "/d.csv"}, {"export", "--table", "t", "s3://" + bucket.Name + "/t.csv"}} {
		lending := s.command(args...)
		lending.Env = append(lending.Env, keys...)
		s.expect(lending, 0, "(Loaded 1 row|Exported 6 rows)")
	}

	s.expect(s.command("export", "--table", "t", "t.parquet"), 0, "Exported 6 rows")
	s.expect(s.command("export", "--table", "t", "t.parquet"), 1, "already exists")
	s.expect(s.command("load", "--table", "u", "t.parquet"), 0, "Loaded 6 rows")
	s.expect(s.command("export", "--table", "u", "-"), 0, "name.*\n1,Ada\n2,Grace\n3,Edsger\n4,Alan\n5,Donald\n6,Barbara\n")
	s.expect(s.command("check"), 0, "Checked 12 rows")
	s.expect(s.command("backup", "copy"), 0, "Backed up 12 rows")
	s.expect(site{t, s.folder, "copy"}.query("SELECT COUNT(*) FROM u"), 0, "^6\n$")
}

func TestACommandDoesNotGetTheServersKeys(t *testing.T) {
	s, bucket := newSite(t, nil), s3test.New(t, map[string][]byte{"t.csv": []byte("id\n1\n")})
	s.serve("AWS_ACCESS_KEY_ID="+s3test.ID, "AWS_SECRET_ACCESS_KEY="+s3test.Secret)
	s.expect(s.command("load", "s3://"+bucket.Name+"/t.csv?host="+bucket.Host), 1, "the AWS settings give no keys")
}

func TestALoadThroughAServerThatIsEndedLoadsNothing(t *testing.T) {
	s := newSite(t, nil)
	server, _ := s.serve()
	s.expect(s.query("CREATE TABLE t (id INT)"), 0, "OK")
	const running = "SELECT COUNT(*) FROM __all_virtual_load_data_stat WHERE store_status = 'loading'"
	kill := func(statement string) func(*exec.Cmd) error {
		return func(*exec.Cmd) error {
			id, err := s.query("SELECT id FROM information_schema.processlist WHERE info LIKE 'directload load%'").Output()
			return errors.Join(err, s.query(statement+string(id)).Run())
		}
	}
	for _, way := range []struct {
		end  func(load *exec.Cmd) error
		want string
	}{
		{func(load *exec.Cmd) error { return load.Process.Signal(os.Interrupt) }, "ERROR 1317"},
		{func(load *exec.Cmd) error { return load.Process.Kill() }, ""},
		{kill("KILL QUERY "), "ERROR 1317"},
		{kill("KILL "), "ERROR 1317"},
		{func(*exec.Cmd) error { return errors.Join(server.Process.Signal(syscall.SIGTERM), server.Wait()) }, "ERROR 1053"},
	} {
		var messages bytes.Buffer
		load := s.command("load", "--table", "t", "-")
		input, err := load.StdinPipe()
		load.Stderr = &messages
		testkit.Check(t, errors.Join(err, load.Start()))
		_, err = io.WriteString(input, "id\n"+strings.Repeat("1234567\n", 1<<20))
		testkit.Check(t, err)
		s.await(running, "1\n")
		testkit.Check(t, way.end(load))
		if err := load.Wait(); err == nil || !strings.Contains(messages.String(), way.want) {
			t.Errorf("the load ended with %v and %q, want %q", err, &messages, way.want)
		}
		s.await(running, "0\n")
		s.expect(s.query("SELECT COUNT(*) FROM t"), 0, "^0\n$")
	}
	if _, err := os.Stat(filepath.Join(s.dir, "server/socket")); err == nil {
		t.Error("the socket is left")
	}
}

func TestNeitherEndOfTheSocketTrustsAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 || runtime.GOOS != "linux" {
		t.Skip("it takes root, on Linux, to be another user")
	}
	const nobody = 65534
	shared, err := os.MkdirTemp("/tmp", "directload-")
	testkit.Check(t, errors.Join(err, os.Chmod(shared, 0o777)))
	t.Cleanup(func() { testkit.Check(t, os.RemoveAll(shared)) })
	asNobody := func(command *exec.Cmd) *exec.Cmd {
		command.Path, command.SysProcAttr = "/proc/self/exe", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return command
	}

	roots := site{t, shared, filepath.Join(shared, "roots")}
	testkit.Check(t, os.Mkdir(roots.dir, 0o755))
	roots.serve()
	roots.expect(asNobody(roots.query("SELECT 1")), 1, "permission denied")

	theirs := site{t, shared, filepath.Join(shared, "theirs")}
	theirs.start(asNobody(theirs.command("serve", "--listen", "127.0.0.1:0")))
	theirs.expect(theirs.query("SELECT 1"), 1, "belongs to user 65534")
	theirs.expect(asNobody(theirs.query("SELECT 1")), 0, "^1\n$")
}
