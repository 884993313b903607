// Package staging is the place that the owner of a load and its workers share: a folder of a bucket, or of a file system.
package staging

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"hash/crc32"
	"io"
	"strings"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/sources/bucket"
)

// A Store holds objects, each of which appears whole or not at all. Its methods are those of a bucket.Folder.
type Store interface {
	Put(ctx context.Context, name string, data []byte) error
	Open(ctx context.Context, name string, offset, length int64) (io.ReadCloser, error)
	List(ctx context.Context, subfolder string) ([]string, error)
	Remove(ctx context.Context, name string) error
	RemoveAll(ctx context.Context, subfolder string) error
}

// Open returns the store at a URL, and a URL of it that holds no secret.
func Open(url string) (_ Store, public string, err error) {
	if path, ok := strings.CutPrefix(url, "file://"); ok {
		store, err := openShared(path)
		return store, url, err
	}
	if !bucket.IsURL(url) {
		return nil, "", loaderr.New(loaderr.BadArgument, "Staging must be the URL of a bucket or of a shared folder, as in s3://bucket/staging or file:///mnt/shared")
	}
	if public, err = bucket.WithoutKeys(url); err != nil {
		return nil, "", err
	}
	store, err := bucket.OpenFolder(url, nil)
	return store, public, err
}

// A Folder is the part of a store that one load may touch.
type Folder struct {
	Store Store
	Path  string
}

// Sub returns a folder within f.
func (f Folder) Sub(name string) Folder { return Folder{f.Store, f.Path + "/" + name} }

// Put makes or replaces an object.
func (f Folder) Put(ctx context.Context, name string, data []byte) error {
	return f.Store.Put(ctx, f.Sub(name).Path, data)
}

// ReadAt fills data with the bytes of an object from offset on.
func (f Folder) ReadAt(ctx context.Context, name string, data []byte, offset int64) error {
	return f.read(ctx, name, offset, int64(len(data)), func(body io.Reader) error {
		_, err := io.ReadFull(body, data)
		return err
	})
}

// read starts again a few times if a body breaks off. The store has its own tries for a request.
func (f Folder) read(ctx context.Context, name string, offset, length int64, take func(io.Reader) error) (err error) {
	for range 3 {
		body, openErr := f.Store.Open(ctx, f.Sub(name).Path, offset, length)
		if openErr != nil {
			return openErr
		}
		err = take(body)
		if _ = body.Close(); err == nil || ctx.Err() != nil { // It was only read.
			return err
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return f.Damaged(name)
	}
	return loaderr.New(loaderr.ReadFailed, "Cannot read %s in staging: %w", loaderr.Quote(f.Sub(name).Path), err)
}

// Damaged returns the error for an object that is not as it was written.
func (f Folder) Damaged(name string) error {
	return loaderr.New(loaderr.Corrupt, "Object %s in staging is damaged: load again", loaderr.Quote(f.Sub(name).Path))
}

// List returns the names of all objects beneath the folder.
func (f Folder) List(ctx context.Context) ([]string, error) { return f.Store.List(ctx, f.Path) }

// Remove removes an object, if there is one.
func (f Folder) Remove(ctx context.Context, name string) error {
	return f.Store.Remove(ctx, f.Sub(name).Path)
}

// RemoveAll removes the folder.
func (f Folder) RemoveAll(ctx context.Context) error { return f.Store.RemoveAll(ctx, f.Path) }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Seal appends the checksum of data from an index on.
func Seal(data []byte, from int) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data[from:], castagnoli))
}

// Unseal returns sealed bytes without their checksum, if that is right.
func Unseal(sealed []byte) (data []byte, ok bool) {
	end := len(sealed) - crc32.Size
	if end < 0 {
		return nil, false
	}
	return sealed[:end], binary.LittleEndian.Uint32(sealed[end:]) == crc32.Checksum(sealed[:end], castagnoli)
}

// Save stores a value by gob, which unlike JSON keeps text that is not UTF-8.
func Save[T any](ctx context.Context, f Folder, name string, value T) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return err
	}
	return f.Put(ctx, name, Seal(encoded.Bytes(), 0))
}

// Load returns what Save stored. If there is nothing, the error is fs.ErrNotExist.
func Load[T any](ctx context.Context, f Folder, name string) (value T, _ error) {
	var sealed []byte
	err := f.read(ctx, name, 0, -1, func(body io.Reader) (err error) {
		sealed, err = io.ReadAll(body)
		return err
	})
	if err != nil {
		return value, err
	}
	encoded, ok := Unseal(sealed)
	if !ok {
		return value, f.Damaged(name)
	}
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&value); err != nil {
		return value, loaderr.New(loaderr.NotSupported, "Another program staged this load: give the owner and all workers the same one (%w)", err)
	}
	return value, nil
}
