package rowtest

import (
	"fmt"
	"math"
	"time"

	"pgregory.net/rapid"

	"github.com/directload/directload/table/value"
)

func printed[T any](g *rapid.Generator[T]) *rapid.Generator[string] {
	return rapid.Map(g, func(v T) string { return fmt.Sprint(v) })
}

func moments(layout string) *rapid.Generator[string] {
	first, last := time.Date(1, 1, 2, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
	return rapid.Map(rapid.Int64Range(first.UnixMicro(), last.UnixMicro()), func(micros int64) string { return time.UnixMicro(micros).UTC().Format(layout) })
}

func rawBytes(most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.Byte(), 0, most), func(b []byte) string { return string(b) })
}

const microseconds = "2006-01-02 15:04:05.000000"

// EveryType has a type of each kind, and texts that are values of it.
var EveryType = []struct {
	Type  value.Type
	Texts *rapid.Generator[string]
}{
	{value.Int8, printed(rapid.Int8())},
	{value.Int16, printed(rapid.Int16())},
	{value.Type{Kind: value.KindMediumInt}, printed(rapid.IntRange(-1<<23, 1<<23-1))},
	{value.Int32, printed(rapid.Int32())},
	{value.Int64, printed(rapid.Int64())},
	{value.Uint8, printed(rapid.Uint8())},
	{value.Uint16, printed(rapid.Uint16())},
	{value.Uint32, printed(rapid.Uint32())},
	{value.Uint64, printed(rapid.Uint64())},
	{value.Type{Kind: value.KindYear}, rapid.SampledFrom([]string{"0000", "1901", "2000", "2155"})},
	{value.Type{Kind: value.KindBit, Length: 8}, rawBytes(1)},
	{value.Type{Kind: value.KindBit, Length: 64}, rawBytes(8)},
	{value.Decimal(4, 4), rapid.StringMatching(`-?0\.\d{1,4}`)},
	{value.Decimal(18, 2), rapid.StringMatching(`-?\d{1,16}\.\d\d`)},
	{value.Decimal(38, 10), rapid.StringMatching(`-?\d{20,28}\.\d{10}`)},
	{value.Decimal(65, 30), rapid.StringMatching(`-?\d{1,35}\.\d{30}`)},
	{value.Type{Kind: value.KindNumber}, rapid.StringMatching(`-?\d{1,38}\.\d{1,38}`)},
	{value.Float32, printed(rapid.Float32Range(-math.MaxFloat32, math.MaxFloat32))},
	{value.Float64, printed(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64))},
	{value.String, rapid.String()},
	{value.Type{Kind: value.KindChar, Length: 5}, rapid.StringN(0, 5, -1)},
	{value.Type{Kind: value.KindPaddedChar, Length: 9}, rapid.StringN(0, 2, -1)},
	{value.Varchar(9), rapid.SampledFrom([]string{"", "null", "NULL", `\N`, `"`, "true", " 1 ", "\uFEFF"})},
	{value.Bytes, rawBytes(40)},
	{value.Type{Kind: value.KindBinary, Length: 4}, rawBytes(4)},
	{value.Type{Kind: value.KindEnum, Members: []string{"2", "1", "é"}}, rapid.SampledFrom([]string{"1", "2", "é"})},
	{value.Type{Kind: value.KindSet, Members: []string{"a", "b"}}, rapid.SampledFrom([]string{"", "a", "a,b"})},
	{value.JSON, rapid.SampledFrom([]string{`null`, `"null"`, `""`, `true`, `-1.50`, `[]`, `{"b": [1, {"a": null}], "é\n": "}"}`})},
	{value.Date, moments(time.DateOnly)},
	{value.Datetime, moments(microseconds)},
	{value.Timestamp, moments(microseconds)},
	{value.Type{Kind: value.KindDatetime}, moments(time.DateTime)},
	{value.Type{Kind: value.KindOracleDate}, moments(time.DateTime)},
	{value.Type{Kind: value.KindOracleTimestamp, Scale: 6}, moments(microseconds)},
	{value.Time, rapid.StringMatching(`-?[0-7]\d\d:[0-5]\d:[0-5]\d\.\d{6}`)},
}
