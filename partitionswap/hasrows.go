package partitionswap

// HasRows reports whether Stored could find any key in a leaf.
func (h *Hidden) HasRows(leaf int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.base(leaf).Runs) > 0
}
