package dpbeam

import (
	"bytes"
	"encoding/gob"
	"errors"
	"slices"

	"github.com/dphist/dphist/internal/bound"
	"github.com/dphist/dphist/internal/count"
)

// A sum is what a pass makes of some rows, so that sums are shuffled and rows are not.
type sum struct {
	rows  count.Accumulator // nil in a pass for sizes
	loss  bound.Loss
	sizes bound.Sizes
	// shares has the numbers of the pieces that were added or, with a user, of the groups of people.
	shares []int
}

func newSum(rows count.Accumulator) *sum { return &sum{rows: rows, sizes: bound.Sizes{}} }

// A sentSum is a sum on its way between processes.
type sentSum struct {
	Rows   []byte
	Loss   bound.Loss
	Sizes  bound.Sizes
	Shares []int
}

func (s *sum) marshal() (data []byte, err error) {
	sent := sentSum{Loss: s.loss, Sizes: s.sizes, Shares: s.shares}
	if s.rows != nil {
		if sent.Rows, err = s.rows.MarshalBinary(); err != nil {
			return nil, err
		}
	}
	var encoded bytes.Buffer
	err = gob.NewEncoder(&encoded).Encode(sent)
	return encoded.Bytes(), err
}

// merge adds a marshalled sum. No bytes stand for an empty one.
func (s *sum) merge(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	var sent sentSum
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&sent); err != nil {
		return err
	}
	s.loss.Add(sent.Loss)
	s.sizes.Add(sent.Sizes)
	s.shares = append(s.shares, sent.Shares...)
	if s.rows == nil {
		return nil
	}
	return s.rows.MergeBinary(sent.Rows)
}

// check wants no share twice, and each of those below needed. The noise would not hide
// a person whom a runner had counted twice.
func (s *sum) check(needed int) error {
	distinct := slices.Compact(slices.Sorted(slices.Values(s.shares)))
	if len(distinct) < len(s.shares) {
		return errors.New("the runner counted some rows twice, so nothing was released or spent: run it in an exactly-once mode")
	}
	if below, _ := slices.BinarySearch(distinct, needed); below < needed {
		return errors.New("the runner lost some rows, so nothing was released or spent")
	}
	return nil
}
