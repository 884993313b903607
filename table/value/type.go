// Package value defines column types: how each is held in Arrow, read from
// text, printed, and ordered in a key.
//
// Most programs need only the types ([Int64], [String], [Decimal], ...) and
// [Of], which makes a key part, a partition bound or a default. The batch
// methods of [Type] are for authors of decoders and stages.
package value

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/directload/directload/loaderr"
)

// A Kind is a family of types. Its value is the family's name in SQL.
type Kind string

// A Type says what a column can hold.
type Type struct {
	Kind Kind `json:"kind"`
	// Length is the most characters of a CHAR or VARCHAR; bytes of any other
	// text or binary; digits of a DECIMAL; or bits of a BIT.
	Length int `json:"length,omitempty"`
	// Scale is the number of digits after the point, of a number or of a second.
	Scale     int       `json:"scale,omitempty"`
	Unsigned  bool      `json:"unsigned,omitempty"`
	Collation Collation `json:"collation,omitempty"`
	// Members lists the values of an ENUM or SET.
	Members []string `json:"members,omitempty"`
}

// A Class groups the kinds that expressions and formats treat alike.
type Class int

// The classes.
const (
	ClassInteger Class = iota + 1 // BIT and YEAR too
	ClassDecimal
	ClassFloat
	ClassText // ENUM, SET and JSON too
	ClassBytes
	ClassDate
	ClassDatetime // TIMESTAMP too
	ClassTime
)

// A kind is all that the package knows about one Kind. A new type is one call
// of define, in the file that implements its codec.
type kind struct {
	class Class
	// aliases are further SQL names.
	aliases []string
	// declare fills in a Type from the numbers in parentheses after its name.
	declare func(t *Type, args []int)
	// args is the reverse of declare.
	args func(t Type) []int
	// check reports a Length or Scale that the kind does not allow.
	check func(t Type) error
	codec func(t Type) codec
}

// A codec converts the values of one Type. A value is its bytes in Arrow.
type codec interface {
	arrowType() arrow.DataType
	// parse appends the value that text spells, or says why it cannot.
	parse(dst, text []byte, o *Options) ([]byte, *fault)
	format(dst, raw []byte, o *Options) []byte
	// key appends bytes that order as the values do. No key is a prefix of another.
	key(dst, raw []byte) []byte
	// holds reports whether raw is a value that parse can give.
	holds(raw []byte) bool
}

var kinds = map[Kind]kind{}

func define(name Kind, k kind) Kind {
	kinds[name] = k
	return name
}

// Named returns the type that SQL spells as name(args...), such as
// Named("decimal", 15, 2). The caller adds Unsigned, Collation and Members, and
// then calls Check.
func Named(name string, args ...int) (Type, error) {
	name = strings.ToUpper(name)
	for kindName, k := range kinds {
		if string(kindName) == name || slices.Contains(k.aliases, name) {
			t := Type{Kind: kindName}
			if k.declare != nil {
				k.declare(&t, args)
			}
			return t, nil
		}
	}
	return Type{}, loaderr.New(loaderr.NotSupported, "Type %s is not supported", loaderr.Quote(name))
}

// Check reports whether a column can have this type. The other methods need a type that passes.
func (t Type) Check() error {
	k, ok := kinds[t.Kind]
	if !ok {
		return loaderr.New(loaderr.NotSupported, "Type %s is not supported; use one such as value.Int64 or value.String", loaderr.Quote(string(t.Kind)))
	}
	if err := t.Collation.check(); err != nil {
		return err
	}
	if k.check != nil {
		return k.check(t)
	}
	return nil
}

// Class returns the group that the type belongs to.
func (t Type) Class() Class { return kinds[t.Kind].class }

// Arrow returns the type of the arrays that hold the column.
func (t Type) Arrow() arrow.DataType { return t.codec().arrowType() }

// Equal reports whether two types are the same in every respect.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Length == u.Length && t.Scale == u.Scale && t.Unsigned == u.Unsigned &&
		t.Collation == u.Collation && slices.Equal(t.Members, u.Members)
}

// String spells the type as SQL does, without its collation.
func (t Type) String() string {
	var args []string
	if k := kinds[t.Kind]; k.args != nil {
		for _, n := range k.args(t) {
			args = append(args, fmt.Sprint(n))
		}
	}
	for _, member := range t.Members {
		args = append(args, "'"+strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(member)+"'")
	}
	// A word before the name tells apart kinds that the two modes spell alike.
	name := strings.ToLower(string(t.Kind[strings.LastIndexByte(string(t.Kind), ' ')+1:]))
	if len(args) > 0 {
		name += "(" + strings.Join(args, ",") + ")"
	}
	if t.Unsigned {
		name += " unsigned"
	}
	return name
}

func (t Type) codec() codec { return kinds[t.Kind].codec(t) }

func argOr(args []int, i, otherwise int) int {
	if i < len(args) {
		return args[i]
	}
	return otherwise
}

func lengthArg(t Type) []int { return []int{t.Length} }

func within(t Type, what string, n, least, most int) error {
	if n < least || n > most {
		return loaderr.New(loaderr.BadLength, "The %s of %s must be from %d to %d, not %d", what, t.Kind, least, most, n)
	}
	return nil
}
