package contest

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/directload/directload/pipeline"
	"github.com/directload/directload/spill"
	"github.com/directload/directload/stages/internal/badrows"
	"github.com/directload/directload/table"
)

// A replay goes through the claims a row at a time.
type replay struct {
	*Verdicts
	// taken marks the shared values that a row has won, and byFirst those won by the earliest that has them.
	taken, byFirst []byte

	// The row at hand: what it is sorted under, its claims, and with each the key of a stored row.
	under   uint64
	claims  []claim
	rowKeys [][]byte
}

func (v *Verdicts) replay(ctx context.Context, claims *spill.Sorter, sharedValues uint64) error {
	v.sorter, v.removals = v.newSorter(1), v.newSorter(1)
	p := &replay{Verdicts: v, taken: make([]byte, sharedValues/8+1), byFirst: make([]byte, sharedValues/8+1)}
	for piece, err := range claims.Pieces(ctx) {
		if err == nil {
			err = piece.Read(func(records []spill.Record) error { return p.read(ctx, records) })
		}
		if err != nil {
			return err
		}
	}
	return p.decide(ctx)
}

func (p *replay) read(ctx context.Context, records []spill.Record) error {
	for _, r := range records {
		c, under, rowKey := claimOf(r)
		if under != p.under {
			if err := p.decide(ctx); err != nil {
				return err
			}
			p.under, p.claims, p.rowKeys = under, p.claims[:0], p.rowKeys[:0]
		}
		p.claims, p.rowKeys = append(p.claims, c), append(p.rowKeys, slices.Clone(rowKey))
	}
	return nil
}

func (p *replay) decide(ctx context.Context) error {
	var deciding int
	if p.Mode == table.Replace {
		var err error
		if deciding, err = p.lastWins(ctx); err != nil {
			return err
		}
	} else {
		deciding = p.firstWins()
	}
	if deciding < 0 {
		return nil
	}
	verdict := p.claims[deciding]
	if verdict.kind == shared && !bitutil.BitIsSet(p.byFirst, int(verdict.value)) {
		verdict.first = badrows.InEarlier
	}
	if i := slices.IndexFunc(p.claims, func(c claim) bool { return c.kind == orphaned }); i >= 0 {
		verdict.orphanOf, p.orphans = p.claims[i].constraint+1, p.orphans+1
	}
	if p.rejects(verdict) {
		p.bad++
	}
	if p.withdraws(verdict) {
		p.withdrawn++
	}
	return verdict.add(ctx, p.sorter.Writer(0), verdict.position, nil)
}

func (p *replay) isTaken(c claim) bool {
	return c.kind == shared && bitutil.BitIsSet(p.taken, int(c.value))
}

func (p *replay) take() {
	for _, c := range p.claims {
		if c.kind == shared {
			bitutil.SetBit(p.taken, int(c.value))
			bitutil.SetBitTo(p.byFirst, int(c.value), c.first == pipeline.Ordinal(p.under))
		}
	}
}

// firstWins returns the claim that keeps the row out, or -1. Only a row that gets in takes its values.
func (p *replay) firstWins() int {
	deciding := slices.IndexFunc(p.claims, func(c claim) bool { return c.kind != shared || p.isTaken(c) })
	if deciding < 0 {
		p.take()
	}
	return deciding
}

// lastWins is firstWins for Replace. A good row removes all earlier ones that share a value with it, even if it is replaced in turn.
func (p *replay) lastWins(ctx context.Context) (int, error) {
	if bad := slices.IndexFunc(p.claims, p.rejects); bad >= 0 {
		return bad, nil
	}
	deciding := slices.IndexFunc(p.claims, p.isTaken)
	p.take()
	for i, c := range p.claims {
		// A row that stays hides the stored one with its primary key by itself.
		if c.kind == held && (deciding >= 0 || p.constraints[c.constraint].Key.ID != 0) {
			if _, err := p.removals.Writer(0).Add(ctx, c.leaf, p.rowKeys[i], 0, 0); err != nil {
				return 0, err
			}
		}
	}
	return deciding, nil
}
