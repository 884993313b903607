package server_test

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/directload/directload/internal/server"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/s3test"
	"github.com/directload/directload/internal/testkit/servertest"
	"github.com/directload/directload/loaderr"
)

func TestOnlyKnownUsersWithThePasswordLogIn(t *testing.T) {
	s := servertest.Start(t)
	for user, want := range map[string]string{"root": "root@localhost", "root@mysql": "root@localhost", "root@mysql#cluster": "root@localhost", "SYS@oracle": "SYS"} {
		connectAs(s, user+":"+servertest.Password, "").expect("SELECT USER() FROM dual", want)
	}
	for _, login := range []string{"root", "root:wrong", root + "x", "admin:" + servertest.Password, "SYS:" + servertest.Password, ":" + servertest.Password} {
		refused(t, s.Open(login, "").Ping(), loaderr.LoginRefused, "Access denied")
	}
	refused(t, s.Open(root, "none").Ping(), loaderr.UnknownDatabase, "none")
	refused(t, s.Open("root:wrong", "none").Ping(), loaderr.LoginRefused, "")
}

func TestUnsafeConfigurationsDoNotStart(t *testing.T) {
	usual := servertest.Config(t)
	for want, change := range map[string]func(*server.Config){
		"password is empty":         func(c *server.Config) { c.Password = "" },
		"':0', which is beyond":     func(c *server.Config) { c.Address = ":0" },
		"0.0.0.0:0', which is bey":  func(c *server.Config) { c.Address = "0.0.0.0:0" },
		"within the data directory": func(c *server.Config) { c.SecureFilePriv = filepath.Join(c.Hidden[0], "tmp") },
		"no such file":              func(c *server.Config) { c.SecureFilePriv = filepath.Join(c.SecureFilePriv, "none") },
		"--allow-endpoint":          func(c *server.Config) { c.Endpoints = []string{"ftp://localhost"} },
	} {
		config := usual
		change(&config)
		if _, err := server.Listen(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheStoredPasswordIsMadeOnceAndKeptPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "password")
	first, err := server.StoredPassword(path)
	testkit.Check(t, err)
	second, err := server.StoredPassword(path)
	testkit.Check(t, err)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || len(first) < 20 || second != first {
		t.Errorf("the passwords are %q and %q, in %v (%v)", first, second, info.Mode(), err)
	}
	testkit.Check(t, os.WriteFile(path, []byte("\n"), 0o600))
	if _, err := server.StoredPassword(path); err == nil || !strings.Contains(err.Error(), "is empty") {
		t.Errorf("an empty file gives %v", err)
	}
	testkit.Check(t, os.Chmod(path, 0o640))
	if _, err := server.StoredPassword(path); err == nil || !strings.Contains(err.Error(), "Others have access") {
		t.Errorf("a file that others can read gives %v", err)
	}
}

func TestWithACertificateEveryClientNeedsTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	s := servertest.Start(t, func(c *server.Config) { c.TLS = &tls.Config{Certificates: lender.TLS.Certificates} })
	refused(t, s.Open(root, "").Ping(), loaderr.TLSRequired, "TLS")
	refused(t, s.Open("root:wrong", "?tls=skip-verify").Ping(), loaderr.LoginRefused, "")
	c := connect(s, "tls=skip-verify")
	c.run("CREATE TABLE t (id INT)", loadLocal(t, "t", strings.NewReader(numbers(0, 50000))))
	c.expect("SELECT * FROM t", strings.TrimSpace(numbers(0, 50000)))
}

// reads and writes return each statement that names a file or a URL.
func reads(name string) []string {
	return []string{"LOAD DATA INFILE '" + name + "' INTO TABLE t", "LOAD DATA FROM FILES (LOCATION = '" + name + "', FORMAT = (TYPE = 'CSV')) INTO TABLE t",
		"LOAD DATA FROM FILES (LOCATION = '" + name + "', FORMAT = (TYPE = 'PARQUET')) INTO TABLE t"}
}

func write(name string) string { return "SELECT 'written' INTO OUTFILE '" + name + "'" }

func TestWithoutAFolderNoFileIsInReach(t *testing.T) {
	s := servertest.Start(t, func(c *server.Config) { c.SecureFilePriv = "" })
	c, present := connect(s), filepath.Join(s.Files, "rows")
	testkit.Check(t, os.WriteFile(present, []byte("1\n"), 0o600))
	c.run("CREATE TABLE t (v TEXT)")
	refused(t, c.try("SET GLOBAL secure_file_priv = '"+s.Files+"'"), loaderr.ReadOnlyVariable, "flags")
	for _, name := range []string{present, present + "*", s.Files, present + ".new", "harness_test.go"} {
		for _, statement := range append(reads(name), write(name)) {
			refused(t, c.try(statement), loaderr.OptionPrevents, "no --secure-file-priv")
		}
	}
}

func TestFilesAreInReachOnlyBeneathTheFolder(t *testing.T) {
	s, outside := servertest.Start(t), t.TempDir()
	in := func(name string) string { return filepath.Join(s.Files, name) }
	sibling := s.Files + "-too"
	for _, folder := range []string{in("sub"), in("mixed"), sibling} {
		testkit.Check(t, os.Mkdir(folder, 0o700))
	}
	for path, content := range map[string]string{in("sub/a"): "a", in("sub/b"): "b", in("mixed/c"): "c", outside + "/secret": "secret", sibling + "/secret": "secret"} {
		testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
	}
	for link, target := range map[string]string{
		"near": "sub/a", "absolute": in("sub"), "out": outside, "file": outside + "/secret", "mixed/d": outside + "/secret", "dangling": outside + "/new",
		"up": "..", "loop": "loop", "store": "data/store", "holder": s.Data + "/HOLDER",
	} {
		testkit.Check(t, os.Symlink(target, in(link)))
	}
	c := connect(s)
	c.run("CREATE TABLE t (v TEXT)")
	climb := "../" + filepath.Base(outside)
	for _, name := range []string{
		outside + "/secret", outside + "/new", outside + "/*", outside, sibling + "/secret", climb + "/secret", s.Files + "/sub/../" + climb + "/secret",
		"out/secret", "out/new", "out/sec*", "file", "dangling", "loop", "up/" + filepath.Base(outside) + "/secret",
		"data", "data/HOLDER", "data/new", s.Data + "/HOLDER", "sub/../data/HOLDER", "data/*", "store", "store/new", "holder",
	} {
		for _, statement := range append(reads(name), write(name)) {
			refused(t, c.try(statement), loaderr.OptionPrevents, "out of reach")
		}
	}
	for _, name := range []string{"mixed", "mixed/*", ".", "sub/a, file"} {
		refused(t, c.try(reads(name)[0]), loaderr.OptionPrevents, "out of reach")
	}
	refused(t, c.try(reads("*/secret")[0]), loaderr.NoSuchFile, "*/secret")
	if left, err := os.ReadDir(outside); err != nil || len(left) != 1 {
		t.Errorf("outside lie %v (%v)", left, err)
	}
	c.run(reads("near")[0], reads(in("absolute/b"))[0], reads("mixed/../s*/?")[0], write("absolute/new"), reads("sub")[1])
	refused(t, c.try(write("near")), loaderr.FileExists, "near")
	c.expect("SELECT * FROM t", "a\nb\na\nb\na\nb\nwritten")
}

func TestBucketsAreInReachOnlyAtListedEndpointsWithTheClientsKeys(t *testing.T) {
	direct := s3test.New(t, map[string][]byte{"rows": []byte("a\n")})
	var listedRequests, otherRequests atomic.Int64
	other, stopOther := direct.Through(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		otherRequests.Add(1)
		s3.ServeHTTP(w, r)
	})
	defer stopOther()
	listed, stop := direct.Through(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if listedRequests.Add(1); strings.HasSuffix(r.URL.Path, "moved") {
			http.Redirect(w, r, other.Host+"/"+other.Name+"/rows", http.StatusTemporaryRedirect)
		} else {
			s3.ServeHTTP(w, r)
		}
	})
	defer stop()
	t.Setenv("AWS_ACCESS_KEY_ID", s3test.ID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", s3test.Secret)
	t.Setenv("AWS_ENDPOINT_URL", listed.Host)

	closed := connect(servertest.Start(t))
	c := connect(servertest.Start(t, func(c *server.Config) { c.Endpoints = []string{listed.Host + "/"} }))
	for _, refusal := range []struct {
		client    client
		url, want string
	}{
		{closed, listed.URL("rows"), "--allow-endpoint"},
		{c, other.URL("rows"), "--allow-endpoint"},
		{c, "s3://" + listed.Name + "/rows", "--allow-endpoint"},
		{c, "s3://" + listed.Name + "/rows?access_id=a&access_key=b", "--allow-endpoint"},
		{c, "s3://" + listed.Name + "/rows?host=" + listed.Host, "its own AWS settings"},
	} {
		refusal.client.run("CREATE TABLE IF NOT EXISTS t (v TEXT)")
		for _, statement := range append(reads(refusal.url), write(refusal.url)) {
			refused(t, refusal.client.try(statement), loaderr.OptionPrevents, refusal.want)
		}
	}
	if n := listedRequests.Load(); n > 0 {
		t.Errorf("refused statements made %d requests", n)
	}
	refused(t, c.try(reads(listed.URL("moved"))[0]), loaderr.ReadFailed, "307")
	c.run(reads(listed.URL("rows"))[0], write(listed.URL("new")), reads(listed.URL("new"))[1])
	if c.expect("SELECT * FROM t", "a\nwritten"); otherRequests.Load() > 0 {
		t.Errorf("the endpoint that is not listed had %d requests", otherRequests.Load())
	}
}

func TestTooManyConnections(t *testing.T) {
	s := servertest.Start(t, func(c *server.Config) { c.MaxConnections = 2 })
	first, second := connect(s), connect(s)
	db := s.Open(root, "")
	refused(t, db.Ping(), loaderr.TooManyConnections, "--max-connections is 2")
	first.run("KILL " + second.id())
	for db.Ping() != nil {
		time.Sleep(time.Millisecond)
	}
}

func TestAClientThatNeverLogsInIsDropped(t *testing.T) {
	c := dial(servertest.Start(t, func(c *server.Config) { c.LoginTimeout = 200 * time.Millisecond }))
	_, err := io.ReadAll(c)
	testkit.Check(t, err)
}

func TestTooLargeAStatementIsRefused(t *testing.T) {
	const limit = 4096
	s := servertest.Start(t, func(c *server.Config) { c.MaxPacket = limit })
	c, inParts := connect(s), connect(s, "maxAllowedPacket=1024")
	padded := func(size int) string { return "SELECT 1" + strings.Repeat(" ", size-len("SELECT 1")) }
	for _, size := range []int{limit + 1, 17 << 20} {
		refused(t, connect(s).try(padded(size)), loaderr.StatementTooLarge, "4096 bytes")
		refused(t, connect(s).try("SELECT ?", padded(size)), loaderr.StatementTooLarge, "4096 bytes")
	}
	refused(t, connect(s, "maxAllowedPacket=1024").try("SELECT ?, ?", padded(3000), padded(3000)), loaderr.StatementTooLarge, "4096 bytes")
	inParts.expect("SELECT LENGTH(?)", "3000", padded(3000))
	c.expect(padded(limit), "1")
	c.run("CREATE TABLE t (id INT)", loadLocal(t, "t", strings.NewReader(numbers(0, limit))))
}

func TestASilentClientLosesItsLocks(t *testing.T) {
	var engine *sql.Engine
	patient := servertest.Start(t, func(c *server.Config) { engine = c.Engine })
	s := servertest.Start(t, func(c *server.Config) { c.Engine, c.LockIdleTimeout = engine, 300*time.Millisecond })
	other, idle := connect(patient), connect(s)
	other.run("CREATE TABLE t (id INT)")
	idle.run("BEGIN", "SELECT * FROM t")
	for _, statements := range [][]string{{"BEGIN", "INSERT INTO t VALUES (1)"}, {"LOCK TABLES t READ"}} {
		c := connect(s)
		c.run(statements...)
		other.run("INSERT INTO t VALUES (0)")
		refused(t, c.try("COMMIT"), loaderr.SilentTooLong, "--lock-idle-timeout of 300ms")
	}

	from, file := io.Pipe()
	wait := connect(s).start(loadLocal(t, "t", from))
	_, err := io.WriteString(file, "1\n")
	testkit.Check(t, err)
	other.run("INSERT INTO t VALUES (0)")
	testkit.Check(t, file.Close())
	refused(t, wait(), loaderr.SilentTooLong, "--lock-idle-timeout")

	// This one is silent by not reading its result.
	other.run("CREATE TABLE large (v TEXT)", loadLocal(t, "large", strings.NewReader(strings.Repeat(strings.Repeat("x", 1023)+"\n", 1024))))
	c := connect(s)
	c.run("BEGIN", "INSERT INTO t VALUES (1)")
	rows, err := c.conn.QueryContext(t.Context(), "SELECT "+strings.Repeat("v, ", 63)+"v FROM large")
	testkit.Check(t, err)
	other.run("INSERT INTO t VALUES (0)")
	if _, err := linesOf(rows); err == nil {
		t.Error("all rows came")
	}
	idle.expect("SELECT COUNT(*), SUM(id) FROM t", "4\t0")
}
