package sql

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/directload/directload/internal/charset"
	"github.com/directload/directload/internal/oracletime"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// Version starts as OceanBase's does, because clients choose their queries by it.
const Version = "5.7.25-directload"

// A reach says which statements can change a variable.
type reach int

const (
	anywhere   reach = iota
	globalOnly       // SET GLOBAL
	parameter        // ALTER SYSTEM SET
	readOnly
)

// A variable is a system variable or a parameter. Its value is held as text.
type variable struct {
	initial string
	reach   reach
	// normalize checks a value and returns the one way to spell it.
	normalize func(text string) (string, error)
}

// The variables that change what statements do.
const (
	varAutocommit      = "autocommit"
	varSQLMode         = "sql_mode"
	varTimeZone        = "time_zone"
	varDateFormat      = "nls_date_format"
	varTimestampFormat = "nls_timestamp_format"
	varQueryTimeout    = "ob_query_timeout"
	varTxTimeout       = "ob_trx_timeout"
	varWorkArea        = "ob_sql_work_area_percentage"
	varLocalInfile     = "local_infile"
	varLoadMode        = "default_load_mode"
	varAllowFallback   = "direct_load_allow_fallback"
	varForeignKeys     = "foreign_key_checks"
	varIsolation       = "transaction_isolation"
	varSelectLimit     = "sql_select_limit"
	varReadOnly        = "transaction_read_only"
	varWaitTimeout     = "wait_timeout"
	varWriteTimeout    = "net_write_timeout"
	varClientCharset   = "character_set_client"
	varResultsCharset  = "character_set_results"
	varFileCharset     = "character_set_database"
)

// namesVariables are those that SET NAMES sets.
var namesVariables = []string{varClientCharset, "character_set_connection", varResultsCharset}

const (
	on, off            = "ON", "OFF"
	loadModeDisabled   = "DISABLED"
	loadModeFull       = "FULL_DIRECT_WRITE"
	loadModeIncReplace = "INC_REPLACE_DIRECT_WRITE"
	longest            = 1<<63 - 1
)

var variables = map[string]variable{
	varAutocommit:      {on, anywhere, onOrOff},
	varSQLMode:         {"STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_AUTO_CREATE_USER", anywhere, sqlModeFlags},
	varTimeZone:        {"+00:00", anywhere, checkedBy(value.ZoneNamed)},
	varDateFormat:      {oracletime.DefaultDate, anywhere, checkedBy(oracletime.Compile)},
	varTimestampFormat: {oracletime.DefaultTimestamp, anywhere, checkedBy(oracletime.Compile)},
	varQueryTimeout:    {"0", anywhere, upTo(longest)},
	varTxTimeout:       {"0", anywhere, upTo(longest)},
	varWorkArea:        {"5", globalOnly, upTo(100)},
	varLocalInfile:     {on, globalOnly, onOrOff},
	varLoadMode:        {loadModeFull, parameter, oneOf(loadModeDisabled, loadModeFull, "INC_DIRECT_WRITE", loadModeIncReplace)},
	varAllowFallback:   {on, parameter, onOrOff},
	varForeignKeys:     {on, anywhere, onOrOff},
	varIsolation:       {readCommitted, anywhere, oneOf(readCommitted, repeatableRead)},
	varSelectLimit:     {fmt.Sprint(int64(longest)), anywhere, upTo(longest)},
	varReadOnly:        {off, anywhere, onOrOff},
	varWaitTimeout:     {"28800", anywhere, upTo(longest)},
	varWriteTimeout:    {"60", anywhere, upTo(longest)},
	varClientCharset:   {"utf8mb4", anywhere, clientCharset},
	varResultsCharset:  {"utf8mb4", anywhere, clientCharset},
	varFileCharset:     {"utf8mb4", anywhere, checkedBy(charset.Named)},

	"version":                {Version, readOnly, nil},
	"version_comment":        {"directload", readOnly, nil},
	"lower_case_table_names": {"2", readOnly, nil},
	"max_allowed_packet":     {fmt.Sprint(syntax.MaxStatementSize), readOnly, nil},
	"character_set_server":   {"utf8mb4", readOnly, nil},
	"collation_server":       {value.GeneralCI.String(), readOnly, nil},
	"collation_database":     {value.GeneralCI.String(), readOnly, nil},
	"port":                   {"0", readOnly, nil},
	"max_connections":        {"0", readOnly, nil},

	// Drivers read these as they connect.
	"auto_increment_increment": {"1", readOnly, nil},
	"auto_increment_offset":    {"1", readOnly, nil},
	"init_connect":             {"", readOnly, nil},
	"license":                  {"", readOnly, nil},
	"net_buffer_length":        {"16384", readOnly, nil},
	"performance_schema":       {off, readOnly, nil},
	"query_cache_size":         {"0", readOnly, nil},
	"query_cache_type":         {off, readOnly, nil},
	"read_only":                {off, readOnly, nil},
	"system_time_zone":         {"UTC", readOnly, nil},

	// Dumps, drivers and OceanBase's load scripts set these, which have no effect.
	"character_set_connection":        {"utf8mb4", anywhere, clientCharset},
	"collation_connection":            {value.GeneralCI.String(), anywhere, checkedBy(value.CollationNamed)},
	"unique_checks":                   {on, anywhere, onOrOff},
	"sql_notes":                       {on, anywhere, onOrOff},
	"sql_log_bin":                     {on, anywhere, onOrOff},
	"gtid_purged":                     {"", globalOnly, anyText},
	"secure_file_priv":                {"", globalOnly, anyText},
	"net_read_timeout":                {"30", anywhere, upTo(longest)},
	"sql_quote_show_create":           {on, anywhere, onOrOff},
	"sql_safe_updates":                {off, anywhere, onOrOff},
	"max_join_size":                   {fmt.Sprint(int64(longest)), anywhere, upTo(longest)},
	"sql_auto_is_null":                {off, anywhere, onOrOff},
	"max_statement_time":              {"0", anywhere, upTo(0)},
	"information_schema_stats_expiry": {"0", anywhere, upTo(longest)},
	"interactive_timeout":             {"28800", anywhere, upTo(longest)},
	"ob_trx_idle_timeout":             {"0", anywhere, upTo(longest)},
}

func anyText(text string) (string, error) { return text, nil }

func badValue(format string, args ...any) error {
	return loaderr.New(loaderr.BadVariableValue, format, args...)
}

func onOrOff(text string) (string, error) {
	switch strings.ToUpper(text) {
	case on, "1", "TRUE":
		return on, nil
	case off, "0", "FALSE":
		return off, nil
	}
	return "", badValue("use ON or OFF")
}

func upTo(most int64) func(string) (string, error) {
	return func(text string) (string, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < 0 || n > most {
			return "", badValue("use a whole number from 0 to %d", most)
		}
		return fmt.Sprint(n), nil
	}
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if text = strings.ToUpper(text); !slices.Contains(choices, text) {
			return "", badValue("use %s", strings.Join(choices, " or "))
		}
		return text, nil
	}
}

func checkedBy[T any](compile func(string) (T, error)) func(string) (string, error) {
	return func(text string) (string, error) {
		_, err := compile(text)
		return text, err
	}
}

func clientCharset(text string) (string, error) {
	return checkedBy(charset.ForClient)(strings.ToLower(text))
}

var knownSQLModes = strings.Fields(`ALLOW_INVALID_DATES ANSI ANSI_QUOTES ERROR_FOR_DIVISION_BY_ZERO NO_AUTO_CREATE_USER
	NO_AUTO_VALUE_ON_ZERO NO_BACKSLASH_ESCAPES NO_DIR_IN_CREATE NO_ENGINE_SUBSTITUTION NO_ZERO_DATE NO_ZERO_IN_DATE
	ONLY_FULL_GROUP_BY PIPES_AS_CONCAT STRICT_ALL_TABLES STRICT_TRANS_TABLES TRADITIONAL`)

func sqlModeFlags(text string) (string, error) {
	flags := strings.Fields(strings.ReplaceAll(strings.ToUpper(text), ",", " "))
	for _, flag := range flags {
		if !slices.Contains(knownSQLModes, flag) {
			return "", badValue("the flag %s is not supported", loaderr.Quote(flag))
		}
	}
	return strings.Join(flags, ","), nil
}

// settings are a session's variables in the form that statements use.
type settings struct {
	dialect                   syntax.Dialect
	spelling                  value.Options
	autocommit                bool
	foreignKeyChecks          bool
	keepZeroID                bool
	queryTimeout, txTimeout   time.Duration
	waitTimeout, writeTimeout time.Duration
	selectLimit               syntax.Count
	results                   *charset.Client
}

func compileSettings(values map[string]string, oracle bool) (s settings, err error) {
	flags := strings.Split(values[varSQLMode], ",")
	ansi := slices.Contains(flags, "ANSI")
	s.dialect = syntax.Dialect{
		Oracle:             oracle,
		NoBackslashEscapes: slices.Contains(flags, "NO_BACKSLASH_ESCAPES"),
		ANSIQuotes:         ansi || slices.Contains(flags, "ANSI_QUOTES"),
		PipesAsConcat:      ansi || slices.Contains(flags, "PIPES_AS_CONCAT"),
	}
	s.foreignKeyChecks, s.keepZeroID = values[varForeignKeys] == on, slices.Contains(flags, "NO_AUTO_VALUE_ON_ZERO")
	microseconds := func(name string) time.Duration {
		n, _ := strconv.ParseInt(values[name], 10, 64)
		return syntax.Microseconds(n)
	}
	s.autocommit, s.queryTimeout, s.txTimeout = values[varAutocommit] == on, microseconds(varQueryTimeout), microseconds(varTxTimeout)
	seconds := func(name string) time.Duration {
		n, _ := strconv.ParseInt(values[name], 10, 64)
		return time.Duration(min(max(n, 1), math.MaxInt32)) * time.Second
	}
	if err := s.selectLimit.Capture([]string{values[varSelectLimit]}); err != nil {
		return s, err
	}
	s.waitTimeout, s.writeTimeout = seconds(varWaitTimeout), seconds(varWriteTimeout)
	if s.dialect.Charset, err = charset.ForClient(values[varClientCharset]); err != nil {
		return s, err
	}
	if s.results, err = charset.ForClient(values[varResultsCharset]); err != nil {
		return s, err
	}
	if s.spelling.Zone, err = value.ZoneNamed(values[varTimeZone]); err != nil {
		return s, err
	}
	if s.spelling.OracleDate, err = oracletime.Compile(values[varDateFormat]); err != nil {
		return s, err
	}
	s.spelling.OracleTimestamp, err = oracletime.Compile(values[varTimestampFormat])
	return s, err
}
