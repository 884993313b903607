package loaderr

// Errors about indexes and foreign keys.
const (
	IndexRepeated      Code = 1061
	TooManyIndexes     Code = 1069
	UnknownIndex       Code = 1176
	ForeignKeyMismatch Code = 1239
	// StillReferenced is a change that would leave a row without its parent, and NoParentRow a new row without one.
	StillReferenced    Code = 1451
	NoParentRow        Code = 1452
	IndexNeeded        Code = 1553
	NoParentKey        Code = 1822
	NoParentTable      Code = 1824
	ForeignKeyRepeated Code = 1826
	TableReferenced    Code = 3730
	ForeignKeyTypes    Code = 3780
)
