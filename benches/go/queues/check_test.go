package main

import (
	"slices"
	"testing"
)

func TestLostAndDoubledItemsFail(t *testing.T) {
	offered := slices.Values([]uint32{entry(0, 0), entry(0, 0), entry(1, 0)})
	for _, c := range []struct {
		ran  []int
		rule runs
		ok   bool
	}{
		{[]int{0, 1}, oneOrMore, true},
		{[]int{0, 1}, exactly, false},
		{[]int{0, 0}, oneOrMore, false},
		{[]int{0, 1, 1}, oneOrMore, false},
	} {
		log := newLog(0)
		for _, index := range c.ran {
			log.record(shortKey(index), 0)
		}
		if _, err := verify(2, offered, c.rule, log); (err == nil) != c.ok {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAnAddAfterTheLastRunFails(t *testing.T) {
	w := make(witnesses, 1)
	w.beforeAdd(63)
	w.duringRun(63)
	if err := w.verify(); err != nil {
		t.Fatal(err)
	}
	w.beforeAdd(63)
	if w.verify() == nil {
		t.Error("the lost add went unnoticed")
	}
}
