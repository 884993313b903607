package expr

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"hash"
	"hash/crc32"
	"slices"
	"strconv"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table/value"
)

func init() {
	define("HEX,RAWTOHEX", 1, 1, (*compiler).hex)
	define("UNHEX,HEXTORAW", 1, 1, func(c *compiler, args []term) term { return c.decode(args[0], "hexadecimal digits", appendUnhexed) })
	define("FROM_BASE64", 1, 1, func(c *compiler, args []term) term {
		return c.decode(args[0], "Base64", base64.StdEncoding.AppendDecode)
	})
	define("TO_BASE64", 1, 1, func(c *compiler, args []term) term {
		return c.encode(args[0], func(dst, text []byte) []byte {
			const perLine = 76 / 4 * 3
			for ; len(text) > perLine; text = text[perLine:] {
				dst = append(base64.StdEncoding.AppendEncode(dst, text[:perLine]), '\n')
			}
			return base64.StdEncoding.AppendEncode(dst, text)
		})
	})
	define("MD5", 1, 1, func(c *compiler, args []term) term { return c.digest(args[0], md5.New) })
	define("SHA1,SHA", 1, 1, func(c *compiler, args []term) term { return c.digest(args[0], sha1.New) })
	define("SHA2", 2, 2, func(c *compiler, args []term) term {
		size := c.constantText(args[1], "A length of SHA2")
		newHash := map[string]func() hash.Hash{"0": sha256.New, "224": sha256.New224, "256": sha256.New, "384": sha512.New384, "512": sha512.New}[size]
		if newHash == nil {
			return c.refuse(loaderr.New(loaderr.BadArgument, "The length of SHA2 must be 224, 256, 384 or 512, not %s", loaderr.Quote(size)))
		}
		return c.digest(args[0], newHash)
	})
	define("CONV", 3, 3, func(c *compiler, args []term) term { return c.rebase(args[0], c.base(args[1]), c.base(args[2])) })
	define("BIN", 1, 1, func(c *compiler, args []term) term { return c.spellWord(args[0], 2) })
	define("JSON_VALID", 1, 1, func(c *compiler, args []term) term {
		return c.ints(value.Int64, each(args, c.asText), func(in []vector, i int) (int64, *loaderr.Error) {
			if json.Valid(in[0].text(i)) {
				return 1, nil
			}
			return 0, nil
		})
	})
	define("CRC32", 1, 1, func(c *compiler, args []term) term {
		return c.ints(value.Uint32, each(args, c.asText), func(in []vector, i int) (int64, *loaderr.Error) {
			return int64(crc32.ChecksumIEEE(in[0].text(i))), nil
		})
	})
}

// encode spells bytes as text that has no collation of its own.
func (c *compiler) encode(t term, spell func(dst, text []byte) []byte) term {
	t = c.texts(c.textType(), []term{c.asText(t)}, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		return spell(dst, in[0].text(i)), nil
	})
	t.claim = literalClaim
	return t
}

func (c *compiler) decode(t term, expected string, read func(dst, text []byte) ([]byte, error)) term {
	return c.texts(value.Bytes, []term{c.asText(t)}, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		dst, err := read(dst, in[0].text(i))
		if err != nil {
			return nil, failure(loaderr.BadValue, "Incorrect value: expected "+expected, in[0].text(i))
		}
		return dst, nil
	})
}

func appendUnhexed(dst, digits []byte) ([]byte, error) {
	if len(digits)%2 == 1 {
		digits = slices.Concat([]byte("0"), digits)
	}
	return hex.AppendDecode(dst, digits)
}

func (c *compiler) base(t term) int {
	text := c.constantText(t, "A base")
	base, _ := strconv.Atoi(text)
	if base < 2 || base > 36 {
		c.refuse(loaderr.New(loaderr.BadArgument, "A base must be from 2 to 36, not %s", loaderr.Quote(text)))
	}
	return base
}

// rebase reads an unsigned number of 64 bits in one base, and spells it in another.
func (c *compiler) rebase(t term, from, to int) term {
	return c.spellWord(c.ints(value.Int64, []term{c.asText(t)}, func(in []vector, i int) (int64, *loaderr.Error) {
		n, err := strconv.ParseUint(string(in[0].text(i)), from, 64)
		if err != nil {
			return 0, failure(loaderr.BadValue, "Incorrect value: expected a number of up to 64 bits in base "+strconv.Itoa(from), in[0].text(i))
		}
		return int64(n), nil
	}), to)
}

func (c *compiler) spellWord(t term, base int) term {
	return c.texts(c.textType(), []term{c.asWord(t)}, func(dst []byte, in []vector, i int) ([]byte, *loaderr.Error) {
		var room [64]byte
		return append(dst, bytes.ToUpper(strconv.AppendUint(room[:0], uint64(in[0].ints[i]), base))...), nil
	})
}

// hex spells a number's value, and anything else byte by byte.
func (c *compiler) hex(args []term) term {
	if isExact(args[0].typ) || isFloat(args[0].typ) {
		return c.spellWord(args[0], 16)
	}
	return c.encode(args[0], func(dst, text []byte) []byte {
		const digits = "0123456789ABCDEF"
		for _, b := range text {
			dst = append(dst, digits[b>>4], digits[b&15])
		}
		return dst
	})
}

func (c *compiler) digest(t term, newHash func() hash.Hash) term {
	t = c.strict(c.textType(), []term{c.asText(t)}, func(f *frame, in []vector, out *vector) {
		h, room := newHash(), make([]byte, 0, sha512.Size)
		f.write(out, func(dst []byte, i int) ([]byte, *loaderr.Error) {
			h.Reset()
			h.Write(in[0].text(i))
			return hex.AppendEncode(dst, h.Sum(room)), nil
		})
	})
	t.claim = literalClaim
	return t
}
