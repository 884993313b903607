package partitionswap

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/internal/rowgroup"
	"github.com/directload/directload/loaderr"
)

// readRange lends f an iterator over the keys from one up to another.
func readRange(from pebble.Reader, low, high []byte, f func(iter *pebble.Iterator) error) error {
	iter, err := from.NewIter(&pebble.IterOptions{LowerBound: low, UpperBound: high})
	if err != nil {
		return unreadable{err}
	}
	err = f(iter)
	if readErr := iter.Close(); readErr != nil {
		return unreadable{readErr}
	}
	return err
}

// unreadable is Pebble's failure to read a file.
type unreadable struct{ error }

func (u unreadable) Unwrap() error { return u.error }

// isDamage reports whether an error is about what a file holds, or its absence,
// as opposed to the system's refusal to read it. Pebble marks only some damage as such.
func isDamage(err error) bool {
	var refusal syscall.Errno
	switch {
	case errors.Is(err, loaderr.Corrupt):
		return false // It has been named already.
	case errors.As(err, new(unreadable)):
		return !errors.As(err, &refusal) || errors.Is(err, fs.ErrNotExist)
	}
	return errors.Is(err, rowgroup.ErrDamaged) || pebble.IsCorruptionError(err)
}

// named adds the table and partition to a failure to read.
func (r *leafReader) named(err error) error {
	var numbered *loaderr.Error
	switch {
	case isDamage(err):
		return r.damaged(err)
	case errors.As(err, new(unreadable)) && !errors.As(err, &numbered):
		return loaderr.New(loaderr.ReadFailed, "Cannot read table %s: %w", r.place(), err)
	}
	return err
}

func (r *leafReader) place() string {
	place := loaderr.Quote(r.entry.name().String())
	if name := r.entry.table.Leaves()[r.index].Name; name != "" {
		place = fmt.Sprintf("%s (partition %s)", place, loaderr.Quote(name))
	}
	if r.part != rowsPart {
		place = fmt.Sprintf("%s (index %s)", place, loaderr.Quote(r.entry.index(r.part).Name))
	}
	return place
}

func (r *leafReader) damaged(cause error) error {
	return &loaderr.Error{Code: loaderr.Corrupt, Message: fmt.Sprintf("Table %s is damaged: %s", r.place(), firstLine(cause)), Cause: cause}
}

func asCatalogDamage(err error) error {
	if isDamage(err) {
		return damagedCatalog(err)
	}
	return err
}

func damagedCatalog(cause error) error {
	return &loaderr.Error{Code: loaderr.Corrupt, Message: "The catalog is damaged: " + firstLine(cause), Cause: cause}
}

// firstLine leaves out the listings that Pebble adds to some errors.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
