package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // The program then reads as the assembly does.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // The program then reads as the assembly does.
	"github.com/mmcloughlin/avo/reg"
)

func findWide() {
	function("findWide", "func(out *uint32, data []byte, base uint32, wanted *[4]byte) int")
	out, data, wanted, found := number("out"), base("data"), number("wanted"), GP64()
	var needles [4]reg.VecVirtual
	for i := range needles {
		needles[i] = z(VPBROADCASTB, Mem{Base: wanted, Disp: i})
	}
	offset, places := z(VPBROADCASTD, Load(Param("base"), GP32())), z(VMOVDQU64, constant(sequence[uint8](64, 0, 1)...))
	XORQ(found, found)
	repeat("block", length("data"), 64, func(i reg.Register) {
		text := z(VMOVDQU64, at(data, i, 1))
		misses := k(VPCMPB, unequal, needles[0], text)
		for _, needle := range needles[1:] {
			misses = k(VPCMPB, unequal, needle, text, misses)
		}
		hits, count, positions := K(), GP64(), ZMM()
		KNOTQ(misses, hits)
		KMOVQ(hits, count)
		POPCNTQ(count, count)
		VMOVDQA64(places, positions)
		VPCOMPRESSB(places, hits, positions)
		for quarter := range 4 {
			part := positions
			if quarter > 0 {
				part = z(VALIGNQ, Imm(uint64(2*quarter)), positions, positions)
			}
			if VMOVDQU64(z(VPADDD, z(VPMOVZXBD, part.AsX()), offset), at(out, found, 4).Offset(64*quarter)); quarter == 0 {
				CMPQ(count, Imm(16))
				JBE(LabelRef("next"))
			}
		}
		Label("next")
		ADDQ(count, found)
		VPADDD(constant[uint32](64), offset, offset)
	})
	Store(found, ReturnIndex(0))
	end()
}

// readSpans returns the ends and the sizes of eight spans.
func readSpans(spans Mem) (ends, sizes reg.VecVirtual) {
	both := z(VMOVDQU64, spans)
	ends = z(VPSRLQ, Imm(32), both)
	return ends, z(VPSUBQ, z(VPANDQ, constant[uint64](1<<32-1), both), ends)
}

// A group is eight fields. Each is seen as the 16 bytes that it ends with; text has those of the even fields, and of the odd.
type group struct {
	sizes reg.VecVirtual
	text  [2]reg.VecVirtual
	// good has the fields that have passed every check so far.
	good reg.OpmaskVirtual
}

func (g *group) require(instruction func(...Op), operands ...Op) {
	instruction(append(operands, g.good, g.good)...)
}

// eachField combines the 16 bytes of each field, taken as two numbers.
func eachField(instruction func(...Op), v [2]reg.VecVirtual) reg.VecVirtual {
	return z(instruction, z(VPUNPCKLQDQ, v[1], v[0]), z(VPUNPCKHQDQ, v[1], v[0]))
}

// spread gives each byte of the even fields, or the odd, the low byte of its field's number.
func spread(numbers reg.VecVirtual, half int) reg.VecVirtual {
	return z(VPSHUFB, constant(uint8(8*half)), numbers)
}

// eachGroup is the loop of a parser. convert returns the values of the group.
func eachGroup(width reg.Register, convert func(g *group) reg.VecVirtual) {
	out, filled, left, data, spans := number("out"), number("filled"), number("left"), base("data"), base("spans")
	sixteen, last := z(VMOVDQU64, constant[uint64](16)), length("data")
	SUBQ(Imm(16), last)
	lastStart := z(VPBROADCASTQ, last)
	repeat("group", length("spans"), 8, func(i reg.Register) {
		ends, sizes := readSpans(at(spans, i, 8))
		isFilled, starts := k(VPTESTMQ, sizes, sizes), z(VPSUBQ, sixteen, ends)
		g := &group{sizes: sizes, good: k(VPCMPUQ, atMost, sixteen, sizes, isFilled), text: [2]reg.VecVirtual{ZMM(), ZMM()}}
		g.require(VPCMPUQ, atMost, lastStart, starts)
		for field := range 8 {
			start, text := GP64(), g.text[field%2]
			MOVL(at(spans, i, 8).Offset(8*field+4), start.As32())
			SUBQ(Imm(16), start)
			CMPQ(start, last)
			if CMOVQHI(last, start); field < 2 {
				VBROADCASTI32X4(at(data, start, 1), text)
			} else {
				VINSERTI32X4(Imm(uint64(field/2)), at(data, start, 1), text, text)
			}
		}
		values := ZMM()
		VMOVDQA64_Z(convert(g), g.good, values)
		byWidth("store", width, intWidths, func(width int) { narrowing[width](values, at(out, i, uint8(width))) })
		KMOVB(isFilled, Mem{Base: filled})
		KXORB(isFilled, g.good, g.good)
		KMOVB(g.good, Mem{Base: left})
		INCQ(filled)
		INCQ(left)
	})
	end()
}

const parserArguments = "out, filled, left *byte, data []byte, spans []uint64"

func parseNumbers() {
	function("parseNumbers", "func("+parserArguments+", factors *[16]uint64, width, float, places, whole, least, most int64)")
	each := func(name string) reg.VecVirtual { return z(VPBROADCASTQ, number(name)) }
	least, most, mostPlaces, mostWhole := each("least"), each("most"), each("places"), each("whole")
	isFloat, factors := number("float"), Mem{Base: number("factors")}
	fromEnd, one, zero := z(VMOVDQU64, constant(sequence[uint8](16, 16, -1)...)), z(VMOVDQU64, constant[uint64](1)), zeros()
	eachGroup(number("width"), func(g *group) reg.VecVirtual {
		Comment("A field's signs add up to the distance of its point from its end, and 128 for a minus.")
		var digits, signs, excess, fours [2]reg.VecVirtual
		for half, text := range g.text {
			size := spread(g.sizes, half)
			inside, minus := k(VPCMPUB, atMost, size, fromEnd), k(VPCMPB, equal, size, fromEnd, k(VPCMPB, equal, constant[uint8]('-'), text))
			found := ZMM()
			VMOVDQU8_Z(fromEnd, k(VPCMPB, equal, constant[uint8]('.'), text, inside), found)
			VMOVDQU8(constant[uint8](128), minus, found)
			KXORQ(minus, inside, inside)
			digits[half], signs[half] = ZMM(), ZMM()
			VPSADBW(zero, found, signs[half])
			VPSUBB_Z(constant[uint8]('0'), text, inside, digits[half])
		}
		sum := eachField(VPADDQ, signs)
		negative, point := k(VPTESTMQ, constant[uint64](128), sum), z(VPANDQ, constant[uint64](127), sum)
		places := z(VPSUBQ, one, point)
		Comment("The digits before the point move over it. With no point, places is -1, and none move.")
		for half, d := range digits {
			moved := ZMM()
			VPSLLDQ(Imm(1), d, moved)
			VMOVDQU8(moved, k(VPCMPUB, above, spread(places, half), fromEnd), d)
			excess[half] = z(VPSUBUSB, constant[uint8](9), d)
			fours[half] = z(VPMADDWD, constant[uint16](100, 1), z(VPMADDUBSW, constant[uint8](10, 1), d))
		}
		eights := z(VPMADDWD, constant[uint16](10000, 1), z(VPACKUSDW, fours[1], fours[0]))
		values := z(VPADDQ, z(VPMULUDQ, constant[uint64](1e8), eights), z(VPSRLQ, Imm(32), eights))
		whole := z(VPSUBQ, point, g.sizes)
		VPSUBQ(one, whole, negative, whole)
		g.require(VPCMPQ, equal, zero, eachField(VPORQ, excess))
		g.require(VPCMPQ, unequal, zero, places)
		g.require(VPCMPQ, atMost, mostPlaces, places)
		g.require(VPCMPUQ, less, mostWhole, z(VPSUBQ, one, whole))
		factor := z(VPMAXSQ, zero, places)
		VPERMI2Q(factors.Offset(64), z(VMOVDQU64, factors), factor)

		TESTQ(isFloat, isFloat)
		JZ(LabelRef("exact"))
		g.require(VPCMPQ, atMost, most, values)
		VDIVPD(factor, z(VCVTQQ2PD, values), values)
		VPXORQ(constant[uint64](1<<63), values, negative, values)
		JMP(LabelRef("converted"))
		Label("exact")
		VPMULLQ(factor, values, values)
		VPSUBQ(values, zero, negative, values)
		g.require(VPCMPQ, atMost, most, values)
		g.require(VPCMPQ, atMost, values, least)
		Label("converted")
		return values
	})
}

func parseDates() {
	function("parseDates", "func("+parserArguments+")")
	width, zero, one := GP64(), zeros(), z(VMOVDQU64, constant[uint64](1))
	MOVQ(U32(4), width)
	// Years start in March, so that a leap day comes last.
	monthStarts := constant[uint32](0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275, 0, 0, 0)
	monthSizes := constant[uint32](0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 0, 0, 0)
	eachGroup(width, func(g *group) reg.VecVirtual {
		var digits, excess [2]reg.VecVirtual
		for half, text := range g.text {
			distances := z(VPSUBB, constant([]uint8("......0000-00-00")...), text)
			excess[half] = z(VPSUBUSB, constant(slices.Concat(repeated(6, 255), []uint8{9, 9, 9, 9, 0, 9, 9, 0, 9, 9})...), distances)
			digits[half] = z(VPSHUFB, constant[uint8](6, 7, 8, 9, 11, 12, 14, 15), distances)
		}
		pairs := z(VPMADDUBSW, constant[uint8](10, 1), z(VPUNPCKLQDQ, digits[1], digits[0]))
		month, day := z(VPSRLQ, Imm(48), z(VPSLLQ, Imm(16), pairs)), z(VPSUBQ, one, z(VPSRLQ, Imm(48), pairs))
		g.require(VPCMPQ, equal, constant[uint64](10), g.sizes)
		g.require(VPCMPQ, equal, zero, eachField(VPORQ, excess))
		g.require(VPCMPUQ, atMost, constant[uint64](12), month)
		g.require(VPCMPUQ, less, z(VPERMD, monthSizes, month), day)
		year := z(VPADDQ, constant[uint64](400), z(VPMADDWD, constant[uint16](100, 1, 0, 0), pairs))
		VPSUBQ(one, year, k(VPCMPUQ, less, constant[uint64](3), month), year)
		century := z(VPSRLQ, Imm(19), z(VPMULUDQ, constant[uint64](5243), year))
		days := z(VPSUBQ, century, z(VPSRLQ, Imm(2), z(VPMULUDQ, constant[uint64](1461), year)))
		days = z(VPADDQ, z(VPADDQ, z(VPSRLQ, Imm(2), century), days), z(VPADDQ, z(VPERMD, monthStarts, month), day))
		return z(VPSUBQ, constant[uint64](719468+146097), days)
	})
}

// runningTotals returns total plus each number and those before it, and moves total on.
func runningTotals(numbers, total, zero reg.VecVirtual) reg.VecVirtual {
	for _, distance := range []uint64{1, 2, 4} {
		numbers = z(VPADDQ, z(VALIGNQ, Imm(8-distance), zero, numbers), numbers)
	}
	totals := z(VPADDQ, total, numbers)
	VPADDQ(z(VPERMQ, numbers, z(VMOVDQU64, constant[uint64](7))), total, total)
	return totals
}

func measureSpans() {
	function("measureSpans", "func(ends *int32, filled, present *byte, spans []uint64) (longest, farthest uint)")
	out, filled, present, spans := number("ends"), number("filled"), number("present"), base("spans")
	total, longest, farthest, zero := zeros(), zeros(), zeros(), zeros()
	repeat("group", length("spans"), 8, func(i reg.Register) {
		ends, sizes := readSpans(at(spans, i, 8))
		isFilled := k(VPTESTMQ, sizes, sizes)
		KMOVB(isFilled, Mem{Base: filled})
		VPMAXUQ(ends, farthest, isFilled, farthest)
		KMOVB(k(VPCMPQ, unequal, constant[uint64](1<<32-1), ends), Mem{Base: present})
		VPMAXUQ(sizes, longest, longest)
		VPMOVQD(runningTotals(sizes, total, zero), at(out, i, 4))
		INCQ(filled)
		INCQ(present)
	})
	Store(fold(VPMAXUQ, longest), ReturnIndex(0))
	Store(fold(VPMAXUQ, farthest), ReturnIndex(1))
	end()
}

func gatherSpans() {
	function("gatherSpans", "func(out *byte, data []byte, spans *uint64, filled []uint64)")
	out, data, spans, filled, ones := number("out"), base("data"), number("spans"), base("filled"), allOnes()
	repeat("word", length("filled"), 1, func(i reg.Register) {
		bits, row, from, n := GP64(), GP64(), GP64(), GP64()
		MOVQ(at(filled, i, 8), bits)
		TESTQ(bits, bits)
		JZ(LabelRef("next"))
		Label("span")
		TZCNTQ(bits, row)
		MOVL(at(spans, row, 8), from.As32())
		MOVL(at(spans, row, 8).Offset(4), n.As32())
		SUBQ(from, n)
		ADDQ(data, from)
		moveBytes("move", out, from, n, ones)
		ADDQ(n, out)
		BLSRQ(bits, bits)
		JNZ(LabelRef("span"))
		Label("next")
		ADDQ(U32(64*8), spans)
	})
	end()
}
