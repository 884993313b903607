package partitionswap

// Borrow returns a snapshot of the same moment, which is good while s is open. Closing it leaves s open.
func (s *Snapshot) Borrow() *Snapshot {
	return &Snapshot{store: s.store, version: s.version, own: s.own, ownRows: s.ownRows}
}
