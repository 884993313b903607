package distributed

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"time"

	"github.com/directload/directload"
	"github.com/directload/directload/distributed/internal/staging"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// protocol changes with anything that is staged or passed to Temporal.
const protocol = 1

// specName is the first object of a load's work to be written, and the first to be removed.
const specName = "spec"

// A spec is all that decides what workers make of a load. Work is taken up only under an equal one.
type spec struct {
	Protocol int
	Queue    string
	// Table is the definition, as JSON, and Files a hash of the list.
	Table       []byte
	Files       [sha256.Size]byte
	Format      Format
	Partitions  []string
	OnDuplicate table.OnDuplicate
	MaxErrors   int64
	Zone        zone
	EmptyIsNull bool
	// SplitSize is the bytes of input for a task, ObjectSize those of a staged object, and FanIn the most runs to merge at once.
	SplitSize         int64
	ObjectSize, FanIn int
	Now               time.Time
}

// A zone is a time zone of the database, or else a fixed one.
type zone struct {
	Name   string
	Fixed  bool
	Offset int
}

func newSpec(t *table.Table, files []file, format Format, o *directload.LoadOptions) (s spec, err error) {
	s = spec{
		Protocol: protocol, Format: format, Partitions: o.Partitions, MaxErrors: o.MaxErrors,
		EmptyIsNull: o.Values.EmptyIsNull, Now: time.Now(),
	}
	if v := o.Values; v.OracleDate != nil || v.OracleTimestamp != nil || v.Respell != nil || v.RespellAll != nil {
		return s, loaderr.New(loaderr.NotSupported, "The layouts and functions of Values cannot be sent to workers: set them in a Format of your own")
	}
	if z := o.Values.Zone; z != nil {
		start, end := s.Now.In(z).ZoneBounds()
		if s.Zone = (zone{Name: z.String(), Fixed: start.IsZero() && end.IsZero()}); s.Zone.Fixed {
			_, s.Zone.Offset = s.Now.In(z).Zone()
		} else if _, err := time.LoadLocation(s.Zone.Name); err != nil || z == time.Local {
			return s, loaderr.New(loaderr.UnknownTimeZone, "Workers cannot know time zone %s: give its name, such as Asia/Shanghai", loaderr.Quote(s.Zone.Name))
		}
	}
	hash := sha256.New()
	for _, f := range files {
		_, _ = fmt.Fprintf(hash, "%q %d %q %q %q\n", f.Name, f.Size, f.Version, f.Path, f.URL) // Writing to a hash cannot fail.
	}
	hash.Sum(s.Files[:0])
	if s.Table, err = t.MarshalJSON(); err != nil {
		return s, err
	}
	// What gob gives back is what the workers get, and what a later run compares with.
	var encoded bytes.Buffer
	var sent spec
	if err := gob.NewEncoder(&encoded).Encode(s); err != nil {
		return s, loaderr.New(loaderr.BadArgument, "The format cannot be sent to workers: %w", err)
	}
	return sent, gob.NewDecoder(&encoded).Decode(&sent)
}

// sameWork reports whether two specs lead to the same rows.
func (s spec) sameWork(other spec) bool {
	s.Now, s.SplitSize, s.ObjectSize, s.FanIn = other.Now, other.SplitSize, other.ObjectSize, other.FanIn
	return reflect.DeepEqual(s, other)
}

// A load is a spec made ready for use, and the folder of its work.
type load struct {
	spec
	work   staging.Folder
	table  *table.Table
	values value.Options
}

func openLoad(ctx context.Context, work staging.Folder) (*load, error) {
	s, err := staging.Load[spec](ctx, work, specName)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, loaderr.New(loaderr.NoSuchFile, "The load is not in this worker's staging: it has ended, or the folder is not shared")
	case err != nil:
		return nil, err
	case s.Protocol != protocol:
		return nil, loaderr.New(loaderr.NotSupported, "Another version of directload staged this load: give the owner and all workers the same one")
	}
	l := &load{spec: s, work: work, values: value.Options{EmptyIsNull: s.EmptyIsNull}}
	if s.Zone.Fixed {
		l.values.Zone = time.FixedZone(s.Zone.Name, s.Zone.Offset)
	} else if s.Zone.Name != "" {
		if l.values.Zone, err = time.LoadLocation(s.Zone.Name); err != nil {
			return nil, err
		}
	}
	var def table.Definition
	if err := json.Unmarshal(s.Table, &def); err != nil {
		return nil, err
	}
	l.table, err = table.New(def)
	return l, err
}
