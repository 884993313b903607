//go:build !linux

package sstfile

import "github.com/cockroachdb/pebble/v2/vfs"

func skipCache(vfs.File, bool) {}
