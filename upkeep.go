package directload

import (
	"context"

	"github.com/directload/directload/partitionswap"
)

// Check reads all databases of the directory, while loads go on. It verifies
// checksums, the order of keys, the partition of each row, counts and indexes.
// If the report has Problems, the error is loaderr.Corrupt.
func (db *DB) Check(ctx context.Context) (partitionswap.CheckReport, error) {
	return db.store.Check(ctx)
}

// Backup copies all databases of the directory, as they are at one moment, to a
// new or empty folder, while loads go on. The copy is a data directory: Open it to restore.
func (db *DB) Backup(ctx context.Context, dest string) (partitionswap.BackupReport, error) {
	return db.store.Backup(ctx, dest)
}
