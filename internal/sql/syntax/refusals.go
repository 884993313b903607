package syntax

import (
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/directload/directload/loaderr"
)

// NotSupported is the error for a feature that directload lacks, named in the singular.
func NotSupported(feature string) error {
	return loaderr.New(loaderr.NotSupported, "%s is not supported", feature)
}

// A refusal names a feature that the grammar lacks, by the words that show it.
type refusal struct {
	// verbs start the statements that it applies to; none means any.
	verbs string
	// phrases are alternatives, separated by commas.
	phrases string
	// feature is the name in the message; none means the phrase itself.
	feature string
}

// refusedStatements are matched against the start of a statement that did not parse.
var refusedStatements = []refusal{
	{phrases: "UPDATE,DELETE,MERGE,CALL,DO,GRANT,REVOKE,RELEASE SAVEPOINT,PREPARE,EXECUTE,DEALLOCATE,XA," +
		"ANALYZE,REPAIR,CHECK TABLE,CHECKSUM,FLUSH,FLASHBACK,PURGE,HANDLER,DECLARE,COMMENT ON," +
		"LOAD XML,INSERT ALL,INSERT FIRST,SET PASSWORD,SET ROLE,ALTER DATABASE,ALTER USER,ALTER TENANT,ALTER SEQUENCE,ALTER INDEX"},
	{phrases: "EXPLAIN ANALYZE,EXPLAIN FORMAT,EXPLAIN PLAN,EXPLAIN INSERT,EXPLAIN REPLACE,EXPLAIN EXTENDED", feature: "This form of EXPLAIN"},
	{phrases: "SOURCE", feature: "SOURCE (give the file as standard input)"},
	{phrases: "WITH", feature: "A common table expression (WITH)"},
	{phrases: "LOAD DATA FROM (,LOAD DATA REPLACE FROM (,LOAD DATA IGNORE FROM (", feature: "LOAD DATA FROM (SELECT ...)"},
}

// refusedClauses are matched against the place where a statement stopped parsing.
var refusedClauses = []refusal{
	{phrases: "JOIN,INNER JOIN,CROSS JOIN,LEFT JOIN,LEFT OUTER,RIGHT JOIN,RIGHT OUTER,OUTER JOIN,NATURAL,STRAIGHT_JOIN", feature: "A join"},
	{phrases: "( SELECT,( WITH,EXISTS,ALL (", feature: "A subquery"},
	{phrases: "OVER,WINDOW", feature: "A window function"},
	{phrases: "USE INDEX,FORCE INDEX,IGNORE INDEX", feature: "An index hint"},
	{phrases: "->,->>", feature: "A JSON path"},
	{phrases: "UNION,INTERSECT,EXCEPT,MINUS,FOR UPDATE,FOR SHARE,LOCK IN SHARE MODE,WITH ROLLUP,ON DUPLICATE KEY UPDATE,RETURNING"},
	{verbs: "SELECT", phrases: ":=", feature: "Assigning a variable in a query"},
	{verbs: "SELECT", phrases: "DUMPFILE,MAX_FILE_SIZE"},
	{verbs: "LOAD", phrases: "LOG ERRORS", feature: "LOG ERRORS with INFILE (use the hint direct(true, N))"},
	{verbs: "CREATE ALTER", phrases: "FULLTEXT,SPATIAL,WITH PARSER,VECTOR INDEX", feature: "A full-text, spatial or vector index"},
	{verbs: "CREATE ALTER", phrases: "GENERATED,AS (", feature: "A generated column"},
	{verbs: "CREATE", phrases: "LINEAR HASH,LINEAR KEY,INVISIBLE,TTL"},
	{verbs: "CREATE", phrases: "INTERVAL", feature: "Interval partitioning"},
	{verbs: "CREATE DROP", phrases: "TEMPORARY,GLOBAL TEMPORARY", feature: "A temporary table"},
	{verbs: "CREATE DROP", phrases: "EXTERNAL TABLE", feature: "An external table"},
	{verbs: "CREATE ALTER DROP", phrases: "TRIGGER,OR REPLACE TRIGGER", feature: "A trigger"},
	{verbs: "CREATE ALTER DROP", phrases: "VIEW,MATERIALIZED,OR REPLACE VIEW,ALGORITHM", feature: "A view"},
	{verbs: "CREATE ALTER DROP", phrases: "DEFINER,PROCEDURE,FUNCTION,PACKAGE,EVENT,OR REPLACE", feature: "A trigger, view or stored program"},
	{verbs: "CREATE DROP", phrases: "USER,ROLE,TENANT,TABLEGROUP,TABLESPACE,SYNONYM"},
	{verbs: "ALTER", phrases: "PRIMARY,CONSTRAINT,MODIFY,CHANGE,RENAME,COLUMN,ALTER,CONVERT,REORGANIZE,COALESCE,SPLIT,REMOVE,PARTITION BY,ENGINE,COMMENT",
		feature: "This form of ALTER TABLE"},
	{verbs: "ALTER", phrases: "MAJOR FREEZE,MINOR FREEZE"},
	{verbs: "SHOW", phrases: "STATUS,TABLE STATUS,GRANTS,TRIGGERS,ENGINES,COLLATION,CHARSET,CHARACTER SET,VIEW,SEQUENCE,SEQUENCES",
		feature: "This form of SHOW"},
}

// missingFeature names the feature that kept the statement from parsing at an offset, if one did.
func (p *Parsed) missingFeature(offset int) string {
	start := p.wordsAt(0)
	verb, _, _ := strings.Cut(start, " ")
	if feature := match(refusedStatements, verb, start); feature != "" {
		return feature
	}
	if verb == "SELECT" && strings.HasPrefix(p.text[offset:], "@") && strings.HasSuffix(strings.ToUpper(strings.TrimSpace(p.text[:offset])), "INTO") {
		return "SELECT INTO a variable"
	}
	return match(refusedClauses, verb, p.wordsAt(offset))
}

func match(refusals []refusal, verb, words string) string {
	for _, r := range refusals {
		if r.verbs != "" && !wordSet(r.verbs)[verb] {
			continue
		}
		for phrase := range strings.SplitSeq(r.phrases, ",") {
			switch {
			case !strings.HasPrefix(words, phrase+" "):
			case r.feature == "":
				return phrase
			default:
				return r.feature
			}
		}
	}
	return ""
}

// wordsAt returns the next few tokens in upper case, each followed by a space.
func (p *Parsed) wordsAt(offset int) (words string) {
	s := scanner{Dialect: p.dialect, text: p.text, at: offset}
	for range 5 {
		token, err := s.Next()
		if err != nil || token.Type == lexer.EOF {
			break
		}
		words += strings.ToUpper(token.Value) + " "
	}
	return words
}
