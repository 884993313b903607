package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/directload/directload/internal/column"
	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sources"
	"github.com/directload/directload/table/value"
)

const (
	// tailSize is what the first request takes from a file's end: most footers, and all of a small file.
	tailSize = 64 << 10
	// trailerSize is the footer's length and the magic after it.
	trailerSize = 8
)

// A footer describes one file.
type footer struct {
	object sources.Object
	tail   []byte
	meta   *metadata.FileMetaData
	fields []field
	leaves []leaf
}

// A field is a top-level column of a file.
type field struct {
	index int
	name  string
	typ   value.Type
	// leaves are the Parquet columns that it is stored in.
	leaves []int
	nested bool
	// flat is its type in Arrow, if a flatColumn can read it.
	flat arrow.DataType
}

func readFooter(ctx context.Context, source sources.Source, object sources.Object) (*footer, error) {
	f := &footer{object: object}
	return f, guard(object, func() error {
		encoded, err := f.fetch(ctx, source)
		if err != nil {
			return err
		}
		if f.meta, err = metadata.NewFileMetaData(encoded, nil); err != nil {
			return err
		}
		f.meta.SetSourceFileSize(object.Size)
		if f.meta.IsSetEncryptionAlgorithm() {
			return errEncrypted(object)
		}
		var rows int64
		for _, group := range f.meta.RowGroups {
			if rows += group.NumRows; group.NumRows < 0 {
				return errors.New("a row group has a negative number of rows")
			}
		}
		if rows != f.meta.NumRows {
			return fmt.Errorf("its footer counts %d rows, and its row groups %d", f.meta.NumRows, rows)
		}
		return f.describeFields()
	})
}

func (f *footer) fetch(ctx context.Context, source sources.Source) ([]byte, error) {
	if f.object.Size < 0 {
		return nil, refusal(f.object, loaderr.NotSupported, "Parquet is read from its end, which a stream does not allow: save it to a file first")
	}
	f.tail = make([]byte, min(f.object.Size, tailSize))
	if err := sources.ReadAt(ctx, source, f.object, f.tail, f.object.Size-int64(len(f.tail))); err != nil {
		return nil, err
	}
	end := len(f.tail) - trailerSize
	switch {
	case end >= 0 && string(f.tail[end+4:]) == "PARE":
		return nil, errEncrypted(f.object)
	case end < 0 || string(f.tail[end+4:]) != "PAR1":
		return nil, refusal(f.object, loaderr.ReadFailed, "The file does not end as Parquet does: it is cut short, compressed as a whole, or of another format")
	}
	size := int64(binary.LittleEndian.Uint32(f.tail[end:]))
	switch {
	case size <= int64(end):
		return f.tail[end-int(size) : end], nil
	case size > f.object.Size-trailerSize:
		return nil, errors.New("its footer is longer than the file")
	}
	encoded := make([]byte, size)
	return encoded, sources.ReadAt(ctx, source, f.object, encoded, f.object.Size-trailerSize-size)
}

// describeFields also rewrites the schema, so that arrow-go hands over as they are
// stored the leaves that it would convert slowly, or not for every value.
func (f *footer) describeFields() error {
	written, elements := f.meta.Schema, f.meta.FileMetaData.Schema
	for _, element := range elements[1:] {
		if element.GetNumChildren() > 0 || !element.IsSetType() {
			continue
		}
		l := leafOf(written.Column(len(f.leaves)))
		if f.leaves = append(f.leaves, l); l.stored {
			element.LogicalType, element.ConvertedType = nil, nil
		}
		if element.Type.String() == "INT96" {
			const fixedLenByteArray = 7
			*element.Type, element.TypeLength = fixedLenByteArray, new(int32(int96Size))
		}
	}
	root, err := schema.FromParquet(elements)
	if err != nil {
		return err
	}
	// A writer's note of its Arrow types would only bring dictionaries and views.
	f.meta.Schema, f.meta.FileMetaData.KeyValueMetadata = schema.NewSchema(root.(*schema.GroupNode)), nil
	manifest, err := pqarrow.NewSchemaManifest(f.meta.Schema, nil, nil)
	if err != nil {
		return refusal(f.object, loaderr.NotSupported, "A column of the Parquet file has a type that is not supported: "+err.Error())
	}
	for i, top := range manifest.Fields {
		described := field{index: i, name: top.Field.Name, typ: value.JSON, leaves: leavesOf(top), nested: len(top.Children) > 0}
		if !described.nested {
			described.typ = f.leaves[top.ColIndex].typ
			if width, ok := flatWidths[f.meta.Schema.Column(top.ColIndex).PhysicalType()]; ok && width == column.Width(top.Field.Type) {
				described.flat = top.Field.Type
			}
		}
		f.fields = append(f.fields, described)
	}
	return nil
}

func leavesOf(f pqarrow.SchemaField) (leaves []int) {
	if len(f.Children) == 0 {
		return []int{f.ColIndex}
	}
	for _, child := range f.Children {
		leaves = slices.Concat(leaves, leavesOf(child))
	}
	return leaves
}

func refusal(object sources.Object, code loaderr.Code, message string) error {
	return &loaderr.Error{Code: code, Message: message, File: object.Name}
}

func errEncrypted(object sources.Object) error {
	return refusal(object, loaderr.NotSupported, "Encrypted Parquet is not supported: write the file again without encryption")
}

// guard runs arrow-go, which panics on some files, and names the file in whatever goes wrong.
func guard(object sources.Object, f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		var numbered *loaderr.Error
		switch {
		case err == nil, errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		case errors.As(err, &numbered):
			err = numbered
		case err.Error() == "invalid logical type":
			err = refusal(object, loaderr.NotSupported, "A column of the Parquet file has an unknown logical type: write it again with a plain one")
		default:
			err = &loaderr.Error{Code: loaderr.ReadFailed, Message: "The Parquet file is damaged: " + err.Error(), File: object.Name, Cause: err}
		}
	}()
	return f()
}
