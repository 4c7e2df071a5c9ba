package main

import (
	"maps"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

// subject is a queue under test. Bit 0 of flags is generationChanged, bit 1 labelsChanged.
type subject interface {
	add(key string)
	addEvent(key string, flags uint32)
	addAfter(key string, delay time.Duration)
	// settle returns once earlier adds have left any buffer in front of the queue.
	settle()
	// runOne takes, runs and finishes an item, or returns false when the queue is closed and empty.
	runOne(run func(key string, flags uint32)) bool
	// close lets the workers leave once the backlog is done.
	close()
	carriesSentinels() bool
}

var subjects = map[string]func(*plan) subject{
	"client-go": func(p *plan) subject {
		if p.kind == "Events" {
			return &eventQueue{queue: workqueue.NewTyped[event]()}
		}
		return newClientGo(p)
	},
	"client-go-sentinels": func(*plan) subject {
		return &eventQueue{queue: workqueue.NewTyped[event](), sentinels: map[event]map[string]string{}}
	},
	"controller-runtime": func(p *plan) subject {
		return &priorityQueue{queue: priorityqueue.New[resource](metricsName(p))}
	},
}

// The GVK is interned, as keyq's is: an item hashes one pointer for it, not three strings.
var deployment = &schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}

type resource struct {
	key string
	gvk *schema.GroupVersionKind
}

// metricsName turns metrics on or off: a queue with a name reports to the Prometheus collectors
// that importing controller-runtime installs, and one without keeps no metrics at all.
func metricsName(p *plan) string {
	if p.metrics {
		return "bench"
	}
	return ""
}

type noEvents struct{}

func (noEvents) addEvent(string, uint32) { panic("this subject has no events") }
func (noEvents) carriesSentinels() bool  { return false }

// tryRunOne runs an item if one is ready. The Go queues have no such call, so the takers share a
// lock, under which a queue that is not empty cannot become so before the Get.
func tryRunOne(takers *sync.Mutex, queue workqueue.TypedInterface[resource], run func(string, uint32)) {
	takers.Lock()
	if queue.Len() == 0 {
		takers.Unlock()
		return
	}
	item, _ := queue.Get()
	takers.Unlock()
	run(item.key, 0)
	queue.Done(item)
}

type clientGo struct {
	noEvents
	takers   sync.Mutex
	queue    *workqueue.Typed[resource]
	delaying workqueue.TypedDelayingInterface[resource]
}

// newClientGo uses the bare queue, and the delaying layer only where there are timers.
func newClientGo(p *plan) *clientGo {
	q := &clientGo{queue: workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[resource]{Name: metricsName(p)})}
	if p.kind == "Timers" {
		config := workqueue.TypedDelayingQueueConfig[resource]{Queue: q.queue}
		q.delaying = workqueue.NewTypedDelayingQueueWithConfig(config)
	}
	return q
}

func (q *clientGo) add(key string) { q.queue.Add(resource{key, deployment}) }
func (q *clientGo) settle()        {}
func (q *clientGo) close()         { q.queue.ShutDown() }

func (q *clientGo) addAfter(key string, delay time.Duration) {
	q.delaying.AddAfter(resource{key, deployment}, delay)
}

func (q *clientGo) runOne(run func(string, uint32)) bool {
	item, closed := q.queue.Get()
	if closed {
		return false
	}
	run(item.key, 0)
	q.queue.Done(item)
	return true
}

func (q *clientGo) tryRunOne(run func(string, uint32)) { tryRunOne(&q.takers, q.queue, run) }

type event struct {
	resource
	id uint64
}

// eventQueue makes each add unique with an ID. With a side map, an item has sentinels too: a map
// of text that is stored under a lock, copied out for the worker and deleted when the item is done.
type eventQueue struct {
	queue     *workqueue.Typed[event]
	lastID    atomic.Uint64
	lock      sync.RWMutex
	sentinels map[event]map[string]string
}

func (q *eventQueue) add(string)                     { panic("this subject has only events") }
func (q *eventQueue) addAfter(string, time.Duration) { panic("this subject has only events") }
func (q *eventQueue) settle()                        {}
func (q *eventQueue) close()                         { q.queue.ShutDown() }
func (q *eventQueue) carriesSentinels() bool         { return q.sentinels != nil }

func (q *eventQueue) addEvent(key string, flags uint32) {
	item := event{resource{key, deployment}, q.lastID.Add(1)}
	if q.carriesSentinels() {
		sentinels := map[string]string{
			"generationChanged": strconv.FormatBool(flags&1 != 0),
			"labelsChanged":     strconv.FormatBool(flags&2 != 0),
		}
		q.lock.Lock()
		q.sentinels[item] = sentinels
		q.lock.Unlock()
	}
	q.queue.Add(item)
}

func (q *eventQueue) runOne(run func(string, uint32)) bool {
	item, closed := q.queue.Get()
	if closed {
		return false
	}
	defer q.queue.Done(item)
	if !q.carriesSentinels() {
		run(item.key, 0)
		return true
	}
	q.lock.RLock()
	sentinels := maps.Clone(q.sentinels[item])
	q.lock.RUnlock()
	var flags uint32
	if sentinels["generationChanged"] == "true" {
		flags |= 1
	}
	if sentinels["labelsChanged"] == "true" {
		flags |= 2
	}
	run(item.key, flags)
	q.lock.Lock()
	delete(q.sentinels, item)
	q.lock.Unlock()
	return true
}

type priorityQueue struct {
	noEvents
	takers sync.Mutex
	queue  priorityqueue.PriorityQueue[resource]
}

func (q *priorityQueue) add(key string) { q.queue.Add(resource{key, deployment}) }
func (q *priorityQueue) settle()        { q.queue.Len() }

func (q *priorityQueue) addAfter(key string, delay time.Duration) {
	q.queue.AddAfter(resource{key, deployment}, delay)
}

func (q *priorityQueue) addBatch(keys []string) {
	// The queue keeps the slice until it has filed the items, so each batch needs its own.
	items := make([]resource, len(keys))
	for at, key := range keys {
		items[at] = resource{key, deployment}
	}
	q.queue.AddWithOpts(priorityqueue.AddOpts{}, items...)
}

func (q *priorityQueue) tryRunOne(run func(string, uint32)) { tryRunOne(&q.takers, q.queue, run) }

// close waits for the backlog to be handed out, because this queue's ShutDown abandons it.
func (q *priorityQueue) close() {
	go func() {
		for q.queue.Len() > 0 {
			time.Sleep(200 * time.Microsecond)
		}
		q.queue.ShutDown()
	}()
}

func (q *priorityQueue) runOne(run func(string, uint32)) bool {
	// The last items can arrive together with the news of the shutdown.
	item, _ := q.queue.Get()
	if item.key == "" {
		return false
	}
	run(item.key, 0)
	q.queue.Done(item)
	return true
}
