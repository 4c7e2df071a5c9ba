package main

import (
	"errors"
	"iter"
	"runtime"
	"slices"
	"sync"
	"time"

	"keyq/benches/measure"
)

func throughput(elapsed time.Duration, offered, finished int) figures {
	return figures{"ns": float64(elapsed) / float64(offered), "offered": float64(offered), "finished": float64(finished)}
}

func eachKey(p *plan, rounds int) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for n := 0; n < p.keys*rounds && yield(entry(uint32(n%p.keys), 0)); n++ {
		}
	}
}

func eachAdd(p *plan, flags func(position int) uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for n := 0; n < len(p.order) && yield(entry(p.order[n], flags(n))); n++ {
		}
	}
}

func noFlags(int) uint32 { return 0 }

// batchSize is the most keys in one call, in the -batch workloads.
const batchSize = 32

// batchAdder is nil unless the workload is in batches and the subject can add one.
func batchAdder(p *plan, q subject) func(keys []string) {
	if adder, ok := q.(interface{ addBatch(keys []string) }); ok && p.batched {
		return adder.addBatch
	}
	return nil
}

func take(q subject, count int, run func(string, uint32)) {
	for range count {
		q.runOne(run)
	}
}

func work(q subject, run func(string, uint32)) {
	for q.runOne(run) {
	}
}

// drain closes the queue, and logs whatever is still in it.
func drain(q subject, log *runLog) {
	q.close()
	work(q, log.run)
}

// start reads the clock after a collection, so that the garbage of setting up is not timed.
func start() time.Time {
	runtime.GC()
	return time.Now()
}

func produce(p *plan, producer func(number int)) time.Time {
	var producers sync.WaitGroup
	began := start()
	for number := range p.producers {
		producers.Go(func() { producer(number) })
	}
	producers.Wait()
	return began
}

// flow runs producers against workers, from the first add until the last worker has left.
func flow(p *plan, q subject, producer func(number int), onRun func(index uint32)) (time.Duration, []*runLog) {
	var workers sync.WaitGroup
	var logs []*runLog
	for range p.workers {
		log := newLog(len(p.order))
		logs = append(logs, log)
		workers.Go(func() { work(q, func(key string, flags uint32) { onRun(log.record(key, flags)) }) })
	}
	began := produce(p, producer)
	q.close()
	workers.Wait()
	return time.Since(began), logs
}

func cycle(p *plan, newSubject func() subject) (figures, error) {
	q, keys, log := newSubject(), p.allKeys(), newLog(p.keys*p.rounds)
	addBatch, began := batchAdder(p, q), start()
	for range p.rounds {
		if addBatch != nil {
			for batch := range slices.Chunk(keys, batchSize) {
				addBatch(batch)
			}
		} else {
			for _, key := range keys {
				q.add(key)
			}
		}
		take(q, len(keys), log.run)
	}
	elapsed := time.Since(began)
	drain(q, log)
	finished, err := verify(p.keys, eachKey(p, p.rounds), exactly, log)
	return throughput(elapsed, p.keys*p.rounds, finished), err
}

func storm(p *plan, newSubject func() subject) (figures, error) {
	q, keys, log := newSubject(), p.allKeys(), newLog(p.keys)
	for _, key := range keys {
		q.add(key)
	}
	q.settle()
	began := produce(p, func(number int) {
		_, share := p.share(number)
		for range p.rounds {
			for _, index := range share {
				q.add(keys[index])
			}
		}
	})
	q.settle()
	drain(q, log)
	elapsed := time.Since(began)
	finished, err := verify(p.keys, eachKey(p, 1), exactly, log)
	return throughput(elapsed, len(p.order)*p.rounds, finished), err
}

func pipeline(p *plan, newSubject func() subject) (figures, error) {
	q, keys, witness := newSubject(), p.allKeys(), make(witnesses, p.keys/sample)
	var times []time.Duration
	if p.kind == "Tail" {
		times = make([]time.Duration, len(p.order))
	}
	epoch := time.Now()
	elapsed, logs := flow(p, q, func(number int) {
		first, share := p.share(number)
		if addBatch := batchAdder(p, q); addBatch != nil {
			batch := make([]string, batchSize)
			for indexes := range slices.Chunk(share, batchSize) {
				for at, index := range indexes {
					witness.beforeAdd(index)
					batch[at] = keys[index]
				}
				addBatch(batch[:len(indexes)])
			}
			return
		}
		for at, index := range share {
			witness.beforeAdd(index)
			if times == nil {
				q.add(keys[index])
				continue
			}
			began := time.Since(epoch)
			q.add(keys[index])
			times[first+at] = time.Since(epoch) - began
		}
	}, witness.duringRun)
	finished, err := verify(p.keys, eachAdd(p, noFlags), oneOrMore, logs...)
	result := throughput(elapsed, len(p.order), finished)
	if times != nil {
		result["p999-ns"] = measure.Quantile(times, 0.999)
	}
	return result, errors.Join(err, witness.verify())
}

// mixed must not wait in a take: after an add that coalesced, there may be no item for it.
func mixed(p *plan, newSubject func() subject) (figures, error) {
	q, keys, witness := newSubject(), p.allKeys(), make(witnesses, p.keys/sample)
	taker, ok := q.(interface {
		tryRunOne(run func(string, uint32))
	})
	if !ok {
		return nil, errors.New("this subject cannot take without waiting")
	}
	var logs []*runLog
	for range p.producers + 1 {
		logs = append(logs, newLog(len(p.order)/p.producers+1))
	}
	runInto := func(log *runLog) func(string, uint32) {
		return func(key string, flags uint32) { witness.duringRun(log.record(key, flags)) }
	}
	began := produce(p, func(number int) {
		_, share := p.share(number)
		run := runInto(logs[number])
		for _, index := range share {
			witness.beforeAdd(index)
			q.add(keys[index])
			taker.tryRunOne(run)
		}
	})
	q.close()
	work(q, runInto(logs[p.producers]))
	elapsed := time.Since(began)
	finished, err := verify(p.keys, eachAdd(p, noFlags), oneOrMore, logs...)
	return throughput(elapsed, len(p.order), finished), errors.Join(err, witness.verify())
}

func events(p *plan, newSubject func() subject) (figures, error) {
	q, keys := newSubject(), p.allKeys()
	flags := func(position int) uint32 { return uint32(position % 4) }
	elapsed, logs := flow(p, q, func(number int) {
		first, share := p.share(number)
		for at, index := range share {
			q.addEvent(keys[index], flags(first+at))
		}
	}, func(uint32) {})
	expected := flags
	if !q.carriesSentinels() {
		expected = noFlags
	}
	finished, err := verify(p.keys, eachAdd(p, expected), exactly, logs...)
	return throughput(elapsed, len(p.order), finished), err
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func memory(p *plan, newSubject func() subject) (figures, error) {
	log := newLog(p.keys)
	before := liveHeap()
	q := newSubject()
	for index := range p.keys {
		q.add(p.keyOf(index))
	}
	q.settle()
	full := liveHeap() - before
	take(q, p.keys, log.run)
	kept := liveHeap() - before
	drain(q, log)
	_, err := verify(p.keys, eachKey(p, 1), exactly, log)
	return figures{"bytes-per-key": full / float64(p.keys), "kept-bytes": kept}, err
}

// Lateness is taken from one timer in this many, which keeps clock reads out of the cost.
const timerSample = 16

func timers(p *plan, newSubject func() subject) (figures, error) {
	q, keys, log := newSubject(), p.allKeys(), newLog(p.keys)
	due := make([]time.Duration, (p.keys+timerSample-1)/timerSample)
	late := slices.Clone(due)
	var worker sync.WaitGroup
	began, cpuBefore := start(), measure.CPU()
	worker.Go(func() {
		take(q, p.keys, func(key string, flags uint32) {
			if index := log.record(key, flags); index%timerSample == 0 {
				late[index/timerSample] = time.Since(began) - due[index/timerSample]
			}
		})
	})
	for index, key := range keys {
		delay := time.Duration(p.order[index]) * time.Microsecond
		if index%timerSample == 0 {
			due[index/timerSample] = time.Since(began) + delay
		}
		q.addAfter(key, delay)
	}
	elapsed := time.Since(began)
	worker.Wait()
	cpu := measure.CPU() - cpuBefore
	drain(q, log)
	if slices.Min(late) < 0 {
		return nil, errors.New("a timer fired early")
	}
	finished, err := verify(p.keys, eachKey(p, 1), exactly, log)
	result := throughput(elapsed, p.keys, finished)
	result["cpu-ns"], result["late-p99-ns"] = float64(cpu)/float64(p.keys), measure.Quantile(late, 0.99)
	return result, err
}

// wake times an add to a sleeping worker. After every other add the producer goes on computing.
func wake(p *plan, newSubject func() subject) (figures, error) {
	const pause, busy = time.Millisecond, 500 * time.Microsecond
	q, keys, log := newSubject(), p.allKeys(), newLog(p.keys)
	added := make([]time.Duration, p.keys)
	var delays [2][]time.Duration
	var tasks sync.WaitGroup
	epoch := start()
	tasks.Go(func() {
		work(q, func(key string, flags uint32) {
			now := time.Since(epoch)
			round := log.record(key, flags)
			delays[round%2] = append(delays[round%2], now-added[round])
		})
	})
	tasks.Go(func() {
		for round, key := range keys {
			time.Sleep(pause)
			added[round] = time.Since(epoch)
			q.add(key)
			for round%2 == 1 && time.Since(epoch)-added[round] < busy {
			}
		}
		time.Sleep(pause)
		q.close()
	})
	tasks.Wait()
	_, err := verify(p.keys, eachKey(p, 1), exactly, log)
	return figures{"idle-p50-ns": measure.Quantile(delays[0], 0.5), "busy-p50-ns": measure.Quantile(delays[1], 0.5)}, err
}
