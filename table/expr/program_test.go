package expr

import (
	"errors"
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/directload/directload/internal/oracletime"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

func TestNumbers(t *testing.T) {
	newSample().check(t, `
(+ n 1) => -6|NULL|E1690
(- u 1) => E1690|18446744073709551614|4
(+ u n) => E1690|NULL|9223372036854775812
(* price price) => 399.6001|0.0025|NULL
(* wide 2) => -246913578024691357802469135781.0000000000|2.0000000000|0.0000000000
(/ price 3) => 6.663333|-0.016667|NULL
(* (/ 1 3) 3) => 0.9999
(/ 1 u) => NULL|0.0000|0.2000
(DIV n 2) => -3|NULL|4611686018427387903
(% n 4) => -3|NULL|3
(NEG 9223372036854775808) => -9223372036854775808
(ABS price) => 19.99|0.05|NULL
(ROUND price 1) => 20.0|-0.1|NULL
(ROUND n -1) => -10|NULL|E1690
(ROUND 2.5e0) => 2
(TRUNCATE wide -28) => -120000000000000000000000000000|0|0
(FLOOR price) => 19|-1|NULL
(CEIL price) => 20|0|NULL
(SQRT n) => NULL|NULL|3037000499.97605
(POW 10 400) => E1690
(* @v 2) => 24|E1292|E1292
(+ size 0) => 2|1|NULL
(+ bits 0) => 56|0|NULL
(+ day 0) => 20240131|19691231|NULL
(& n 255) => 249|NULL|255
(~ u) => 18446744073709551615|0|18446744073709551610
(:unsigned n) => 18446744073709551609|NULL|9223372036854775807
(:unsigned '-1') => E1264
(:decimal (* price 100)) => E1264|-5.00|NULL
(:year 0) => 0000
(GREATEST n price 1) => 19.99|NULL|NULL`)
}

func TestComparisonAndLogic(t *testing.T) {
	newSample().check(t, `
(= ci 'EA') => 1|0|NULL
(= bin 'b') => 0|0|0
(= ci (:bin 'B')) => 0|0|NULL
(= ci bin) => 0|0|NULL
(> u -1) => 1|1|1
(= n '9223372036854775806') => 0|NULL|0
(< day '2024-01-31 00:00:01') => 1|1|NULL
(= stamp '2024-01-01 04:00:00') => 1|0|NULL
(= size 'M') => 1|0|NULL
(<=> n NULL) => 0|1|0
(IN n -7 NULL) => 1|NULL|NULL
(IN ci 'x' 'B') => 0|1|NULL
(IN u 18446744073709551615 n) => 0|1|0
(BETWEEN price 0 20) => 1|0|NULL
(AND n u) => 0|NULL|1
(OR n u) => 1|1|1
(NOT price) => 0|0|NULL
(IS.FALSE u) => 1|0|0
(LIKE ci 'e_%') => 1|0|NULL
(LIKE 'a%c' 'a!%_' '!') => 1
(LIKE 'abcabd' '%ab_%d') => 1
(REGEXP ci '^B$') => 0|1|NULL
(CASE (< n 0) price (IS.NULL n) wide) => 19.9900000000|1.0000000000|NULL
(COALESCE ci day u) => Éa |b|5`)
}

func TestUntakenBranchesDoNotFail(t *testing.T) {
	newSample().check(t, `
(IF (= @v '') 0 (:signed @v)) => 12|0|E1366
(COALESCE n (:signed @v)) => -7|E1366|9223372036854775807
(AND (< n 0) (> @v 1)) => 1|E1292|0
(IF 1 2 (:signed 'x')) => 2
(IFNULL (:signed @v) 0) => 12|E1366|E1366
(* (IFNULL (NULLIF @v '') 1) 2) => 24|2|E1292`)
}

func TestText(t *testing.T) {
	newSample().check(t, `
(CONCAT ci '-' price) => Éa -19.99|b--0.05|NULL
(CONCAT_WS ',' ci n) => Éa ,-7|b|9223372036854775807
(LOWER (TRIM ci)) => éa|b|NULL
(LTRIM 'ababc' 'ab') => c
(SUBSTRING 'héllo' -4 2) => él
(SUBSTRING_INDEX 'a.b.c' '.' -2) => b.c
(RIGHT ci 2) => a |b|NULL
(REPLACE 'banana' 'an' '') => ba
(LPAD 'é' 4 'xy') => xyxé
(RPAD 'héllo' 2 'x') => hé
(REPEAT 'ab' 99999999999) => E1406
(REVERSE 'hé支') => 支éh
(LOCATE 'A' ci) => 2|0|NULL
(LENGTH ci) => 4|1|NULL
(CHAR_LENGTH ci) => 3|1|NULL
(HEX n) => FFFFFFFFFFFFFFF9|NULL|7FFFFFFFFFFFFFFF
(HEX (UNHEX @v)) => 12||E1366
(:char (UNHEX 'ff')) => E1300
(MD5 '') => d41d8cd98f00b204e9800998ecf8427e
(CRC32 'MySQL') => 3259397556
(FROM_BASE64 (TO_BASE64 'abcd')) => abcd`)
}

func TestTimes(t *testing.T) {
	newSample().check(t, `
(YEAR stamp) => 2024|1970|NULL
(TO_DAYS day) => 739281|719527|NULL
(FROM_DAYS 739281) => 2024-01-31
(UNIX_TIMESTAMP stamp) => 1704052800|1|NULL
(FROM_UNIXTIME 1.5) => 1970-01-01 08:00:01.5
(DATE_ADD day 1 'MONTH') => 2024-02-29|1970-01-31|NULL
(DATE_SUB day 1 'SECOND') => 2024-01-30 23:59:59|1969-12-30 23:59:59|NULL
(DATE_ADD day n 'YEAR') => 2017-01-31|NULL|NULL
(DATE_ADD day u 'DAY') => 2024-01-31|E1690|NULL
(DATEDIFF day '1970-01-01 10:00') => 19753|-1|NULL
(TIMESTAMPDIFF 'MONTH' day '2024-02-29') => 0|649|NULL
(HOUR '2024-01-01 10:20:30') => 10
(EXTRACT 'MINUTE' '100:20:30') => 20
(DATE_FORMAT day '%a %D %b %y %r %%T') => Wed 31st Jan 24 12:00:00 AM %T|Wed 31st Dec 69 12:00:00 AM %T|NULL
(STR_TO_DATE '29/2/24' '%d/%m/%Y') => 2024-02-29
(STR_TO_DATE '29/2/23' '%d/%m/%Y') => E1292
(STR_TO_DATE '1/2/2023 x' '%d/%m/%Y') => E1292
(STR_TO_DATE 'May 1, 2023 1:02 pm' '%M %e, %Y %l:%i %p') => 2023-05-01 13:02:00
(STR_TO_DATE '10.5' '%s.%f') => 00:00:10.500000
(NOW 1) => 2024-02-01 06:00:00.5
(CURDATE) => 2024-02-01`)
}

func TestOracleMode(t *testing.T) {
	s := newSample()
	s.scope.Oracle = true
	s.scope.Options.OracleDate, _ = oracletime.Compile(oracletime.DefaultDate)
	s.add("N", value.Type{Kind: value.KindNumber}, "1.5", "-2", "NULL")
	s.check(t, `
(IS.NULL @v) => 0|1|0
(|| N '' 'x') => 1.5x|-2x|x
(/ N 4) => 0.375|-0.5|NULL
(/ 1 0) => E1365
(+ 9223372036854775807 1) => 9223372036854775808
(= 'a' 'A') => 0
(NVL (SUBSTR 'ab' 3) 'none') => none
(DECODE N 1.5 'a' NULL 'b' 'c') => a|c|b
(TO_CHAR (+ (TO_DATE '2024-02-28' 'YYYY-MM-DD') 1.5) 'DD Mon HH24') => 29 Feb 12
(- (TO_DATE '02-JAN-24') (TRUNC (SYSDATE) 'YYYY')) => 1
(TO_NUMBER @v) => 12|NULL|E1366
(LTRIM 'bac' 'ab') => c
PRICE => refused: Unknown column 'PRICE'`)
}

func TestRefusals(t *testing.T) {
	s := newSample()
	s.scope.Now = time.Time{}
	s.check(t, `
(SOUNDEX ci) => refused: Function 'SOUNDEX' is not supported
(UPPER) => refused: number of arguments to UPPER
(SUM n) => refused: Invalid use of SUM
(NOW) => refused: current time
(REGEXP ci '(') => refused: regular expression
(DATE_FORMAT day ci) => refused: not a constant
(DATE_ADD day 1 'DAY_HOUR') => refused: DAY_HOUR
(STR_TO_DATE @v '%Y-%m') => refused: lacks a year, a month or a day`)
	deep := Column("n")
	for range maxDepth {
		deep = Call("ABS", deep)
	}
	if _, err := Compile(deep, s.scope); !errors.Is(err, loaderr.NotSupported) {
		t.Errorf("a tree that is too deep gave %v", err)
	}
}

func TestCompileFor(t *testing.T) {
	s := newSample()
	for _, c := range []struct {
		to         value.Type
		text, want string
	}{
		{value.Decimal(9, 8), "(/ price 3)", "6.66333300|-0.01666700|NULL"},
		{value.Decimal(9, 2), "(* price 0.5e0)", "10.00|-0.03|NULL"},
		{value.Int8, "(* price 10)", "E1264|-1|NULL"},
		{value.Varchar(2), "ci", "E1406|b|NULL"},
		{value.Date, "stamp", "2024-01-01|1970-01-01|NULL"},
		{value.Type{Kind: value.KindBit, Length: 4}, "u", "\x00|E1406|\x05"},
		{value.Int32, "NULL", "NULL|NULL|NULL"},
		{value.Type{Kind: value.KindEnum, Members: []string{"s", "m"}}, "(* price 1e300)", "E1265|E1265|NULL"},
	} {
		p, err := CompileFor(c.to, read(c.text), s.scope)
		if err != nil {
			t.Fatal(err)
		}
		if got := s.results(t, p, 3); got != c.want {
			t.Errorf("%s for %s: got %q, want %q", c.text, c.to, got, c.want)
		}
	}
}

func TestDecimalArithmeticIsExact(t *testing.T) {
	ops := map[string]func(z, a, b *big.Rat) *big.Rat{"+": (*big.Rat).Add, "-": (*big.Rat).Sub, "*": (*big.Rat).Mul, "/": (*big.Rat).Quo}
	rapid.Check(t, func(rt *rapid.T) {
		number := rapid.StringMatching(`-?[1-9][0-9]{0,19}\.[0-9]{3}`)
		a, b, op := number.Draw(rt, "a"), number.Draw(rt, "b"), rapid.SampledFrom([]string{"+", "-", "*", "/"}).Draw(rt, "op")
		var s sample
		s.add("a", value.Decimal(23, 3), a)
		s.add("b", value.Decimal(25, 5), b)
		p, _ := Compile(Call(op, Column("a"), Column("b")), s.scope)
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		want, _ := x.SetString(ops[op](x, x, y).FloatString(p.Type().Scale))
		if got, _ := y.SetString(s.results(rt, p, 1)); got == nil || got.Cmp(want) != 0 {
			rt.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestString(t *testing.T) {
	for text, want := range map[string]string{
		"(* (+ a`b 1) (NEG -2e0))":                "(`a``b` + 1) * (-(-2e0))",
		`(NOT (LIKE a 'x\' '!'))`:                 "NOT (`a` LIKE 'x\\\\' ESCAPE '!')",
		"(CASE (IN a 1 2) (:signed @v) NULL)":     "CASE WHEN `a` IN (1, 2) THEN CAST(@v AS SIGNED) ELSE NULL END",
		"(EXTRACT 'YEAR' (DATE_ADD d 1.5 'DAY'))": "EXTRACT(YEAR FROM DATE_ADD(`d`, INTERVAL 1.5 DAY))",
	} {
		if got := read(text).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
