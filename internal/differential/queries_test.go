package differential

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// differ describes the first difference between two results, if there is one.
func differ(ours, theirs result) string {
	for i := range min(len(ours), len(theirs)) {
		if !slices.Equal(ours[i], theirs[i]) {
			return fmt.Sprintf("row %d differs\ndirectload: %q\nMySQL:      %q", i+1, ours[i], theirs[i])
		}
	}
	if len(ours) != len(theirs) {
		return fmt.Sprintf("directload has %d rows and MySQL %d", len(ours), len(theirs))
	}
	return ""
}

const sampleTable = `CREATE TABLE q (
	id INT NOT NULL, day DATE NOT NULL, i INT, big BIGINT, u BIGINT UNSIGNED, price DECIMAL(15,2), wide DECIMAL(30,8), f DOUBLE,
	ci VARCHAR(20), bin VARCHAR(20) COLLATE utf8mb4_bin, raw VARBINARY(20), at DATETIME(3), stamp TIMESTAMP NULL, span TIME, y YEAR,
	size ENUM('s','m','l'), bits BIT(8), PRIMARY KEY (id, day)
) PARTITION BY RANGE (YEAR(day)) SUBPARTITION BY HASH (id) SUBPARTITIONS 3 (
	PARTITION p0 VALUES LESS THAN (2000), PARTITION p1 VALUES LESS THAN (2024), PARTITION p2 VALUES LESS THAN MAXVALUE)`

func (d dice) word() string {
	return quote(d.text([]string{"a", "A", "b", "é", "E", " ", ",", "支", "%", "1"}, 6))
}

func (d dice) sampleRow(id int) string {
	sign := func() string { return d.of("", "", "-") }
	fields := []string{
		sign() + d.digits(1, 2), d.of(sign()+d.digits(1, 12), "0", "1"), d.of(d.digits(1, 3), "18446744073709551615", d.digits(19, 19)),
		sign() + d.digits(1, 5) + "." + d.of(d.digits(2, 2), "5", "0"), sign() + d.digits(1, 22) + "." + d.digits(1, 8), sign() + d.digits(1, 3) + "." + d.of("5", "25", "0"),
		d.word(), d.word(), d.word(), quote(d.date(1900, 2100) + " " + d.clock(23)), quote(d.date(1971, 2036) + " " + d.clock(23)), quote(sign() + d.clock(99)),
		fmt.Sprint(d.between(1990, 2030)), d.of("'s'", "'m'", "'l'"), d.digits(1, 2),
	}
	for i := range fields {
		if d.oneIn(8) {
			fields[i] = "NULL"
		}
	}
	return fmt.Sprintf("(%d, %s, %s)", id, quote(d.date(1995, 2028)), strings.Join(fields, ", "))
}

// grammar gives the forms of each kind of expression. Those before the bar hold no other expression.
var grammar = map[string]string{
	"integer": `id; i; big; y; {small}; {small} | {integer} + {integer}; {integer} - {integer}; {integer} * {integer}; {exact} DIV {exact}; {integer} % {integer};
		-{integer}; ABS({integer}); SIGN({number}); LENGTH({text}); CHAR_LENGTH({text}); ASCII({text}); LOCATE({text}, ci); INSTR(bin, {word}); LOCATE({word}, ci, {small}); CRC32({text});
		CAST(YEAR({moment}) AS SIGNED); MONTH({moment}); DAY({moment}); QUARTER({moment}); DAYOFWEEK({moment}); DAYOFYEAR({moment}); WEEKDAY({moment}); WEEKOFYEAR({moment});
		TO_DAYS({moment}); TO_SECONDS({moment}); HOUR(at); MINUTE(span); SECOND(stamp); MICROSECOND(at); TIME_TO_SEC(span); DATEDIFF({moment}, {moment});
		TIMESTAMPDIFF({unit}, {moment}, {moment}); EXTRACT(YEAR_MONTH FROM {moment}); EXTRACT(HOUR FROM span); UNIX_TIMESTAMP(stamp); bits + 0; day + 0; u + {small};
		{integer} & {integer}; {integer} ^ u; ~{integer}; {integer} >> 2; CAST({exact} AS SIGNED); CAST({integer} AS UNSIGNED); FLOOR({exact}); CEIL({exact}); {condition}; STRCMP(ci, {word})`,
	"exact": `i; price; wide; u; {small}; {decimal} | {integer}; {integer}; {exact} + {exact}; {exact} - {exact}; {exact} * {exact}; {exact} / {exact}; price % {exact}; -{exact}; ABS({exact});
		ROUND({exact}); ROUND({exact}, {small}); TRUNCATE({exact}, {small}); ROUND(price, i); CAST({number} AS DECIMAL(20,3)); LEAST(price, {decimal}, i); GREATEST(wide, {small});
		NULLIF(price, {exact}); UNIX_TIMESTAMP(day); at + 0`,
	"number": `f; price; '1.5' + 0; 2.5e0 | {exact}; {exact}; {number} + f; {number} * 2e0; {number} / f; f % 2; ROUND(f); ROUND(f, 1); FLOOR(f); TRUNCATE(f, 1); SQRT({number}); POW(i, 2); size + 0`,
	"text": `ci; ci; {word} | CONCAT({text}, {text}); CONCAT({text}, {exact}); CONCAT({moment}); CONCAT_WS({word}, {text}, i, {text}); UPPER({text}); LOWER({text}); TRIM({text}); LTRIM({text}); RTRIM({text});
		TRIM(LEADING 'a' FROM {text}); TRIM(BOTH {word} FROM {text}); SUBSTRING({text}, {small}); SUBSTR({text}, {small}, i); SUBSTRING_INDEX({text}, {word}, {small}); LEFT({text}, {small}); RIGHT({text}, i);
		REPLACE({text}, 'a', {text}); LPAD({text}, {small}, {word}); RPAD({text}, 9, {text}); REPEAT({text}, {small}); REVERSE({text}); HEX({text}); HEX(i); SHA2({text}, 256);
		TO_BASE64({text}); HEX(UNHEX(HEX({text}))); HEX(FROM_BASE64(TO_BASE64(raw))); HEX(LEFT(raw, 3)); DATE_FORMAT({moment}, {format}); DAYNAME({moment}); CAST({exact} AS CHAR);
		IF({condition}, {text}, {text}); IFNULL({text}, {text}); COALESCE(ci, size, 'x'); NULLIF({text}, {text}); CASE i WHEN 1 THEN {text} WHEN {small} THEN 'b' END; CONCAT(span)`,
	"moment": `day; at; stamp; DATE {date} | DATE({moment}); DATE_ADD({moment}, INTERVAL i {unit}); {moment} - INTERVAL {small} {unit}; at + INTERVAL price SECOND; LAST_DAY({moment}); FROM_DAYS(730000 + i);
		FROM_UNIXTIME(1000000 * id); CAST({moment} AS DATETIME); CAST({moment} AS DATE); STR_TO_DATE(DATE_FORMAT({moment}, '%e %b %Y %r'), '%e %b %Y %r'); COALESCE(at, day); GREATEST(day, at); IF({condition}, day, {moment})`,
	"condition": `id {is} {small}; id IN (1, 2, {small}, 40); id BETWEEN {small} AND 9; day {is} {date}; day BETWEEN {date} AND {date}; YEAR(day) {is} 2024; id {is} {decimal}; id = {small} AND day {is} {date}; stamp {is} {date} |
		{condition} AND {condition}; {condition} AND {condition}; {condition} OR {condition}; {condition} XOR {condition}; NOT {condition}; {condition} IS TRUE; {condition} IS NOT FALSE;
		{integer} {is} {integer}; {exact} {is} {number}; {text} {is} {text}; bin {is} {word}; raw {is} {word}; {moment} {is} {moment}; {moment} {is} {date}; span {is} '10:00:00'; size {is} 'M'; size {is} 2; u {is} {integer};
		{exact} <=> {exact}; {text} IS NULL; i IN ({small}, NULL, price); u IN (1, 18446744073709551615); {text} NOT IN ({word}, {word}); {exact} BETWEEN {exact} AND {exact}; {text} LIKE {pattern}; bin NOT LIKE {pattern}; ci REGEXP '^[ab]'`,
	"aggregate": `COUNT(*); COUNT(ci); COUNT(DISTINCT ci); COUNT(DISTINCT size, i); MIN(size); MAX(u); MIN(span); SUM(f) | SUM({exact}); AVG({exact}); MIN({exact}); MAX({moment}); COUNT({text}); COUNT(DISTINCT {integer}); MAX(HEX({text}))`,
	"result":    `{text} | {integer}; {exact}; {number}; {text}; {text}; {moment}; {condition}; IF({condition}, {exact}, NULL); COALESCE(price, i, {decimal}); TIME(at)`,
	"small":     `0; 1; 2; 3; 7; -1; -2`,
	"decimal":   `0.5; 1.25; -3.999; 100.0; 0.0001`,
	"is":        `=; <>; <; <=; >; >=`,
	"unit":      `SECOND; MINUTE; HOUR; DAY; WEEK; MONTH; QUARTER; YEAR`,
	"date":      `'2000-01-01'; '2024-01-01'; '2023-01-31'; '2024-02-29'; '1999-12-31'`,
	"format":    `'%Y-%m-%d %T.%f'; '%W %D %M %y'; '%j %w %c %e %k %l %p %%'; '%a %b %h:%i:%S'`,
	"pattern":   `'a%'; '%e%'; '_'; '%\%%'; '%a_b%'; '% '`,
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

// expand fills the placeholders of a template with expressions of at most the given depth.
func (d dice) expand(template string, depth int) string {
	return placeholder.ReplaceAllStringFunc(template, func(kind string) string {
		if kind == "{word}" {
			return d.word()
		}
		forms, compounds, nests := strings.Cut(grammar[strings.Trim(kind, "{}")], "|")
		if nests && depth > 0 && !d.oneIn(4) {
			forms = compounds
		}
		form := d.expand(strings.TrimSpace(pick(d, strings.Split(forms, ";"))), depth-1)
		if nests {
			return "(" + form + ")"
		}
		return form
	})
}

var queries = []string{
	"SELECT id, {result} FROM q ORDER BY id",
	"SELECT id, {result} FROM q ORDER BY id",
	"SELECT id, {result} FROM q ORDER BY id",
	"SELECT id FROM q WHERE {condition} ORDER BY id",
	"SELECT id FROM q WHERE {condition} ORDER BY id DESC LIMIT 2, 9",
	"SELECT {aggregate}, {aggregate} FROM q WHERE {condition}",
	"SELECT {condition} AS k, size, {aggregate} FROM q GROUP BY k, 2 HAVING COUNT(*) > 1 ORDER BY 1, size",
	"SELECT DISTINCT {moment} FROM q ORDER BY 1 DESC",
	"SELECT id FROM q ORDER BY {text} DESC, {integer} + 0, id LIMIT 20",
}

func (p *pair) testQueries(t *testing.T) {
	p.both(t, "SET time_zone = '+08:00'")
	p.both(t, sampleTable)
	var asked, answered int
	eachSeed(t, func(t *testing.T, d dice) {
		rows := make([]string, 40)
		for i := range rows {
			rows[i] = d.sampleRow(i)
		}
		p.both(t, "TRUNCATE TABLE q")
		p.both(t, "INSERT INTO q VALUES "+strings.Join(rows, ", "))
		for range 10 {
			if asked++; p.ask(t, d.expand(pick(d, queries), 3)) {
				answered++
			}
		}
	})
	if t.Logf("%d of %d queries were answered", answered, asked); asked >= 100 && 5*answered < 4*asked {
		t.Error("fewer than four in five queries were answered")
	}
}

// ask reports whether both servers answered. Where MySQL makes up a value and warns, directload refuses.
func (p *pair) ask(t *testing.T, query string) bool {
	ours, ourErr := p.ours(t.Context(), query)
	theirs, theirErr := p.theirs(t.Context(), query)
	warnings, err := p.theirs(t.Context(), "SHOW WARNINGS")
	must(t, err)
	switch {
	case ourErr != nil && len(warnings) > 0:
	case ourErr != nil || theirErr != nil:
		t.Errorf("%s\ndirectload: %v\nMySQL: %v", query, ourErr, theirErr)
	case differ(ours, theirs) != "":
		t.Errorf("%s\n%s\n%v", query, differ(ours, theirs), warnings[:min(len(warnings), 1)])
	}
	return ourErr == nil && theirErr == nil
}
