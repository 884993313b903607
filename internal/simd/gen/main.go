// Gen writes the package's assembly. It is a module of its own, so that avo
// stays out of the builds of directload's users.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // The program then reads as the assembly does.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // The program then reads as the assembly does.
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	find()
	prefetch()
	Generate()
}

func find() {
	TEXT("findAVX2", NOSPLIT, "func(out *uint32, data []byte, base uint32, wanted *[4]byte) int")
	Pragma("noescape")
	out, data := Load(Param("out"), GP64()), Load(Param("data").Base(), GP64())
	end, base := Load(Param("data").Len(), GP64()), Load(Param("base"), GP32())
	wanted := Load(Param("wanted"), GP64())
	first := GP64()
	MOVQ(out, first)
	ADDQ(data, end)
	var needles [4]reg.VecVirtual
	for i := range needles {
		needles[i] = YMM()
		VPBROADCASTB(Mem{Base: wanted, Disp: i}, needles[i])
	}

	Label("block")
	var halves [2]reg.GPVirtual
	for half := range halves {
		bytes, hits, hit := YMM(), YMM(), YMM()
		VMOVDQU(Mem{Base: data, Disp: 32 * half}, bytes)
		VPCMPEQB(bytes, needles[0], hits)
		for _, needle := range needles[1:] {
			VPCMPEQB(bytes, needle, hit)
			VPOR(hit, hits, hits)
		}
		halves[half] = GP64()
		VPMOVMSKB(hits, halves[half].As32())
	}
	mask, count := halves[0], GP64()
	SHLQ(Imm(32), halves[1])
	ORQ(halves[1], mask)
	POPCNTQ(mask, count)

	Comment("Positions are written in groups, needed or not, since a branch for each would be mispredicted.")
	written := 0
	for _, upTo := range []int{6, 14, 24, 40, 64} {
		for ; written < upTo; written++ {
			position := GP64()
			TZCNTQ(mask, position)
			BLSRQ(mask, mask)
			ADDL(base, position.As32())
			MOVL(position.As32(), Mem{Base: out, Disp: 4 * written})
		}
		if upTo < 64 {
			Comment(fmt.Sprint("More than ", upTo, "?"))
			TESTQ(mask, mask)
			JZ(LabelRef("next"))
		}
	}

	Label("next")
	LEAQ(Mem{Base: out, Index: count, Scale: 4}, out)
	ADDL(Imm(64), base)
	ADDQ(Imm(64), data)
	CMPQ(data, end)
	JB(LabelRef("block"))

	SUBQ(first, out)
	SHRQ(Imm(2), out)
	Store(out, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

func prefetch() {
	TEXT("prefetch", NOSPLIT, "func(data []byte)")
	Pragma("noescape")
	data, end := Load(Param("data").Base(), GP64()), Load(Param("data").Len(), GP64())
	ADDQ(data, end)
	Label("line")
	PREFETCHT0(Mem{Base: data})
	ADDQ(Imm(64), data)
	CMPQ(data, end)
	JB(LabelRef("line"))
	RET()
}
