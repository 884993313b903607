package sql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/directload/directload/internal/oracletime"
	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

// serverVersion starts as OceanBase's does, because clients choose their queries by it.
const serverVersion = "5.7.25-directload"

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
	varIsolation       = "transaction_isolation"
)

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
	varIsolation:       {"READ-COMMITTED", anywhere, oneOf("READ-COMMITTED")},

	"version":                {serverVersion, readOnly, nil},
	"version_comment":        {"directload", readOnly, nil},
	"lower_case_table_names": {"2", readOnly, nil},
	"max_allowed_packet":     {fmt.Sprint(syntax.MaxStatementSize), readOnly, nil},
	"character_set_server":   {"utf8mb4", readOnly, nil},
	"character_set_database": {"utf8mb4", readOnly, nil},
	"collation_server":       {value.GeneralCI.String(), readOnly, nil},

	// Dumps, drivers and OceanBase's load scripts set these, which have no effect.
	"character_set_client":     {"utf8mb4", anywhere, clientCharset},
	"character_set_connection": {"utf8mb4", anywhere, clientCharset},
	"character_set_results":    {"utf8mb4", anywhere, clientCharset},
	"collation_connection":     {value.GeneralCI.String(), anywhere, checkedBy(value.CollationNamed)},
	"foreign_key_checks":       {on, anywhere, onOrOff},
	"unique_checks":            {on, anywhere, onOrOff},
	"sql_notes":                {on, anywhere, onOrOff},
	"sql_log_bin":              {on, anywhere, onOrOff},
	"gtid_purged":              {"", globalOnly, anyText},
	"secure_file_priv":         {"", globalOnly, anyText},
	"net_read_timeout":         {"30", anywhere, upTo(longest)},
	"net_write_timeout":        {"60", anywhere, upTo(longest)},
	"wait_timeout":             {"28800", anywhere, upTo(longest)},
	"interactive_timeout":      {"28800", anywhere, upTo(longest)},
	"ob_trx_idle_timeout":      {"0", anywhere, upTo(longest)},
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

// clientCharset takes the character sets in which text needs no conversion, and NULL, which asks for none.
func clientCharset(text string) (string, error) {
	if text = strings.ToLower(text); !slices.Contains([]string{"utf8mb4", "utf8mb3", "utf8", "ascii", "binary", "null"}, text) {
		return "", loaderr.New(loaderr.NotSupported, "statements and results are in utf8mb4, and no other character set is supported for them")
	}
	return text, nil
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
	dialect                 syntax.Dialect
	spelling                value.Options
	autocommit              bool
	queryTimeout, txTimeout time.Duration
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
	microseconds := func(name string) time.Duration {
		n, _ := strconv.ParseInt(values[name], 10, 64)
		return syntax.Microseconds(n)
	}
	s.autocommit, s.queryTimeout, s.txTimeout = values[varAutocommit] == on, microseconds(varQueryTimeout), microseconds(varTxTimeout)
	if s.spelling.Zone, err = value.ZoneNamed(values[varTimeZone]); err != nil {
		return s, err
	}
	if s.spelling.OracleDate, err = oracletime.Compile(values[varDateFormat]); err != nil {
		return s, err
	}
	s.spelling.OracleTimestamp, err = oracletime.Compile(values[varTimestampFormat])
	return s, err
}
