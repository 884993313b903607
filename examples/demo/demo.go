// Package demo spares the examples their set-up. Example firstload spells it out.
package demo

import (
	"log"
	"os"

	"github.com/directload/directload"
)

// Dir returns an empty temporary folder, and a function that removes it.
func Dir() (dir string, remove func()) {
	dir, err := os.MkdirTemp("", "directload-example-")
	Check(err)
	return dir, func() { Check(os.RemoveAll(dir)) }
}

// Open returns an empty database, and a function that closes and removes it.
func Open() (db *directload.DB, done func()) {
	dir, remove := Dir()
	db, err := directload.Open(dir, nil)
	Check(err)
	return db, func() {
		defer remove()
		Check(db.Close())
	}
}

// Check ends the example if there is an error.
func Check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
