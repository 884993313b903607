package spill

import (
	"slices"
	"time"

	"github.com/directload/directload/internal/osmem"
)

// idlePages are those of ended sorts. They take only what no sorter has claimed of the area.
type idlePages struct {
	pages  [][]byte
	size   int64
	linger time.Duration
	expiry *time.Timer
}

// KeepPages makes the area hold on to a sort's memory for a while, where it would go back to the system at once.
// Fresh memory is slow at its first touch, so this suits one sort after another.
func (a *Area) KeepPages(linger time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.idle.linger = linger
}

func (a *Area) allocate(size int) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.idle.pages, func(page []byte) bool { return len(page) == size })
	if i < 0 {
		return osmem.Allocate(size)
	}
	return a.idle.take(i), nil
}

func (a *Area) free(page []byte) {
	a.mu.Lock()
	idle := &a.idle
	if idle.linger == 0 || len(page) == 0 || len(page) > largestPage {
		a.mu.Unlock()
		osmem.Free(page)
		return
	}
	defer a.mu.Unlock()
	if idle.pages, idle.size = append(idle.pages, page), idle.size+int64(len(page)); idle.expiry != nil {
		idle.expiry.Stop()
	}
	idle.expiry = time.AfterFunc(idle.linger, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		idle.trim(0)
	})
}

func (p *idlePages) take(i int) []byte {
	page := p.pages[i]
	p.pages, p.size = slices.Delete(p.pages, i, i+1), p.size-int64(len(page))
	return page
}

func (p *idlePages) trim(most int64) {
	for p.size > max(most, 0) {
		osmem.Free(p.take(0))
	}
}
