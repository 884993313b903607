package server

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/binary"
	"log/slog"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/directload/directload/internal/charset"
	"github.com/directload/directload/internal/sql"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

const (
	offered = mysql.CLIENT_LONG_PASSWORD | mysql.CLIENT_FOUND_ROWS | mysql.CLIENT_LONG_FLAG | mysql.CLIENT_CONNECT_WITH_DB |
		mysql.CLIENT_LOCAL_FILES | mysql.CLIENT_PROTOCOL_41 | mysql.CLIENT_TRANSACTIONS | mysql.CLIENT_SECURE_CONNECTION |
		mysql.CLIENT_MULTI_STATEMENTS | mysql.CLIENT_MULTI_RESULTS | mysql.CLIENT_PLUGIN_AUTH | mysql.CLIENT_CONNECT_ATTRS |
		mysql.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA | mysql.CLIENT_SESSION_TRACK
	// greetingCollation is utf8mb4_bin, as OceanBase has it.
	greetingCollation = 46
	// statusOracleMode tells obclient, at login, which dialect to speak.
	statusOracleMode = 0x0004
	// largestLogin bounds what is read from a client that has proved nothing.
	largestLogin = 64 << 10
)

// scramblers are the ways of proving a password. obclient has the first, and MySQL 9's clients the second.
var scramblers = map[string]func(salt, password []byte) []byte{
	mysql.AUTH_NATIVE_PASSWORD:       mysql.CalcNativePassword,
	mysql.AUTH_CACHING_SHA2_PASSWORD: mysql.CalcCachingSha2Password,
}

// A login is who a client says it is.
type login struct {
	user, proof, plugin, database string
	collation                     uint64
}

// logIn holds the conversation up to the client's first command, but for the final answer.
func (c *conn) logIn() error {
	if err := c.packets.SetDeadline(time.Now().Add(c.config.LoginTimeout)); err != nil {
		return err
	}
	c.packets.MaxAllowedPacket, c.salt = largestLogin, []byte(rand.Text()[:20])
	if err := c.greet(); err != nil {
		return err
	}
	l, err := c.readLogin()
	if err == nil {
		err = c.authenticate(l)
	}
	if err != nil {
		return err
	}
	return c.packets.SetDeadline(time.Time{})
}

func (c *conn) greet() error {
	if c.capabilities = offered; c.config.TLS != nil {
		c.capabilities |= mysql.CLIENT_SSL
	}
	p := append(append(c.packet(10), sql.Version...), 0)
	p = binary.LittleEndian.AppendUint32(p, uint32(c.connection.ID()))
	p = append(append(p, c.salt[:8]...), 0)
	p = append(binary.LittleEndian.AppendUint16(p, uint16(c.capabilities)), greetingCollation)
	p = binary.LittleEndian.AppendUint16(p, mysql.SERVER_STATUS_AUTOCOMMIT)
	p = append(binary.LittleEndian.AppendUint16(p, uint16(c.capabilities>>16)), byte(len(c.salt)+1))
	p = append(append(append(p, make([]byte, 10)...), c.salt[8:]...), 0)
	return c.send(append(append(p, mysql.AUTH_NATIVE_PASSWORD...), 0))
}

func (c *conn) readLogin() (l login, _ error) {
	data, err := c.packets.ReadPacket()
	if err != nil {
		return l, err
	}
	f := fields{rest: string(data)}
	wanted := uint32(f.integer(4))
	f.take(4)
	l.collation = f.integer(1)
	f.take(23)
	_, secure := c.packets.Conn.(*tls.Conn)
	switch needed := mysql.CLIENT_PROTOCOL_41 | mysql.CLIENT_SECURE_CONNECTION; {
	case f.short, wanted&needed != needed:
		return l, loaderr.New(loaderr.BadHandshake, "Bad handshake: the client must speak protocol 4.1")
	case secure, c.config.TLS == nil:
	case wanted&mysql.CLIENT_SSL == 0:
		return l, loaderr.New(loaderr.TLSRequired, "Connections without TLS are prohibited: turn it on in the client")
	default:
		c.packets.Conn = tls.Server(c.packets.Conn, c.config.TLS)
		return c.readLogin()
	}
	c.capabilities &= wanted
	if l.user = f.terminated(); c.can(mysql.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA) {
		l.proof = f.counted()
	} else {
		l.proof = f.take(f.integer(1))
	}
	if c.can(mysql.CLIENT_CONNECT_WITH_DB) {
		l.database = f.terminated()
	}
	if l.plugin = f.terminated(); f.short {
		return l, loaderr.New(loaderr.BadHandshake, "Bad handshake: the packet is cut short")
	}
	return l, nil
}

// changeUser logs in again. A failure ends the connection.
func (c *conn) changeUser(f fields) error {
	l := login{user: f.terminated(), proof: f.take(f.integer(1)), database: f.terminated(), collation: c.login.collation}
	if f.rest != "" {
		l.collation, l.plugin = f.integer(2), f.terminated()
	}
	// A fresh challenge spares guessing which salt the client has kept.
	if c.can(mysql.CLIENT_PLUGIN_AUTH) {
		l.proof, c.salt = "", []byte(rand.Text()[:20])
	}
	err := c.authenticate(l)
	if err != nil {
		c.end(err)
	}
	return err
}

// authenticate starts a session if the client knows the password.
func (c *conn) authenticate(l login) error {
	if l.plugin == "" || !c.can(mysql.CLIENT_PLUGIN_AUTH) {
		l.plugin = mysql.AUTH_NATIVE_PASSWORD
	}
	// A client that lacks the greeting's way names its own, and waits to be asked.
	if c.can(mysql.CLIENT_PLUGIN_AUTH) && (l.proof == "" || l.plugin != mysql.AUTH_NATIVE_PASSWORD) {
		if err := c.challenge(&l); err != nil {
			return err
		}
	}
	_, known := modeOf(l.user)
	if right := scramblers[l.plugin](c.salt, []byte(c.config.Password)); subtle.ConstantTimeCompare([]byte(l.proof), right) != 1 || !known {
		c.log.Warn("login refused", slog.String("client", c.packets.RemoteAddr().String()))
		using := map[bool]string{true: "YES", false: "NO"}[len(l.proof) > 1]
		return loaderr.New(loaderr.LoginRefused, "Access denied for user %s (using password: %s)", loaderr.Quote(l.user), using)
	}
	if l.plugin == mysql.AUTH_CACHING_SHA2_PASSWORD {
		if err := c.send(c.packet(mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FAST_AUTH)); err != nil {
			return err
		}
	}
	c.login = l
	return c.startSession(l.database)
}

func (c *conn) challenge(l *login) error {
	if scramblers[l.plugin] == nil {
		l.plugin = mysql.AUTH_NATIVE_PASSWORD
	}
	p := append(append(c.packet(mysql.EOF_HEADER), l.plugin...), 0)
	if err := c.send(append(append(p, c.salt...), 0)); err != nil {
		return err
	}
	proof, err := c.packets.ReadPacket()
	l.proof = string(proof)
	return err
}

// modeOf reads user@tenant#cluster. The tenant is the mode, and there is one cluster, by any name.
func modeOf(name string) (mode table.Mode, known bool) {
	name, _, _ = strings.Cut(name, "#")
	if strings.EqualFold(name, "SYS@oracle") {
		return table.Oracle, true
	}
	return table.MySQL, name == "root" || name == "root@mysql"
}

// startSession drops all that the connection has set up, and starts afresh.
func (c *conn) startSession(database string) error {
	mode, _ := modeOf(c.login.user)
	session, err := c.connection.NewSession(mode)
	if err != nil {
		return err
	}
	c.closeSession()
	c.session, c.statements = session, statements{}
	name, known := charset.OfCollation(uint16(c.login.collation))
	if !known {
		return loaderr.New(loaderr.UnknownCharset, "The character set of collation %d is not supported: use utf8mb4", c.login.collation)
	}
	if err := session.SetNames(name); err != nil || database == "" {
		return err
	}
	return session.Use(database)
}
