package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // The program then reads as the assembly does.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // The program then reads as the assembly does.
	"github.com/mmcloughlin/avo/reg"
)

// encodeSymbols goes on until a lane ends.
func encodeSymbols() {
	function("encodeSymbols", "func(out, text *byte, size int, index *uint64, read, written *[4]int)")
	const lanes, longSlotBits = 4, 10
	var from, to [lanes]reg.Register
	size, ends := number("size"), AllocLocal(8*lanes)
	from[0], to[0] = number("text"), number("out")
	for lane := range lanes {
		next := GP64()
		LEAQ(at(from[lane], size, 1), next)
		if MOVQ(next, ends.Offset(8*lane)); lane+1 < lanes {
			from[lane+1], to[lane+1] = next, GP64()
			LEAQ(at(to[lane], size, 2), to[lane+1])
		}
	}
	index := number("index")
	Label("step")
	for lane := range lanes {
		text, slot, match, bits := GP64(), GP64(), GP64(), GP64()
		MOVQ(Mem{Base: from[lane]}, text)
		IMUL3L(U32(0x9e3779<<8), text.As32(), slot.As32())
		SHRL(Imm(32-longSlotBits), slot.As32())
		ADDL(slot.As32(), slot.As32())
		MOVWLZX(text.As16(), match.As32())
		MOVWLZX(at(index, match, 2).Offset(16<<longSlotBits), match.As32())
		MOVB(text.As8(), Mem{Base: to[lane], Disp: 1})
		MOVL(at(index, slot, 8).Offset(8), bits.As32())
		BZHIQ(bits, text, text)
		CMPQ(text, at(index, slot, 8))
		CMOVLEQ(at(index, slot, 8).Offset(12), match.As32())
		MOVB(match.As8(), Mem{Base: to[lane]})
		Comment("Only an escape keeps the byte after it.")
		CMPB(match.As8(), Imm(255))
		SBBQ(I8(-2), to[lane])
		SHRL(Imm(8), match.As32())
		ADDQ(match, from[lane])
	}
	for lane := range lanes {
		CMPQ(from[lane], ends.Offset(8*lane))
		JAE(LabelRef("done"))
	}
	JMP(LabelRef("step"))
	Label("done")
	for i, cursors := range [][lanes]reg.Register{from, to} {
		start, result, size := number([]string{"text", "out"}[i]), number([]string{"read", "written"}[i]), number("size")
		for lane, cursor := range cursors {
			SUBQ(start, cursor)
			MOVQ(cursor, Mem{Base: result, Disp: 8 * lane})
			LEAQ(at(start, size, uint8(1+i)), start)
		}
	}
	RET()
}
