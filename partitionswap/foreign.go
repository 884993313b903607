package partitionswap

import "context"

type uncheckedKey struct{}

// WithoutForeignKeyChecks returns a context under which loads and changes
// neither check foreign keys nor need their parents to exist, for restoring tables in any order.
func WithoutForeignKeyChecks(ctx context.Context) context.Context {
	return context.WithValue(ctx, uncheckedKey{}, true)
}
