package fileload

import (
	"cmp"
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/directload/directload"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/sinks/jsonl"
	"github.com/directload/directload/sinks/outfile"
	"github.com/directload/directload/sinks/parquet"
	"github.com/directload/directload/sinks/textfile"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/sources/bucket"
	"github.com/directload/directload/stages"
	"github.com/directload/directload/stages/text"
	"github.com/directload/directload/table"
	"github.com/directload/directload/table/value"
)

// An ExportRequest describes an export.
type ExportRequest struct {
	Table      string
	Partitions []string
	// File is a path, a URL or Standard, which writes CSV by default to Stdout.
	File   string
	Stdout io.Writer
	Format Format
}

// Export writes the rows of a table to a new file, which Load reads back to the
// same rows. The file appears whole or not at all.
func Export(ctx context.Context, db *directload.DB, r ExportRequest) (pipeline.Stats, error) {
	t, err := db.Table(r.Table)
	if err != nil {
		return pipeline.Stats{}, err
	}
	if _, err := t.LeavesOf(r.Partitions...); err != nil {
		return pipeline.Stats{}, err
	}
	to, format, err := r.destination()
	if err != nil {
		return pipeline.Stats{}, err
	}
	p := pipeline.From(sources.Records(db.Scan(ctx, r.Table, directload.Query{Partitions: r.Partitions, Allocator: pipeline.Pool})))
	switch format {
	case Parquet:
		p.To(parquet.New(to, t.Schema()))
	case JSONLines:
		p.To(jsonl.New(to))
	default:
		csv, options := text.CSV(true), textfile.Options{}
		if csv.EmptyIsNull = true; parseName(r.File).suffix == ".tsv" {
			csv.FieldTerminator = "\t"
		}
		for _, c := range t.Columns() {
			options.Names = append(options.Names, c.Name)
		}
		p.Via(bitsAsNumbers(t)).To(textfile.New(to, csv, options))
	}
	return p.Run(ctx, db.PipelineOptions())
}

func (r ExportRequest) destination() (to outfile.Destination, format Format, err error) {
	name := parseName(r.File)
	switch format = cmp.Or(r.Format, name.format); {
	case r.File == Standard:
		return outfile.Stream(r.Stdout), cmp.Or(format, CSV), nil
	case format == "":
		return nil, "", loaderr.New(loaderr.BadArgument, "The name of the file does not give its format: end it in .parquet, .csv or .jsonl, or give --format")
	case format == Parquet && name.compression != "":
		return nil, "", loaderr.New(loaderr.BadArgument, "A Parquet file is compressed inside: end its name in .parquet")
	case bucket.IsURL(r.File):
		to, err = bucket.Destination(r.File, nil)
	default:
		to, err = outfile.Local(r.File), checkIsPath(r.File)
	}
	if name.compression != "" {
		to = &compressed{Destination: to, compression: name.compression}
	}
	return to, format, err
}

// bitsAsNumbers declares BIT columns to be the unsigned integers that hold them.
func bitsAsNumbers(t *table.Table) pipeline.Stage {
	var fields []arrow.Field
	for _, c := range t.Columns() {
		if c.Type.Kind == value.KindBit {
			c.Type = value.Uint64
		}
		fields = append(fields, c.Field())
	}
	schema := arrow.NewSchema(fields, nil)
	return stages.Map("declare", func(_ context.Context, rows arrow.RecordBatch) (arrow.RecordBatch, error) {
		return array.NewRecordBatch(schema, rows.Columns(), rows.NumRows()), nil
	})
}

// compressed packs what is written to a destination.
type compressed struct {
	outfile.Destination
	compression sources.Compression
	packer      io.WriteCloser
}

func (c *compressed) Create(ctx context.Context) (err error) {
	switch c.compression {
	case sources.Gzip:
		c.packer = gzip.NewWriter(c.Destination)
	case sources.Deflate:
		c.packer = zlib.NewWriter(c.Destination)
	default:
		// With no goroutines of its own it writes nothing after a run has failed.
		if c.packer, err = zstd.NewWriter(c.Destination, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)); err != nil {
			return err
		}
	}
	return c.Destination.Create(ctx)
}

func (c *compressed) Write(data []byte) (int, error) { return c.packer.Write(data) }

func (c *compressed) Commit() error {
	if err := c.packer.Close(); err != nil {
		return err
	}
	return c.Destination.Commit()
}
