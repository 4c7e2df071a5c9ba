package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	firstVersion = 1_000_000_000
	// Events go out in writes of about this size, or sooner when they are paced.
	writeSize = 64 << 10
)

type standIn struct {
	*history
	build    func(version) *appsv1.Deployment
	rate     int
	released <-chan struct{}
	watched  atomic.Bool
}

func serve(story *history, small bool, rate int, released <-chan struct{}) error {
	s := &standIn{history: story, build: fullDeployment, rate: rate, released: released}
	if small {
		s.build = smallDeployment
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /apis/apps/v1/deployments", s.deployments)
	for path, body := range discovery() {
		routes.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr())
	return http.Serve(listener, routes)
}

func discovery() map[string]any {
	v1 := metav1.GroupVersionForDiscovery{GroupVersion: "apps/v1", Version: "v1"}
	apps := metav1.APIGroup{Name: "apps", Versions: []metav1.GroupVersionForDiscovery{v1}, PreferredVersion: v1}
	deployments := metav1.APIResource{Name: "deployments", Namespaced: true, Kind: "Deployment", Verbs: []string{"list", "watch"}}
	return map[string]any{
		"/api":          metav1.APIVersions{},
		"/apis":         metav1.APIGroupList{Groups: []metav1.APIGroup{apps}},
		"/apis/apps/v1": metav1.APIResourceList{GroupVersion: "apps/v1", APIResources: []metav1.APIResource{deployments}},
	}
}

func (s *standIn) listVersion() int64 { return firstVersion + int64(len(s.listed)) }

func (s *standIn) deployments(w http.ResponseWriter, r *http.Request) {
	var format encoding = jsonEncoding{}
	if strings.HasPrefix(r.Header.Get("Accept"), protobufEncoding{}.contentType()) {
		format = protobufEncoding{}
	}
	if watch, _ := strconv.ParseBool(r.FormValue("watch")); watch {
		s.watch(w, r, format)
	} else {
		s.list(w, r, format)
	}
}

func (s *standIn) list(w http.ResponseWriter, r *http.Request, format encoding) {
	from, _ := strconv.Atoi(r.FormValue("continue"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	meta, to := metav1.ListMeta{ResourceVersion: strconv.FormatInt(s.listVersion(), 10)}, len(s.listed)
	if limit > 0 && from+limit < to {
		to = from + limit
		meta.Continue = strconv.Itoa(to)
	}
	forms := newForms(func(v version) []byte { return format.item(s.build(v)) })
	items := make([]byte, 0, max(to-from, 0)*len(forms.of(version{1, false, true, true}).text))
	for object := from; object < to; object++ {
		items = forms.append(items, s.listed[object], object, firstVersion+int64(object), 0)
	}
	w.Header().Set("Content-Type", format.contentType())
	_, _ = w.Write(format.list(meta, items))
}

// stream gathers events into large writes.
type stream struct {
	w      http.ResponseWriter
	buffer []byte
}

func (s *stream) flush() {
	_, _ = s.w.Write(s.buffer)
	_ = http.NewResponseController(s.w).Flush()
	s.buffer = s.buffer[:0]
}

func (s *stream) flushIfFull() {
	if len(s.buffer) >= writeSize {
		s.flush()
	}
}

func (s *standIn) watch(w http.ResponseWriter, r *http.Request, format encoding) {
	if s.watched.Swap(true) {
		log.Fatal("the operator watched twice, so its run is not the one that was asked for")
	}
	w.Header().Set("Content-Type", format.contentType()+";stream=watch")
	out := &stream{w: w}
	if r.FormValue("sendInitialEvents") == "true" {
		s.sendList(out, format)
	}
	out.flush()
	<-s.released
	s.sendUpdates(out, format)
	// A reader that only measures this server asks for the end of the stream.
	if r.FormValue("end") == "" {
		<-r.Context().Done()
	}
}

// sendList is the streaming form of a list, which client-go prefers.
func (s *standIn) sendList(out *stream, format encoding) {
	forms := newForms(func(v version) []byte { return format.event("ADDED", s.build(v)) })
	for object, v := range s.listed {
		out.buffer = forms.append(out.buffer, v, object, firstVersion+int64(object), 0)
		out.flushIfFull()
	}
	out.buffer = append(out.buffer, format.event("BOOKMARK", &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
		ResourceVersion: strconv.FormatInt(s.listVersion(), 10),
		Annotations:     map[string]string{metav1.InitialEventsAnnotationKey: "true"},
	}})...)
}

func (s *standIn) sendUpdates(out *stream, format encoding) {
	forms := newForms(func(v version) []byte { return format.event("MODIFIED", s.build(v)) })
	changedAt := make([]int64, len(s.listed))
	began := time.Now()
	for n, u := range s.updates {
		// A paced change is dated when it was due, so a reader that falls behind is charged for that.
		due := began
		if s.rate > 0 {
			due = began.Add(time.Duration(n) * time.Second / time.Duration(s.rate))
			if early := time.Until(due); early > 0 {
				out.flush()
				time.Sleep(max(early, time.Millisecond))
			}
		}
		if u.spec {
			changedAt[u.object] = due.UnixNano()
		}
		out.buffer = forms.append(out.buffer, u.version, int(u.object), s.listVersion()+int64(n)+1, changedAt[u.object])
		out.flushIfFull()
	}
	out.flush()
}
