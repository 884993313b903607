package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive // The program then reads as the assembly does.
	. "github.com/mmcloughlin/avo/operand" //nolint:revive // The program then reads as the assembly does.
	"github.com/mmcloughlin/avo/reg"
)

// As in Go's assembly, operands come in the reverse of Intel's order: z(VPSUBQ, b, a) is a - b.

// z returns the result of an instruction, in a new vector.
func z(instruction func(...Op), operands ...Op) reg.VecVirtual {
	result := ZMM()
	instruction(append(operands, result)...)
	return result
}

// k is z for a mask.
func k(instruction func(...Op), operands ...Op) reg.OpmaskVirtual {
	result := K()
	instruction(append(operands, result)...)
	return result
}

// The predicates of VPCMP: k(VPCMPQ, less, b, a) is a < b.
var equal, less, atMost, unequal, above = Imm(0), Imm(1), Imm(2), Imm(4), Imm(6)

var constants = map[string]Mem{}

// constant returns the place of 64 bytes that repeat some numbers.
func constant[T uint8 | uint16 | uint32 | uint64](numbers ...T) Mem {
	pattern, _ := binary.Append(nil, binary.LittleEndian, numbers)
	all := bytes.Repeat(pattern, 64/len(pattern))
	if _, known := constants[string(all)]; !known {
		constants[string(all)] = GLOBL(fmt.Sprint("constant", len(constants)), RODATA|NOPTR)
		for at := 0; at < len(all); at += 8 {
			DATA(at, U64(binary.LittleEndian.Uint64(all[at:])))
		}
	}
	return constants[string(all)]
}

// sequence returns n numbers from first on, a step apart.
func sequence[T uint8 | uint32 | uint64](n int, first, step int) (numbers []T) {
	for i := range n {
		numbers = append(numbers, T(first+i*step))
	}
	return numbers
}

func repeated(n int, b uint8) []uint8 { return slices.Repeat([]uint8{b}, n) }

func zeros() reg.VecVirtual { return z(VMOVDQU64, constant[uint8](0)) }

// function starts one whose pointers do not escape.
func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func number(name string) reg.Register { return Load(Param(name), GP64()) }

func base(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

func length(name string) reg.Register { return Load(Param(name).Len(), GP64()) }

// repeat runs body with an index that rises from 0 by step, at least once, while it is below end.
func repeat(label string, end reg.Register, step int, body func(i reg.Register)) {
	i := GP64()
	XORQ(i, i)
	Label(label)
	body(i)
	ADDQ(U32(step), i)
	CMPQ(i, end)
	JB(LabelRef(label))
}

func at(array, index reg.Register, scale uint8) Mem {
	return Mem{Base: array, Index: index, Scale: scale}
}

// firstBytes returns a mask of n bits, for n up to 64.
func firstBytes(ones, n reg.Register) reg.OpmaskVirtual {
	bits, mask := GP64(), K()
	BZHIQ(n, ones, bits)
	KMOVQ(bits, mask)
	return mask
}

func allOnes() reg.Register {
	ones := GP64()
	MOVQ(I32(-1), ones)
	return ones
}

// moveBytes copies n bytes, and touches no others. It changes its registers only if n is above 64.
func moveBytes(label string, to, from, n, ones reg.Register) {
	CMPQ(n, Imm(64))
	JBE(LabelRef(label + "Last"))
	Label(label + "Whole")
	VMOVDQU64(z(VMOVDQU64, Mem{Base: from}), Mem{Base: to})
	ADDQ(Imm(64), from)
	ADDQ(Imm(64), to)
	SUBQ(Imm(64), n)
	CMPQ(n, Imm(64))
	JA(LabelRef(label + "Whole"))
	Label(label + "Last")
	mask, last := firstBytes(ones, n), ZMM()
	VMOVDQU8_Z(Mem{Base: from}, mask, last)
	VMOVDQU8(last, mask, Mem{Base: to})
}

// fold combines the eight numbers of a vector.
func fold(instruction func(...Op), v reg.VecVirtual) reg.Register {
	for _, distance := range []uint64{4, 2, 1} {
		v = z(instruction, z(VALIGNQ, Imm(distance), v, v), v)
	}
	result := GP64()
	VMOVQ(v.AsX(), result)
	return result
}

// byWidth runs the case for the number of bytes in a register.
func byWidth(label string, width reg.Register, widths []int, body func(width int)) {
	for i, w := range widths {
		next := fmt.Sprint(label, "Not", w)
		if i < len(widths)-1 {
			CMPQ(width, Imm(uint64(w)))
			JNE(LabelRef(next))
		}
		if body(w); i < len(widths)-1 {
			JMP(LabelRef(label + "Done"))
			Label(next)
		}
	}
	Label(label + "Done")
}

var intWidths = []int{8, 4, 2, 1}

// narrowing stores eight numbers in so many bytes each, and widening loads them with their signs.
var (
	narrowing = map[int]func(...Op){8: VMOVDQU64, 4: VPMOVQD, 2: VPMOVQW, 1: VPMOVQB}
	widening  = map[int]func(...Op){8: VMOVDQU64, 4: VPMOVSXDQ, 2: VPMOVSXWQ, 1: VPMOVSXBQ}
)

func end() {
	VZEROUPPER()
	RET()
}
