package loaderr

import "strconv"

// A Code is an error number, as MySQL and OceanBase give it. A Code is itself
// an error, so that errors.Is(err, loaderr.DuplicateKey) tests for the number.
type Code int

// Errors about the rows of a load.
const (
	NullValue       Code = 1048
	DuplicateKey    Code = 1062
	TooFewFields    Code = 1261
	TooManyFields   Code = 1262
	OutOfRange      Code = 1264
	Truncated       Code = 1265
	BadTime         Code = 1292
	BadCharacter    Code = 1300
	BadValue        Code = 1366
	TooLong         Code = 1406
	NoPartition     Code = 1526
	WrongPartition  Code = 1737
	BadJSON         Code = 3140
	UnsortedInput   Code = 4105
	ValueCount      Code = 1136
	ValueOutOfRange Code = 1690
)

// Errors about files, time and resources.
const (
	NoSuchFile  Code = 1017
	ReadFailed  Code = 1024
	FileExists  Code = 1086
	Internal    Code = 1105
	TxTooLarge  Code = 1197
	Deadlock    Code = 1213
	Interrupted Code = 1317
	Timeout     Code = 4012
	Corrupt     Code = 4103
	DiskFull    Code = 4184
)

// Errors that MySQL and OceanBase have no number for.
const (
	// LabelTaken is a label that was loaded from other input.
	LabelTaken Code = 50001
	// TooFewRows is a load that its own limits refused.
	TooFewRows   Code = 50002
	CannotRevert Code = 50003
)

// Errors about a request or a definition.
const (
	DatabaseExists      Code = 1007
	UnknownDatabase     Code = 1049
	TableExists         Code = 1050
	UnknownColumn       Code = 1054
	DuplicateColumn     Code = 1060
	Syntax              Code = 1064
	BadDefault          Code = 1067
	KeyTooLong          Code = 1071
	UnknownKeyColumn    Code = 1072
	BadLength           Code = 1074
	BadDelimiter        Code = 1083
	NoColumnToDrop      Code = 1091
	BadName             Code = 1103
	ColumnRepeated      Code = 1110
	NoColumns           Code = 1113
	UnknownCharset      Code = 1115
	TooManyColumns      Code = 1117
	UnknownTable        Code = 1146
	BadKeyType          Code = 1170
	BadArgument         Code = 1210
	NotSupported        Code = 1235
	UnknownCollation    Code = 1273
	NoDefault           Code = 1364
	BadPartitioning     Code = 1479
	BoundsNotIncreasing Code = 1493
	ListValueRepeated   Code = 1495
	TooManyPartitions   Code = 1499
	KeyLacksPartition   Code = 1503
	NotPartitioned      Code = 1505
	PartitionRepeated   Code = 1517
	BadPartitionType    Code = 1659
	ExchangePartitioned Code = 1732
	UnknownPartition    Code = 1735
	ExchangeMismatch    Code = 1736
)

// Errors about an expression.
const (
	MisplacedAggregate Code = 1111
	DivisionByZero     Code = 1365
	ArgumentCount      Code = 1582
)

// Errors that only SQL statements meet.
const (
	NoDatabaseToDrop   Code = 1008
	AccessDenied       Code = 1044
	NoDatabaseSelected Code = 1046
	NoTableToDrop      Code = 1051
	SeveralKeys        Code = 1068
	StatementTooLarge  Code = 1153
	NullableKey        Code = 1171
	UnknownVariable    Code = 1193
	GlobalVariable     Code = 1229
	BadVariableValue   Code = 1231
	ReadOnlyVariable   Code = 1238
	UnknownTimeZone    Code = 1298
	NoPartitionToDrop  Code = 1507
	LastPartition      Code = 1508
	OnlyRangeOrList    Code = 1512
	OutsidePartitions  Code = 1748
	LocalDisabled      Code = 3948
)

// Errors of a server, and of the sessions of its clients.
const (
	TooManyConnections Code = 1040
	BadHandshake       Code = 1043
	LoginRefused       Code = 1045
	UnknownCommand     Code = 1047
	ShuttingDown       Code = 1053
	UnknownThread      Code = 1094
	UnknownStatement   Code = 1243
	OptionPrevents     Code = 1290
	UnknownSavepoint   Code = 1305
	TooManyParameters  Code = 1390
	TooManyStatements  Code = 1461
	TxInProgress       Code = 1568
	ReadOnlyTx         Code = 1792
	MalformedPacket    Code = 1835
	ServerLost         Code = 2013
	TLSRequired        Code = 3159
	SilentTooLong      Code = 4031
)

func (c Code) Error() string { return "error " + strconv.Itoa(int(c)) }

// SQLState is the five-character state that goes with the number.
func (c Code) SQLState() string {
	switch c {
	case StillReferenced, NoParentRow, NullValue, DuplicateKey:
		return "23000"
	case TooFewFields, TooManyFields, Truncated:
		return "01000"
	case OutOfRange, ValueOutOfRange:
		return "22003"
	case BadTime:
		return "22007"
	case TooLong:
		return "22001"
	case BadJSON:
		return "22032"
	case ValueCount:
		return "21S01"
	case FileExists:
		return "58000"
	case Deadlock:
		return "40001"
	case Interrupted:
		return "70100"
	case DiskFull:
		return "53100"
	case TableExists:
		return "42S01"
	case UnknownTable, NoTableToDrop:
		return "42S02"
	case DuplicateColumn:
		return "42S21"
	case UnknownColumn:
		return "42S22"
	case NotSupported:
		return "0A000"
	case NoDatabaseSelected:
		return "3D000"
	case StatementTooLarge, BadHandshake, UnknownCommand, ShuttingDown:
		return "08S01"
	case TooManyConnections:
		return "08004"
	case LoginRefused:
		return "28000"
	case TxInProgress:
		return "25001"
	case ReadOnlyTx:
		return "25006"
	case UnknownSavepoint, TooManyStatements:
		return "42000"
	case IndexRepeated, TooManyIndexes, UnknownIndex, ForeignKeyMismatch,
		UnknownDatabase, Syntax, BadDefault, KeyTooLong, UnknownKeyColumn, BadLength, BadDelimiter,
		BadName, ColumnRepeated, NoColumns, UnknownCharset, BadKeyType,
		AccessDenied, SeveralKeys, NullableKey, BadVariableValue, LocalDisabled:
		return "42000"
	}
	return "HY000"
}
