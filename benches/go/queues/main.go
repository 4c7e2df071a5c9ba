// Command queues runs one queue workload on one Go subject: `queues SUBJECT < PLAN`.
//
// It mirrors the Rust harness, whose runner writes the plan.
package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
)

type plan struct {
	kind                             string
	metrics, batched                 bool
	keyOf                            func(index int) string
	keys, rounds, producers, workers int
	// The key of each add; for timers, the delay of each key in microseconds.
	order []uint32
}

func readPlan(input io.Reader) (*plan, error) {
	var p plan
	var shape string
	var length int
	buffered := bufio.NewReader(input)
	_, err := fmt.Fscanln(buffered, &p.kind, &p.metrics, &p.batched, &shape, &p.keys, &p.rounds, &p.producers, &p.workers, &length)
	if err != nil {
		return nil, fmt.Errorf("reading the plan: %w", err)
	}
	if p.keyOf = shapes[shape]; p.keyOf == nil {
		return nil, fmt.Errorf("no keys of the shape %q", shape)
	}
	p.order = make([]uint32, length)
	return &p, binary.Read(buffered, binary.LittleEndian, p.order)
}

// share is the part of the order that one producer offers, and where that part starts.
func (p *plan) share(producer int) (int, []uint32) {
	start := len(p.order) * producer / p.producers
	return start, p.order[start : len(p.order)*(producer+1)/p.producers]
}

type figures map[string]float64

var workloads = map[string]func(*plan, func() subject) (figures, error){
	"Cycle":    cycle,
	"Storm":    storm,
	"Pipeline": pipeline,
	"Tail":     pipeline,
	"Mixed":    mixed,
	"Events":   events,
	"Memory":   memory,
	"Timers":   timers,
	"Wake":     wake,
}

func run() (figures, error) {
	if len(os.Args) != 2 {
		return nil, errors.New("expected SUBJECT, and a plan on standard input")
	}
	p, err := readPlan(os.Stdin)
	if err != nil {
		return nil, err
	}
	workload, newSubject := workloads[p.kind], subjects[os.Args[1]]
	if workload == nil || newSubject == nil {
		return nil, fmt.Errorf("no subject %q for the workload %q", os.Args[1], p.kind)
	}
	return workload(p, func() subject { return newSubject(p) })
}

func main() {
	result, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	for metric, value := range result {
		fmt.Printf("%s %f\n", metric, value)
	}
}
