// Package checks runs scripts through client-go's work queue, for the Rust tests to compare with keyq.
//
// It is a Go test because only there does testing/synctest give a clock that the script drives, and a
// way to wait until the queue's own goroutine has caught up.
package checks

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
)

var (
	scriptsPath = flag.String("scripts", "", "a file with one script a line, its steps joined by '; '")
	answersPath = flag.String("answers", "", "the file to write, with a line of answers for each script")
)

type queue = workqueue.TypedRateLimitingInterface[string]

// step performs "VERB [KEY] [MILLISECONDS]" as a controller would, and returns its answer, if it has one.
func step(t *testing.T, q queue, text string) string {
	words := strings.Fields(text)
	key := words[min(1, len(words)-1)]
	millis, _ := strconv.Atoi(words[len(words)-1])
	delay := time.Duration(millis) * time.Millisecond
	switch words[0] {
	case "add":
		q.Add(key)
	case "after":
		q.AddAfter(key, delay)
	case "get":
		if q.Len() == 0 {
			return "none"
		}
		key, _ = q.Get()
		return fmt.Sprintf("%s/%d", key, q.NumRequeues(key))
	case "done":
		q.Forget(key)
		q.Done(key)
	case "requeue":
		q.Forget(key)
		q.AddAfter(key, delay)
		q.Done(key)
	case "retry":
		q.AddRateLimited(key)
		q.Done(key)
	case "forget":
		q.Forget(key)
	case "wait":
		time.Sleep(delay)
	case "len":
		return strconv.Itoa(q.Len())
	case "shutdown":
		q.ShutDown()
	default:
		t.Fatalf("unknown step %q", text)
	}
	return ""
}

func run(t *testing.T, script string) (answers []string) {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[string](5*time.Millisecond, 1000*time.Second)
	q := workqueue.NewTypedRateLimitingQueue(backoff)
	defer q.ShutDown()
	for text := range strings.SplitSeq(script, "; ") {
		if answer := step(t, q, text); answer != "" {
			answers = append(answers, answer)
		}
		// Each step takes a microsecond, so that no two deadlines are equal.
		time.Sleep(time.Microsecond)
		synctest.Wait()
	}
	return answers
}

func TestScripts(t *testing.T) {
	scripts, err := os.ReadFile(*scriptsPath)
	if err != nil {
		t.Fatalf("-scripts: %v (run this through `cargo test -p keyq-checks client_go`)", err)
	}
	var answers strings.Builder
	for script := range strings.Lines(string(scripts)) {
		synctest.Test(t, func(t *testing.T) {
			fmt.Fprintln(&answers, strings.Join(run(t, strings.TrimSpace(script)), " "))
		})
	}
	if err := os.WriteFile(*answersPath, []byte(answers.String()), 0o600); err != nil {
		t.Fatal(err)
	}
}
