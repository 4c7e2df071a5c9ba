package main

import "math/rand/v2"

// version is all that tells one state of an object from another, apart from text of fixed width.
type version struct {
	generation int32
	// flipped alternates with each update to the status.
	flipped bool
	// These tell the operator that no later spec, or status, will come.
	lastSpec, lastStatus bool
}

type update struct {
	object int32
	spec   bool
	version
}

// history is the first state of every object, and the updates that follow.
type history struct {
	listed  []version
	updates []update
}

// newHistory is the same in every process. The last update is to a spec, so that even a gated
// operator must read them all; it is to the middle object, which is neither end of a backlog.
func newHistory(objects, updates int) *history {
	h := &history{make([]version, objects), make([]update, updates)}
	random := rand.New(rand.NewPCG(1, 2))
	specsLeft, statusesLeft := make([]int32, objects), make([]int32, objects)
	for n := range h.updates {
		u := &h.updates[n]
		u.object, u.spec = random.Int32N(int32(objects)), (updates-1-n)%10 == 0
		if n == updates-1 {
			u.object = int32(objects / 2)
		}
		if u.spec {
			specsLeft[u.object]++
		} else {
			statusesLeft[u.object]++
		}
	}
	for object := range h.listed {
		h.listed[object] = version{1, false, specsLeft[object] == 0, statusesLeft[object] == 0}
	}
	current := append([]version(nil), h.listed...)
	for n := range h.updates {
		u := &h.updates[n]
		v := &current[u.object]
		if u.spec {
			specsLeft[u.object]--
			v.generation, v.lastSpec = v.generation+1, specsLeft[u.object] == 0
		} else {
			statusesLeft[u.object]--
			v.flipped, v.lastStatus = !v.flipped, statusesLeft[u.object] == 0
		}
		u.version = *v
	}
	return h
}
