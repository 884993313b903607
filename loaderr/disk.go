package loaderr

// Errors of a disk that fails.
const (
	WriteFailed Code = 1026
	// OutcomeUnknown is a commit that reached the log, which then could not be synced.
	OutcomeUnknown Code = 50004
)
