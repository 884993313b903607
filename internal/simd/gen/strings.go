package main

import (
	. "github.com/mmcloughlin/avo/build"   //nolint:revive // The program then reads as the assembly does.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // The program then reads as the assembly does.
	"github.com/mmcloughlin/avo/reg"
)

const longString = 255

// sizesAt returns the sizes of sixteen strings.
func sizesAt(offsets Mem) reg.VecVirtual {
	return z(VPSUBD, offsets, z(VMOVDQU64, offsets.Offset(4)))
}

func addSizes() {
	function("addSizes", "func(totals []int32, offsets *int32)")
	totals, offsets := base("totals"), number("offsets")
	repeat("group", length("totals"), 16, func(i reg.Register) {
		sizes := sizesAt(at(offsets, i, 4))
		VPADDD(constant[uint32](4), sizes, k(VPCMPD, above, constant[uint32](longString-1), sizes), sizes)
		VMOVDQU64(z(VPADDD, at(totals, i, 4), sizes), at(totals, i, 4))
	})
	end()
}

func markFilled() {
	function("markFilled", "func(filled *byte, offsets []int32)")
	filled, offsets := number("filled"), base("offsets")
	repeat("group", length("offsets"), 16, func(i reg.Register) {
		sizes := sizesAt(at(offsets, i, 4))
		KMOVW(k(VPTESTMD, sizes, sizes), Mem{Base: filled})
		ADDQ(Imm(2), filled)
	})
	end()
}

func accumulate() {
	function("accumulate", "func(numbers []int32)")
	numbers, total, zero := base("numbers"), zeros(), zeros()
	repeat("group", length("numbers"), 8, func(i reg.Register) {
		VPMOVQD(runningTotals(z(VPMOVSXDQ, at(numbers, i, 4)), total, zero), at(numbers, i, 4))
	})
	end()
}

// countingRows is repeat for a function that returns how many rows it took. Its body may jump to "stop".
func countingRows(rows reg.Register, body func(i reg.Register)) {
	var row reg.Register
	repeat("row", rows, 1, func(i reg.Register) { row = i; body(i) })
	Label("stop")
	Store(row, ReturnIndex(0))
	end()
}

func putStrings() {
	function("putStrings", "func(page *byte, rows []uint32, cursors *uint32, sizeAt int, data *byte, offsets *int32) int")
	page, rows, cursors, sizePlace, data, offsets := number("page"), base("rows"), number("cursors"), number("sizeAt"), number("data"), number("offsets")
	ones := allOnes()
	ADDQ(page, sizePlace)
	countingRows(length("rows"), func(i reg.Register) {
		from, n, to := GP64(), GP64(), GP64()
		MOVL(at(offsets, i, 4), from.As32())
		MOVL(at(offsets, i, 4).Offset(4), n.As32())
		SUBQ(from, n)
		CMPQ(n, U32(longString))
		JAE(LabelRef("stop"))
		MOVL(at(rows, i, 4), to.As32())
		MOVB(n.As8(), at(sizePlace, to, 1))
		MOVL(at(cursors, i, 4), to.As32())
		ADDL(n.As32(), at(cursors, i, 4))
		ADDQ(data, from)
		ADDQ(page, to)
		moveBytes("move", to, from, n, ones)
	})
}

func takeStrings() {
	function("takeStrings", "func(out *byte, room int, offsets *int32, rows []*byte, cursors *uint32, sizeAt int) int")
	out, room, offsets, rows, cursors, sizePlace := number("out"), number("room"), number("offsets"), base("rows"), number("cursors"), number("sizeAt")
	filled := GP64()
	MOVL(Mem{Base: offsets}, filled.As32())
	countingRows(length("rows"), func(i reg.Register) {
		row, n, cursor := GP64(), GP64(), GP64()
		MOVQ(at(rows, i, 8), row)
		MOVBQZX(at(row, sizePlace, 1), n)
		MOVL(at(cursors, i, 4), cursor.As32())
		CMPQ(filled, room)
		JG(LabelRef("stop"))
		VMOVDQU64(z(VMOVDQU64, at(row, cursor, 1)), at(out, filled, 1))
		CMPQ(n, Imm(64))
		JBE(LabelRef("moved"))
		CMPQ(n, U32(longString))
		JE(LabelRef("stop"))
		for part := 64; part < longString; part += 64 {
			VMOVDQU64(z(VMOVDQU64, at(row, cursor, 1).Offset(part)), at(out, filled, 1).Offset(part))
			CMPQ(n, U32(part+64))
			JBE(LabelRef("moved"))
		}
		Label("moved")
		ADDQ(n, filled)
		ADDQ(n, cursor)
		MOVL(cursor.As32(), at(cursors, i, 4))
		MOVL(filled.As32(), at(offsets, i, 4).Offset(4))
	})
}

func findWords() {
	function("findWords", "func(codes []int16, data *byte, offsets *int32, slots *[1024]uint8, words *[256][4]uint64) int")
	codes, data, offsets, slots, words, multiplier := base("codes"), number("data"), number("offsets"), number("slots"), number("words"), GP64()
	ones := allOnes()
	MOVQ(U64(0x9e3779b97f4a7c15), multiplier)
	countingRows(length("codes"), func(i reg.Register) {
		start, n, slot, code, word := GP64(), GP64(), GP64(), GP64(), ZMM()
		MOVL(at(offsets, i, 4), start.As32())
		MOVL(at(offsets, i, 4).Offset(4), n.As32())
		SUBQ(start, n)
		CMPQ(n, Imm(31))
		JA(LabelRef("stop"))
		VPBROADCASTB(n.As32(), word.AsY())
		VMOVDQU8(at(data, start, 1), firstBytes(ones, n), word.AsY())
		mixed, high := ZMM(), ZMM()
		VPROLVQ(constant[uint64](0, 13, 27, 41), word.AsY(), mixed.AsY())
		VEXTRACTI64X2(Imm(1), mixed.AsY(), high.AsX())
		VPADDQ(high.AsX(), mixed.AsX(), mixed.AsX())
		VPSHUFD(Imm(0xee), mixed.AsX(), high.AsX())
		VPADDQ(high.AsX(), mixed.AsX(), mixed.AsX())
		VMOVQ(mixed.AsX(), slot)
		IMULQ(multiplier, slot)
		SHRQ(Imm(54), slot)
		Label("probe")
		MOVBQZX(at(slots, slot, 1), code)
		SUBQ(Imm(1), code)
		JB(LabelRef("stop"))
		MOVW(code.As16(), at(codes, i, 2))
		SHLQ(Imm(5), code)
		differences := k(VPCMPQ, unequal, at(words, code, 1), word.AsY())
		KORTESTB(differences, differences)
		JZ(LabelRef("found"))
		INCQ(slot)
		ANDQ(U32(1023), slot)
		JMP(LabelRef("probe"))
		Label("found")
	})
}

func scatter() {
	function("scatter", "func(out, data *byte, places []uint32, sizes *uint32)")
	out, data, places, sizes, ones := number("out"), number("data"), base("places"), number("sizes"), allOnes()
	repeat("string", length("places"), 1, func(i reg.Register) {
		to, n := GP64(), GP64()
		MOVL(at(places, i, 4), to.As32())
		MOVL(at(sizes, i, 4), n.As32())
		ADDQ(out, to)
		moveBytes("move", to, data, n, ones)
		ADDQ(n, data)
	})
	end()
}
