package loaderr

// Errors about CHECK constraints and generated ids.
const (
	BadIDType  Code = 1063
	SeveralIDs Code = 1075
	// IDsExhausted is a counter or a sequence that has no value left.
	IDsExhausted Code = 1467
	// IDGiven is a value for a column that must always generate its own.
	IDGiven           Code = 3105
	BadCheck          Code = 3814
	CheckViolated     Code = 3819
	UnknownConstraint Code = 3821
	CheckRepeated     Code = 3822
	ColumnChecked     Code = 3959
)

// Errors about sequences, which MySQL has no number for.
const (
	UnknownSequence Code = 50010
	BadSequence     Code = 50011
	// NoCurrentValue is CURRVAL before the session's first NEXTVAL.
	NoCurrentValue Code = 50012
)
