package differential

import (
	"fmt"
	"math/big"
	"strings"
)

// A column is a type and the fields that go with it. They avoid all that
// directload treats differently on purpose, such as an empty field for a number.
type column struct {
	name, typ string
	// good makes a field that the type takes, and bad lists some that it refuses.
	good func() string
	bad  []string
	// show is how to select the column, with %s for its name.
	show                         string
	keyable, text, bytes, number bool
	notNull                      bool
}

func (d dice) digits(least, most int) string {
	digits := make([]byte, d.between(least, most))
	for i := range digits {
		digits[i] = byte('0' + d.IntN(10))
	}
	return string(digits)
}

func (d dice) text(alphabet []string, most int) string {
	var text strings.Builder
	for range d.IntN(most + 1) {
		text.WriteString(pick(d, alphabet))
	}
	return text.String()
}

func (d dice) date(firstYear, lastYear int) string {
	if d.oneIn(10) {
		return d.of("2000-02-29", "2024-02-29", "1999-12-31", "2023-01-31")
	}
	return fmt.Sprintf(d.of("%d-%02d-%02d", "%d-%02d-%02d", "%d/%d/%d"), d.between(firstYear, lastYear), d.between(1, 12), d.between(1, 28))
}

func (d dice) clock(mostHours int) string {
	return fmt.Sprintf("%02d:%02d:%02d", d.between(0, mostHours), d.IntN(60), d.IntN(60)) + d.of("", "."+d.digits(1, 7), ".9999995")
}

// delimiters are the characters that formats give a meaning.
var delimiters = strings.Split("a|b|A|B|N|n|0| | |,|;|\t|\n|\\|\"|'|^|#|\x00|NULL", "|")

// column makes a column of any type. Its text may hold the given further letters.
func (d dice) column(letters []string) column {
	collation := " COLLATE utf8mb4_" + d.of("general_ci", "bin", "0900_bin", "unicode_ci", "0900_ai_ci", "0900_as_cs")
	alphabet := append(append([]string{"|"}, delimiters...), letters...)
	length, scale := d.between(1, 12), d.IntN(7)
	switch d.IntN(14) {
	case 0, 1:
		return d.integer()
	case 2:
		whole, scale := d.between(1, pick(d, []int{6, 18, 35})), d.IntN(pick(d, []int{3, 8, 30}))
		return column{typ: fmt.Sprintf("DECIMAL(%d,%d)", whole+scale, scale), keyable: true, number: true, bad: []string{"x", "1" + strings.Repeat("0", whole)}, good: func() string {
			return d.of("", "-", "+") + "0" + d.digits(0, whole-1) + d.of("", "."+d.digits(1, scale+2), "e-2")
		}}
	case 3:
		return column{typ: d.of("FLOAT", "DOUBLE"), show: "%s * 1e0", number: true, bad: []string{"1e999", "x"}, good: func() string {
			return d.of("", "-") + "1" + d.digits(0, 5) + d.of("", "."+d.digits(1, 12), "e"+d.of("", "-")+d.digits(1, 1))
		}}
	case 4, 5:
		typ := fmt.Sprintf("%s(%d)", d.of("CHAR", "VARCHAR"), 4*length)
		return column{typ: typ + collation, keyable: !strings.Contains(collation, "unicode") && !strings.Contains(collation, "0900_a"), text: true, bad: []string{strings.Repeat("x", 4*length+1)}, good: func() string {
			return d.text(alphabet, length)
		}}
	case 6:
		return column{typ: d.of("TINYTEXT", "TEXT", "MEDIUMTEXT", "LONGTEXT") + collation, text: true, good: func() string { return d.text(alphabet, 40) }}
	case 7:
		typ := d.of(fmt.Sprintf("BINARY(%d)", 4*length), fmt.Sprintf("VARBINARY(%d)", 4*length), "TINYBLOB", "BLOB", "LONGBLOB")
		return column{typ: typ, show: "HEX(%s)", keyable: !strings.Contains(typ, "BLOB"), bytes: true, good: func() string { return d.text(delimiters, length) }}
	case 8:
		return column{typ: "DATE", keyable: true, bad: []string{"2023-02-29", "2024-13-01", "soon"}, good: func() string { return d.date(1000, 9999) }}
	case 9:
		return column{typ: fmt.Sprintf("%s(%d)", d.of("DATETIME", "TIMESTAMP"), scale), keyable: true, bad: []string{"2024-01-01 24:00:00"}, good: func() string {
			return d.date(1971, 2036) + d.of("", " "+d.clock(23), "T"+d.clock(23))
		}}
	case 10:
		return pick(d, []column{
			{typ: fmt.Sprintf("TIME(%d)", scale), keyable: true, bad: []string{"839:00:00", "1:60:00"}, good: func() string { return d.of("", "-") + "1" + d.clock(99) }},
			{typ: "YEAR", show: "%s + 0", keyable: true, bad: []string{"1900", "2156"}, good: func() string { return fmt.Sprint(pick(d, []int{d.between(1, 99), d.between(1901, 2155)})) }},
		})
	case 11:
		return column{typ: "BIT(15)", show: "%s + 0", keyable: true, bad: []string{"abc"}, good: func() string { return d.of("1", "8", "ab", "\x00", "\t") }}
	case 12:
		return pick(d, []column{
			{typ: "ENUM('red','Green','a b')", keyable: true, bad: []string{"blue", "4"}, good: func() string { return d.of("red", "RED", "green ", "a b", "2") }},
			{typ: "SET('x','y','z')", keyable: true, bad: []string{"x,w"}, good: func() string { return d.of("", "x", "z,X", "y,y", "5") }},
		})
	}
	return column{typ: "JSON", bad: []string{"{", "'a'"}, good: func() string {
		return d.of(`null`, `[1,2.5 ,true]`, `{"bb":1,"a":{"c":[]},"bb":"x\ty"}`, `"a\"b\\"`, `-12`, `1e2`, ` {} `)
	}}
}

func (d dice) integer() column {
	size := d.IntN(5)
	typ, bits := []string{"TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT"}[size], []uint{8, 16, 24, 32, 64}[size]
	least, beyond := new(big.Int), new(big.Int).Lsh(big.NewInt(1), bits)
	if d.oneIn(2) {
		typ += " UNSIGNED"
	} else {
		least.Neg(beyond.Rsh(beyond, 1))
	}
	most := new(big.Int).Sub(beyond, big.NewInt(1))
	return column{typ: typ, keyable: true, number: true, bad: []string{beyond.String(), "12x", "abc"}, good: func() string {
		return d.of(least.String(), most.String(), d.digits(1, 2), d.digits(1, 2), "+"+d.digits(1, 2), " 7", d.digits(1, 2)+"."+d.digits(1, 2))
	}}
}
