package rowgroup

import (
	"github.com/directload/directload/internal/lz"
	"github.com/directload/directload/internal/symbols"
)

// Symbols are tried on a column's text in a group of these sizes, for so many columns.
const (
	smallestSymbolText = 8 << 10
	largestSymbolText  = 2 * MaxBytes
	mostSymbolTables   = 32
)

// Learning symbols costs about as much as LZ does on a megabyte, so it is done
// again only after more and more text, or sooner if they have stopped fitting.
const (
	firstLearning  = 32 << 10
	secondLearning = 4 << 20
	rarestLearning = 64 << 20
)

// A textCoder compresses the text of one column, group after group.
type textCoder struct {
	table *symbols.Table
	// share is the size that the table gave when it was new, for each byte of text; or 0 if LZ did much better.
	share float64
	// since counts the bytes since the table was learned, and interval is how many call for another.
	since, interval int
}

// appendText appends the text of a column, and returns its encoding.
func (e *encoder) appendText(dst []byte, id uint32, text []byte) (_ []byte, encoding byte) {
	c := e.coders[id]
	suitable := len(text) >= smallestSymbolText && len(text) <= largestSymbolText
	if c == nil && suitable && len(e.coders) < mostSymbolTables {
		c = &textCoder{interval: firstLearning}
		e.coders[id] = c
	}
	if c != nil && suitable {
		if c.since += len(text); c.since >= c.interval {
			c.learn(dst[len(dst):], text)
		}
		if c.share > 0 {
			coded := c.table.Append(dst, text)
			share := float64(len(coded)-len(dst)) / float64(len(text))
			if share > 1.25*c.share {
				c.interval = secondLearning
			}
			if share < min(2*c.share, 1) {
				return coded, symbolCoded
			}
		}
	}
	return lz.Append(dst, text, lz.Fast), compressed
}

func (c *textCoder) learn(room, text []byte) {
	if c.table == nil {
		c.table = new(symbols.Table)
	}
	c.table.Learn(text)
	size := len(c.table.Append(room, text))
	if c.share = 0; size < len(text) && size < len(lz.Append(room, text, lz.Fast))*5/4 {
		c.share = float64(size) / float64(len(text))
	}
	c.since, c.interval = 0, min(max(4*c.interval, secondLearning), rarestLearning)
}
