package main

import (
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
)

// runLog is what one worker ran. It is judged after the clock stops.
type runLog struct {
	entries []uint32
	// Each worker's log has cache lines of its own.
	_ [104]byte
}

func entry(index, flags uint32) uint32 { return index<<2 | flags }

// newLog touches its pages now, so that no page fault is timed.
func newLog(room int) *runLog {
	entries := make([]uint32, room)
	for at := range entries {
		entries[at] = 1
	}
	return &runLog{entries: entries[:0]}
}

func (l *runLog) record(key string, flags uint32) uint32 {
	index := indexOf(key)
	l.entries = append(l.entries, entry(index, flags))
	return index
}

func (l *runLog) run(key string, flags uint32) { l.record(key, flags) }

// runs says how many runs an entry that was offered n times may have.
type runs int

const (
	exactly runs = iota
	oneOrMore
)

// verify compares the logs with what was offered, and returns the number of items finished.
func verify(keys int, offered iter.Seq[uint32], rule runs, logs ...*runLog) (finished int, err error) {
	counts := make([]struct{ offered, ran uint32 }, keys*4)
	for e := range offered {
		counts[e].offered++
	}
	for _, log := range logs {
		finished += len(log.entries)
		for _, e := range log.entries {
			counts[e].ran++
		}
	}
	for e, count := range counts {
		least := count.offered
		if rule == oneOrMore {
			least = min(least, 1)
		}
		if count.ran < least || count.ran > count.offered {
			return 0, fmt.Errorf("key %d was due %d to %d runs, and had %d", e>>2, least, count.offered, count.ran)
		}
	}
	return finished, nil
}

const sample = 64

// witnesses show, for one key in 64, that its last add led to a run and that its runs kept apart.
type witnesses []struct {
	adds, seen   atomic.Uint32
	held, shared atomic.Bool
	_            [48]byte
}

func (w witnesses) beforeAdd(index uint32) {
	if index%sample == sample-1 {
		w[index/sample].adds.Add(1)
	}
}

func (w witnesses) duringRun(index uint32) {
	if index%sample == sample-1 {
		key := &w[index/sample]
		if key.held.Swap(true) {
			key.shared.Store(true)
		}
		key.seen.Store(key.adds.Load())
		key.held.Store(false)
	}
}

func (w witnesses) verify() error {
	for slot := range w {
		if w[slot].shared.Load() {
			return errors.New("two workers held one key at once")
		}
		if w[slot].adds.Load() != w[slot].seen.Load() {
			return fmt.Errorf("no run followed the last add of key %d", (slot+1)*sample-1)
		}
	}
	return nil
}
