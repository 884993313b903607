// Package differential has only tests. They give generated loads and queries to
// both directload and MySQL, and are skipped unless mysqld is on the PATH.
//
//	go test ./internal/differential -seeds 2000
//	go test ./internal/differential -run /Loads -first 17 -seeds 1
package differential
