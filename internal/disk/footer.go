package disk

import (
	"encoding/binary"
	"fmt"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// checkVersion refuses an SSTable of a version that the store does not write. The
// footer of version 4 has no checksum, and Pebble panics if damage makes it say 5.
func checkVersion(file vfs.File) error {
	const fromEnd = 12
	info, err := file.Stat()
	if err != nil || info.Size() < fromEnd {
		return err
	}
	var field [4]byte
	if _, err := file.ReadAt(field[:], info.Size()-fromEnd); err != nil {
		return err
	}
	if version := binary.LittleEndian.Uint32(field[:]); version != 4 && version != 6 {
		return fmt.Errorf("%s does not end as an SSTable of ours does", info.Name())
	}
	return nil
}
