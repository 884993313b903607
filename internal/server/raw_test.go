package server_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/packet"

	"github.com/directload/directload/internal/testkit"
	"github.com/directload/directload/internal/testkit/servertest"
	"github.com/directload/directload/loaderr"
)

// A rawClient sends what the driver will not.
type rawClient struct {
	*testing.T
	*packet.Conn
	salt []byte
}

func dial(s *servertest.Server) *rawClient {
	s.Helper()
	transport, err := net.Dial("tcp", s.Address)
	testkit.Check(s, err)
	s.Cleanup(func() { _ = transport.Close() }) // The test may have closed it.
	c := &rawClient{T: s.T, Conn: packet.NewConn(transport)}
	_, greeting, _ := bytes.Cut(c.receive(), []byte{0})
	c.salt = append(greeting[4:12:12], greeting[31:43]...)
	return c
}

func (c *rawClient) send(payload string) {
	c.Helper()
	testkit.Check(c, c.WritePacket(append(make([]byte, 4), payload...)))
}

func (c *rawClient) receive() []byte {
	c.Helper()
	payload, err := c.ReadPacket()
	testkit.Check(c, err)
	return payload
}

func (c *rawClient) command(kind byte, rest string) []byte {
	c.Helper()
	c.ResetSequence()
	c.send(string([]byte{kind}) + rest)
	return c.receive()
}

// answer checks for an OK packet, or else for the error.
func (c *rawClient) answer(payload []byte, code loaderr.Code) {
	c.Helper()
	if code == 0 && payload[0] != mysql.OK_HEADER || code != 0 && (payload[0] != mysql.ERR_HEADER || binary.LittleEndian.Uint16(payload[1:]) != uint16(code)) {
		c.Fatalf("got %q, want error %d", payload, code)
	}
}

func (c *rawClient) logIn(user, plugin string, more uint32) []byte {
	c.Helper()
	capabilities := mysql.CLIENT_PROTOCOL_41 | mysql.CLIENT_SECURE_CONNECTION | mysql.CLIENT_PLUGIN_AUTH | more
	proof := mysql.CalcNativePassword(c.salt, []byte(servertest.Password))
	c.send(string(binary.LittleEndian.AppendUint32(nil, capabilities)) + "\x00\x00\x00\x00\x2d" + strings.Repeat("\x00", 23) + user + "\x00\x14" + string(proof) + plugin + "\x00")
	return c.receive()
}

func loggedIn(s *servertest.Server, more uint32) *rawClient {
	c := dial(s)
	c.answer(c.logIn("root", mysql.AUTH_NATIVE_PASSWORD, more), 0)
	return c
}

// prove answers a request to switch the way of logging in.
func (c *rawClient) prove(request []byte, password string) []byte {
	c.Helper()
	plugin, salt, _ := bytes.Cut(request[1:len(request)-1], []byte{0})
	if string(plugin) == mysql.AUTH_NATIVE_PASSWORD {
		c.send(string(mysql.CalcNativePassword(salt, []byte(password))))
		return c.receive()
	}
	c.send(string(mysql.CalcCachingSha2Password(salt, []byte(password))))
	if reply := c.receive(); string(reply) != "\x01\x03" {
		return reply
	}
	return c.receive()
}

func TestEachClientLogsInItsOwnWay(t *testing.T) {
	s := servertest.Start(t)
	for _, plugin := range []string{mysql.AUTH_CACHING_SHA2_PASSWORD, "mysql_clear_password"} {
		for password, code := range map[string]loaderr.Code{servertest.Password: 0, "wrong": loaderr.LoginRefused, "": loaderr.LoginRefused} {
			c := dial(s)
			c.answer(c.prove(c.logIn("root", plugin, 0), password), code)
		}
	}
	for user, want := range map[string]byte{"root": 0, "SYS@oracle": 4} {
		if ok := dial(s).logIn(user, mysql.AUTH_NATIVE_PASSWORD, 0); ok[3]&4 != want {
			t.Errorf("the status of %s is %#x", user, ok[3])
		}
	}
}

func TestCommandsOfTheProtocol(t *testing.T) {
	s := servertest.Start(t)
	c, watcher := loggedIn(s, 0), connect(s)
	watcher.run("CREATE TABLE t (id INT)", "CREATE DATABASE other")
	if ok := c.command(mysql.COM_QUERY, "INSERT INTO t VALUES (1), (2)"); !bytes.HasSuffix(ok, []byte("Records: 2  Duplicates: 0  Warnings: 0")) {
		t.Errorf("the answer to INSERT is %q", ok)
	}
	if field, err := mysql.FieldData(c.command(mysql.COM_FIELD_LIST, "t\x00")).Parse(); err != nil || string(field.Name) != "id" || c.receive()[0] != mysql.EOF_HEADER {
		t.Errorf("the field is %+v, %v", field, err)
	}
	if text := c.command(mysql.COM_STATISTICS, ""); !bytes.HasSuffix(text, []byte("Threads: 2")) {
		t.Errorf("the statistics are %q", text)
	}
	c.answer(c.command(mysql.COM_QUERY, "LOAD DATA LOCAL INFILE 'x' INTO TABLE t"), loaderr.LocalDisabled)
	c.answer(c.command(mysql.COM_QUERY, "SET @a = 1; SET @b = 2"), loaderr.Syntax)
	c.answer(c.command(mysql.COM_BINLOG_DUMP, ""), loaderr.UnknownCommand)
	c.answer(c.command(mysql.COM_STMT_EXECUTE, "\x09\x00\x00\x00"), loaderr.UnknownStatement)
	c.answer(c.command(mysql.COM_INIT_DB, "none"), loaderr.UnknownDatabase)

	c.answer(c.command(mysql.COM_QUERY, "BEGIN"), 0)
	if ok := c.command(mysql.COM_QUERY, "INSERT INTO t VALUES (3)"); uint16(ok[3])&mysql.SERVER_STATUS_IN_TRANS == 0 {
		t.Errorf("the status in a transaction is %#x", ok[3])
	}
	c.answer(c.command(mysql.COM_RESET_CONNECTION, ""), 0)
	watcher.run("INSERT INTO t VALUES (4)")
	watcher.expect("SELECT SUM(id) FROM t", "7")

	c.answer(c.prove(c.command(mysql.COM_CHANGE_USER, "root\x00\x00other\x00"), servertest.Password), 0)
	watcher.expect("SELECT db FROM information_schema.processlist ORDER BY id", "other\ntest")
	c.answer(c.prove(c.command(mysql.COM_CHANGE_USER, "root\x00\x00\x00"), "wrong"), loaderr.LoginRefused)
	watcher.await("SELECT COUNT(*) FROM information_schema.processlist", "1")
}

func TestDatesAndDecimalsAsParameters(t *testing.T) {
	s := servertest.Start(t)
	c, watcher := loggedIn(s, 0), connect(s)
	watcher.run("CREATE TABLE t (d DATE, dt DATETIME(6), t TIME(3), n DECIMAL(5,2), i TINYINT, b BLOB)")
	c.answer(c.command(mysql.COM_STMT_PREPARE, "INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)"), 0)
	for c.receive()[0] != mysql.EOF_HEADER { //nolint:revive // The parameters' definitions say nothing.
	}
	const execute = "\x01\x00\x00\x00\x00\x01\x00\x00\x00\x00"
	values := func(decimal string) string {
		return "\x04\xe8\x07\x02\x1d" + "\x0b\xe8\x07\x0c\x1f\x17\x3b\x3a\x01\x00\x00\x00" + "\x0c\x01\x02\x00\x00\x00\x03\x04\x05\x20\xa1\x07\x00" + decimal + "\xfe" + "\x02\xff'"
	}
	c.answer(c.command(mysql.COM_STMT_EXECUTE, execute+"\x01\x0a\x00\x0c\x00\x0b\x00\xf6\x00\x01\x00\xfc\x00"+values("\x05-1.25")), 0)
	c.answer(c.command(mysql.COM_STMT_EXECUTE, execute+"\x00"+values("\x031,2")), loaderr.BadArgument)
	c.answer(c.command(mysql.COM_STMT_EXECUTE, execute+"\x00"+values("\x011")[:9]), loaderr.MalformedPacket)
	watcher.expect("SELECT * FROM t", "2024-02-29\t2024-12-31 23:59:58.000001\t-51:04:05.500\t-1.25\t-2\t\xff'")
}

func TestAClientThatGoesAwayMidFileLoadsNothing(t *testing.T) {
	s := servertest.Start(t)
	watcher := connect(s)
	watcher.run("CREATE TABLE t (id INT PRIMARY KEY)")
	// The file ends at a line end, or within a packet, or within a header.
	for _, last := range []string{"", "\x09\x00\x00\x037\n", "\x00\x00"} {
		c := loggedIn(s, mysql.CLIENT_LOCAL_FILES)
		if request := c.command(mysql.COM_QUERY, "LOAD DATA LOCAL INFILE 'a,b*.txt' INTO TABLE t"); string(request) != "\xfba,b*.txt" {
			t.Fatalf("the request is %q", request)
		}
		c.send(numbers(10, 100))
		_, err := c.Write([]byte(last))
		testkit.Check(t, errors.Join(err, c.Close()))
		watcher.await("SELECT COUNT(*) FROM information_schema.processlist", "1")
		watcher.expect("SELECT COUNT(*) FROM t", "0")
	}
	watcher.expect("SELECT DISTINCT store_status FROM __all_virtual_load_data_stat", "abort")
}

func TestAConnectionOutlivesAFileThatFails(t *testing.T) {
	s := servertest.Start(t)
	c, watcher := loggedIn(s, mysql.CLIENT_LOCAL_FILES), connect(s)
	watcher.run("CREATE TABLE t (id INT PRIMARY KEY)")
	const load = "LOAD DATA LOCAL INFILE 'a' INTO TABLE t"
	// The packet is of the greatest length, so the empty one that follows it does not end the file.
	c.command(mysql.COM_QUERY, load)
	c.send("x\n" + strings.Repeat("1\n", mysql.MaxPayloadLen/2-1) + "1")
	c.send("\n")
	c.send("")
	c.answer(c.receive(), loaderr.BadValue)

	c.command(mysql.COM_QUERY, load)
	_, err := c.Write([]byte("\x02\x00"))
	testkit.Check(t, err)
	watcher.run("KILL QUERY 1", "INSERT INTO t VALUES (1)")
	_, err = c.Write([]byte("\x00\x027\n"))
	testkit.Check(t, err)
	c.Sequence++
	c.send("")
	c.answer(c.receive(), loaderr.Interrupted)
	c.answer(c.command(mysql.COM_QUERY, "INSERT INTO t VALUES (2)"), 0)
	watcher.expect("SELECT * FROM t", "1\n2")
}

func TestAClientThatGoesAwayStopsWaitingAndLosesItsLocks(t *testing.T) {
	s := servertest.Start(t)
	holder, waiter, watcher := loggedIn(s, 0), loggedIn(s, 0), connect(s)
	watcher.run("CREATE TABLE t (id INT)")
	holder.answer(holder.command(mysql.COM_QUERY, "BEGIN"), 0)
	holder.answer(holder.command(mysql.COM_QUERY, "INSERT INTO t VALUES (1)"), 0)
	waiter.ResetSequence()
	waiter.send("\x03INSERT INTO t SELECT 2")
	watcher.awaitWaiting("2")
	testkit.Check(t, waiter.Close())
	watcher.await("SELECT COUNT(*) FROM information_schema.processlist", "2")
	testkit.Check(t, holder.Close())
	watcher.run("INSERT INTO t VALUES (3)")
	watcher.expect("SELECT * FROM t", "3")
}

func TestMalformedPacketsGetErrors(t *testing.T) {
	s := servertest.Start(t)
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() string {
		text := make([]byte, random.IntN(60))
		for i := range text {
			text[i] = []byte{0, 1, 0xfc, 0xfe, 0xff, byte(random.Uint32())}[random.IntN(6)]
		}
		return string(text)
	}
	for range 50 {
		c := dial(s)
		c.send(noise())
		if answer := c.receive(); answer[0] != mysql.ERR_HEADER && answer[0] != mysql.EOF_HEADER {
			t.Fatalf("a login of noise got %q", answer)
		}
		testkit.Check(t, c.Close())
	}
	connect(s).run("CREATE TABLE t (a BLOB, b BLOB)")
	c := loggedIn(s, 0)
	c.answer(c.command(mysql.COM_STMT_PREPARE, "INSERT INTO t VALUES (?, ?)"), 0)
	for c.receive()[0] != mysql.EOF_HEADER { //nolint:revive // The parameters' definitions say nothing.
	}
	// A panic would end the connection.
	for range 500 {
		types := []byte{byte(random.IntN(20) - 4), 0, byte(random.IntN(20) - 10), 0x80}
		c.command(mysql.COM_STMT_EXECUTE, "\x01\x00\x00\x00\x00\x01\x00\x00\x00\x00\x01"+string(types[:min(random.IntN(12), 4)])+noise())
	}
	c.answer(c.command(mysql.COM_PING, ""), 0)
}
