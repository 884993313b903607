package loaderr

// Errors about an expression.
const (
	MisplacedAggregate Code = 1111
	DivisionByZero     Code = 1365
	ArgumentCount      Code = 1582
)
