package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/directload/directload"
	"github.com/directload/directload/loaderr"
)

// refreshFlags are those of a load into a table that is in use.
type refreshFlags struct {
	Overwrite    bool      `group:"Refreshing" help:"Replace rows. On a partitioned table it needs --partition or --scope."`
	Scope        string    `group:"Refreshing" enum:",loaded,all" default:"" placeholder:"NAME" help:"What --overwrite replaces: loaded for the partitions that receive rows, or all."`
	AllowEmpty   bool      `group:"Refreshing" help:"Let an input with no good row overwrite."`
	MinRows      int64     `group:"Refreshing" placeholder:"N" help:"Refuse a load of fewer rows."`
	MaxShrink    *share    `group:"Refreshing" placeholder:"SHARE" help:"Refuse to lose more than this share of the rows overwritten, as in 20% or 0.2."`
	Label        string    `group:"Refreshing" placeholder:"NAME" help:"Load only once: run again with the same label and input, it changes nothing."`
	KeepPrevious retention `group:"Refreshing" placeholder:"DURATION" help:"Keep what the load replaces for 'directload revert', as in 12h or 7d."`
}

func (f refreshFlags) apply(o *directload.LoadOptions) error {
	o.AllowEmpty, o.MinRows, o.MaxShrink = f.AllowEmpty, f.MinRows, (*float64)(f.MaxShrink)
	o.Label, o.KeepPrevious = f.Label, time.Duration(f.KeepPrevious)
	switch {
	case f.Overwrite:
		o.Overwrite = map[string]directload.Overwrite{"": directload.OverwriteNamed, "loaded": directload.OverwriteLoaded, "all": directload.OverwriteAll}[f.Scope]
	case f.Scope != "":
		return loaderr.New(loaderr.BadArgument, "--scope needs --overwrite")
	}
	return nil
}

// inFlags words the library's advice for the command.
var inFlags = strings.NewReplacer(
	"name them, or choose those that receive rows, or all with none named", "give one of --partition NAMES, --scope loaded and --scope all",
	"allow an empty overwrite to remove them", "give --allow-empty to remove them")

// A share is from 0 to 1. A bare 1 could mean all or one percent, so it needs its sign.
type share float64

func (s *share) UnmarshalText(text []byte) error {
	digits, percent := strings.CutSuffix(string(text), "%")
	v, err := strconv.ParseFloat(digits, 64)
	if percent {
		v /= 100
	}
	if *s = share(v); err != nil || !(v >= 0 && v < 1 || percent && v == 1) {
		return errors.New("write a percentage such as 20%, or a fraction below 1 such as 0.2")
	}
	return nil
}

// A retention is a duration, or a number of days.
type retention time.Duration

func (r *retention) UnmarshalText(text []byte) error {
	spelled, unit := string(text), time.Duration(1)
	if days, ok := strings.CutSuffix(spelled, "d"); ok {
		spelled, unit = days+"h", 24
	}
	d, err := time.ParseDuration(spelled)
	if *r = retention(d * unit); err != nil || d < 0 || d*unit/unit != d {
		return errors.New("write a duration such as 30m, 12h or 7d")
	}
	return nil
}

type revertCommand struct {
	Table     string   `required:"" placeholder:"NAME" help:"The table."`
	Partition []string `placeholder:"NAMES" help:"Put back only these partitions."`
	databaseFlags
	directoryFlags
}

// Help is the long description, for kong.
func (*revertCommand) Help() string {
	return `The earlier rows come back in one swap, and the load's label is free again. It refuses if the partitions have been written since.

Examples:

  directload load --table sales --partition jan --overwrite --keep-previous 2d jan.csv
  directload revert --table sales`
}

// Run is called by kong.
func (c *revertCommand) Run(ctx context.Context, in *invocation) error {
	engine, err := in.open()
	if err != nil {
		return err
	}
	done, err := engine.Reader().In(c.database()).Revert(ctx, c.Table, c.Partition...)
	if err != nil {
		return err
	}
	where := loaderr.Quote(c.Table)
	if done.Partitions[0] != "" {
		where = loaderr.Quote(strings.Join(done.Partitions, ", ")) + " of " + where
	}
	message := fmt.Sprintf("Reverted the load of %s: %s back in %s\n", done.Time.Format(time.RFC3339), counted(done.Rows, "row"), where)
	if done.Label != "" {
		message += "Label " + loaderr.Quote(done.Label) + " is free again\n"
	}
	_, err = fmt.Fprint(in.Out, message)
	return err
}
