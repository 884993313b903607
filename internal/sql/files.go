package sql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/directload/directload/internal/sql/syntax"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sinks/outfile"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/bucket"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/match"
)

// infileSource returns the objects of a URL, the matches of one pattern, or the files of a list.
func (x *execution) infileSource(statement *syntax.Load) (sources.Source, error) {
	written := string(statement.Files)
	switch {
	case statement.Local && x.engine.global(varLocalInfile) == off:
		return nil, loaderr.New(loaderr.LocalDisabled, "Loading local data is disabled: SET GLOBAL local_infile = ON allows it")
	case statement.Local && bucket.IsURL(written):
		return nil, syntax.NotSupported("A bucket with LOCAL (use REMOTE_OSS)")
	case statement.Local && x.connection.client.Local != nil:
		return x.connection.client.Local(written)
	case statement.Local && strings.Contains(written, ","):
		return nil, syntax.NotSupported("A list of files with LOCAL")
	case statement.Remote || bucket.IsURL(written):
		return bucket.Source(written, nil)
	case strings.ContainsAny(written, "?*[]"):
		return sources.Files(written), nil
	}
	names := strings.Split(written, ",")
	for i, name := range names {
		names[i] = strings.Trim(name, " ")
	}
	return sources.Files(names...), nil
}

// locationSource returns the files of FROM FILES.
func locationSource(statement *syntax.LoadFiles) (source sources.Source, err error) {
	location := string(statement.Location)
	if source = sources.Files(strings.TrimPrefix(location, "file://")); bucket.IsURL(location) {
		if source, err = bucket.Source(location, nil); err != nil {
			return nil, err
		}
	}
	pattern, err := regexp.Compile(string(statement.Pattern))
	if err != nil {
		return nil, loaderr.New(loaderr.BadArgument, "Incorrect PATTERN: %w", err)
	}
	return vetted{source, func(objects []sources.Object) ([]sources.Object, error) {
		if objects = slices.DeleteFunc(objects, func(o sources.Object) bool { return !pattern.MatchString(o.Name) }); len(objects) == 0 {
			return nil, loaderr.New(loaderr.NoSuchFile, "No file matches PATTERN %s", loaderr.Quote(pattern.String()))
		}
		return objects, nil
	}}, nil
}

// givingColumns returns a source that fails, even if its files are empty, unless
// each column that needs a value is given or comes from the file's folders.
func givingColumns(source sources.Source, t *table.Table, given []string) sources.Source {
	return vetted{source, func(objects []sources.Object) ([]sources.Object, error) {
		for _, object := range objects {
			names := slices.Clone(given)
			for _, segment := range match.Segments(object.Name) {
				if c := match.Column(t, segment.Key); c != match.Dropped {
					names = append(names, t.Columns()[c].Name)
				}
			}
			if err := t.CheckOmitted(names); err != nil {
				return nil, err
			}
		}
		return objects, nil
	}}
}

// A vetted source has its list narrowed or refused.
type vetted struct {
	sources.Source
	vet func([]sources.Object) ([]sources.Object, error)
}

func (v vetted) Pace() sources.Pace { return sources.PaceOf(v.Source) }

func (v vetted) List(ctx context.Context) ([]sources.Object, error) {
	objects, err := v.Source.List(ctx)
	if err != nil {
		return nil, err
	}
	return v.vet(objects)
}

func destinationOf(name string) (outfile.Destination, error) {
	if bucket.IsURL(name) {
		return bucket.Destination(name, nil)
	}
	return outfile.Local(name), nil
}
