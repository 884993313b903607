package partitionswap

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/directload/directload/loaderr"
	"github.com/directload/directload/table"
)

// A Label records a load that must happen only once. It belongs to a table, and
// lasts until that is dropped or the load is reverted.
type Label struct {
	Name string `json:"name"`
	// Inputs tell the load's input from any other, in order.
	Inputs []LabelInput `json:"inputs"`
	Rows   int64        `json:"rows"`
	Time   time.Time    `json:"time"`
}

// A LabelInput is a file's name, and its size and version.
type LabelInput struct {
	Name    []byte `json:"name"`
	Version string `json:"version"`
}

// labelKey with no name is the start of a table's labels. They are many, so they are not held in memory.
func labelKey(table uint64, name string) []byte {
	return append(binary.BigEndian.AppendUint64(recordKey(labelRecord), table), name...)
}

func readLabel(db *pebble.DB, table uint64, name string) (*Label, error) {
	record, closer, err := db.Get(labelKey(table, name))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	label := &Label{}
	return label, cmp.Or(json.Unmarshal(record, label), closer.Close())
}

// Label returns the table's label with a name, or nil if no load has it.
func (h *Hidden) Label(name string) (label *Label, err error) {
	if err := table.CheckName(name); err != nil {
		return nil, err
	}
	err = h.tx.store.use(func(db *pebble.DB) error {
		label, err = readLabel(db, h.entry.id, name)
		return err
	})
	return label, err
}

// SetLabel makes the swap record a label, and fail if the table has one of that name by then.
func (h *Hidden) SetLabel(label Label) error {
	if err := table.CheckName(label.Name); err != nil {
		return err
	}
	return h.alone("A label", func() { h.tx.label = &label })
}

// alone changes how the swap commits, which a write inside a transaction cannot.
func (h *Hidden) alone(feature string, change func()) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.ownsTx {
		return loaderr.New(loaderr.NotSupported, "%s is not supported inside a transaction", feature)
	}
	change()
	return nil
}

// write runs within a commit, where no other can take the name meanwhile.
func (l *Label) write(db *pebble.DB, batch *pebble.Batch, table uint64) error {
	if taken, err := readLabel(db, table, l.Name); err != nil || taken != nil {
		return cmp.Or(err, error(loaderr.New(loaderr.LabelTaken, "Label %s was taken by a load of other partitions while this one ran", loaderr.Quote(l.Name))))
	}
	record, err := json.Marshal(l)
	return cmp.Or(err, batch.Set(labelKey(table, l.Name), record, nil))
}
