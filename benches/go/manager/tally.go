package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"keyq/benches/measure"
)

const (
	changedAt        = "bench.example/changed-at"
	restartReconcile = time.Millisecond
	restartHeadStart = 100
	restartPatience  = 1000
)

type marks struct{ seen, settled bool }

// tally mirrors the Rust harness's. The manager has one worker, its default, so nothing is locked.
type tally struct {
	mode                      string
	objects                   []marks
	seen, settled, reconciles int
	listedAt                  time.Time
	listCPU                   time.Duration
	starts                    []int64
}

// reconcile counts one reconcile. The last one prints the figures and ends the process.
func (t *tally) reconcile(d *appsv1.Deployment) {
	if t.mode == "Restart" {
		t.behindTheList(d)
		return
	}
	t.reconciles++
	index, err := strconv.Atoi(d.Name[strings.LastIndexByte(d.Name, '-')+1:])
	if err != nil {
		panic(err)
	}
	object := &t.objects[index]
	if !object.seen {
		object.seen = true
		if t.seen++; t.seen == len(t.objects) {
			t.announceListed()
		}
	}
	lastSpec, lastStatus := d.Spec.MinReadySeconds == 1, d.Status.CollisionCount != nil
	if !object.settled && lastSpec && (lastStatus || t.mode != "Ungated") {
		object.settled = true
		if t.settled++; t.settled == len(t.objects) {
			t.finish("finished", t.reconciles)
		}
	}
}

func (t *tally) behindTheList(d *appsv1.Deployment) {
	if sent, _ := strconv.ParseInt(d.Spec.Template.Annotations[changedAt], 10, 64); sent != 0 {
		ahead := 0
		for _, start := range t.starts {
			if start >= sent {
				ahead++
			}
		}
		t.finish("reconciles-ahead", ahead)
	}
	t.starts = append(t.starts, time.Now().UnixNano())
	switch len(t.starts) {
	case restartHeadStart:
		t.announceListed()
	case restartHeadStart + restartPatience:
		t.finish("reconciles-ahead", restartPatience)
	}
}

func (t *tally) announceListed() {
	t.listedAt, t.listCPU = time.Now(), measure.CPU()
	fmt.Println("listed")
}

func (t *tally) finish(metric string, value int) {
	rss, err := measure.PeakRSS()
	if err != nil {
		panic(err)
	}
	fmt.Println(metric, value)
	fmt.Println("cpu-ns", int64(measure.CPU()))
	fmt.Println("list-cpu-ns", int64(t.listCPU))
	fmt.Println("updates-wall-ns", int64(time.Since(t.listedAt)))
	fmt.Println("peak-rss-bytes", rss)
	os.Exit(0)
}
