// Duckdb runs a script on a database file with the DuckDB of its Go module. It
// is a module of its own, so that directload depends on neither DuckDB nor cgo.
//
//	duckdb FILE SCRIPT
package main

import (
	"database/sql"
	"errors"
	"log"
	"os"

	_ "github.com/duckdb/duckdb-go/v2"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: duckdb FILE SCRIPT")
	}
	db, err := sql.Open("duckdb", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	_, err = db.Exec(os.Args[2])
	if err := errors.Join(err, db.Close()); err != nil {
		log.Fatal(err)
	}
}
