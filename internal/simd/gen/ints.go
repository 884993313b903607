package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // The program then reads as the assembly does.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // The program then reads as the assembly does.
	"github.com/mmcloughlin/avo/reg"
)

// eachEight runs body on the function's integers, widened, eight at a time.
func eachEight(label string, body func(values reg.VecVirtual)) {
	data, count := number("data"), number("count")
	byWidth(label, number("width"), intWidths, func(width int) {
		repeat(fmt.Sprint(label, width), count, 8, func(i reg.Register) { body(z(widening[width], at(data, i, uint8(width)))) })
	})
}

const intArguments = "data *byte, count, width int"

func findRange() {
	function("findRange", "func("+intArguments+") (least, most int64)")
	least, most := z(VMOVDQU64, constant[uint64](1<<63-1)), z(VMOVDQU64, constant[uint64](1<<63))
	eachEight("range", func(values reg.VecVirtual) {
		VPMINSQ(values, least, least)
		VPMAXSQ(values, most, most)
	})
	Store(fold(VPMINSQ, least), ReturnIndex(0))
	Store(fold(VPMAXSQ, most), ReturnIndex(1))
	end()
}

// Eight values of some bits each fill that many bytes.
func packNarrow() {
	function("packNarrow", "func(out *byte, "+intArguments+", least int64, bits int, kept uint64)")
	out, least, bits, kept := number("out"), z(VPBROADCASTQ, number("least")), number("bits"), number("kept")
	eachEight("pack", func(values reg.VecVirtual) {
		packed, bytes := GP64(), ZMM()
		VPMOVQB(z(VPSUBQ, least, values), bytes.AsX())
		VMOVQ(bytes.AsX(), packed)
		PEXTQ(kept, packed, packed)
		MOVQ(packed, Mem{Base: out})
		ADDQ(bits, out)
	})
	end()
}

func packWide() {
	function("packWide", "func(out *byte, "+intArguments+", least int64, bits int, shifts *[8]uint64, sources *[2][64]int8)")
	out, least, bits := number("out"), z(VPBROADCASTQ, number("least")), number("bits")
	shifts, table := z(VMOVDQU64, Mem{Base: number("shifts")}), Mem{Base: number("sources")}
	var sources [2]reg.VecVirtual
	var used [2]reg.OpmaskVirtual
	for half := range sources {
		sources[half] = z(VMOVDQU64, table.Offset(64*half))
		used[half] = k(VPCMPB, atMost, sources[half], zeros())
	}
	eachEight("pack", func(values reg.VecVirtual) {
		shifted, even, odd := z(VPSLLVQ, shifts, z(VPSUBQ, least, values)), ZMM(), ZMM()
		VPERMB_Z(shifted, sources[0], used[0], even)
		VPERMB_Z(shifted, sources[1], used[1], odd)
		VMOVDQU64(z(VPORQ, even, odd), Mem{Base: out})
		ADDQ(bits, out)
	})
	end()
}

func unpackWide() {
	function("unpackWide", "func("+intArguments+", packed *byte, least int64, bits int)")
	out, count, packed, bits := number("data"), number("count"), number("packed"), number("bits")
	least, ones, low := z(VPBROADCASTQ, number("least")), allOnes(), GP64()
	BZHIQ(bits, ones, low)
	group, kept := firstBytes(ones, bits), z(VPBROADCASTQ, low)
	Comment("Each value takes the eight bytes from the one that its first bit is in.")
	starts := z(VPMULLQ, constant(sequence[uint64](8, 0, 1)...), z(VPBROADCASTQ, bits))
	shifts := z(VPANDQ, constant[uint64](7), starts)
	sources := z(VPADDB, constant(sequence[uint8](8, 0, 1)...), z(VPMULLQ, constant[uint8](1), z(VPSRLQ, Imm(3), starts)))
	byWidth("unpack", number("width"), intWidths[:2], func(width int) {
		repeat(fmt.Sprint("unpack", width), count, 8, func(i reg.Register) {
			bytes := ZMM()
			VMOVDQU8_Z(Mem{Base: packed}, group, bytes)
			distances := z(VPANDQ, kept, z(VPSRLVQ, shifts, z(VPERMB, bytes, sources)))
			narrowing[width](z(VPADDQ, least, distances), at(out, i, uint8(width)))
			ADDQ(bits, packed)
		})
	})
	end()
}
