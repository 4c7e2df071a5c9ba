package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// encoding is one of the two wire formats that a real server offers for a built-in kind.
type encoding interface {
	contentType() string
	event(kind string, d *appsv1.Deployment) []byte
	item(d *appsv1.Deployment) []byte
	list(meta metav1.ListMeta, items []byte) []byte
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type jsonEncoding struct{}

func (jsonEncoding) contentType() string { return runtime.ContentTypeJSON }

func (jsonEncoding) event(kind string, d *appsv1.Deployment) []byte {
	d.TypeMeta = metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}
	event := metav1.WatchEvent{Type: kind, Object: runtime.RawExtension{Raw: must(json.Marshal(d))}}
	return append(must(json.Marshal(event)), '\n')
}

func (jsonEncoding) item(d *appsv1.Deployment) []byte { return append(must(json.Marshal(d)), ',') }

func (jsonEncoding) list(meta metav1.ListMeta, items []byte) []byte {
	return bytes.Join([][]byte{
		[]byte(`{"kind":"DeploymentList","apiVersion":"apps/v1","metadata":`), must(json.Marshal(meta)),
		[]byte(`,"items":[`), bytes.TrimSuffix(items, []byte(",")), []byte("]}\n"),
	}, nil)
}

type protobufEncoding struct{}

func (protobufEncoding) contentType() string { return runtime.ContentTypeProtobuf }

func envelope(kind string, body []byte) []byte {
	wrapped := runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "apps/v1", Kind: kind}, Raw: body}
	return append([]byte("k8s\x00"), must(wrapped.Marshal())...)
}

// field is a length-delimited protobuf field.
func field(number byte, body []byte) []byte {
	return append(binary.AppendUvarint([]byte{number<<3 | 2}, uint64(len(body))), body...)
}

func (protobufEncoding) event(kind string, d *appsv1.Deployment) []byte {
	event := metav1.WatchEvent{Type: kind, Object: runtime.RawExtension{Raw: envelope("Deployment", must(d.Marshal()))}}
	body := must(event.Marshal())
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

func (protobufEncoding) item(d *appsv1.Deployment) []byte { return field(2, must(d.Marshal())) }

func (protobufEncoding) list(meta metav1.ListMeta, items []byte) []byte {
	return envelope("DeploymentList", append(field(1, must(meta.Marshal())), items...))
}

var blanks = [...]string{nameBlank, namespaceBlank, versionBlank, changedAtBlank}

type form struct {
	text   []byte
	places [len(blanks)][]int
}

// forms encodes each version once. After that an object costs one copy and a few digits.
type forms struct {
	encode func(version) []byte
	known  map[version]*form
}

func newForms(encode func(version) []byte) *forms { return &forms{encode, map[version]*form{}} }

func (f *forms) of(v version) *form {
	if known := f.known[v]; known != nil {
		return known
	}
	made := &form{text: f.encode(v)}
	for n, blank := range blanks {
		for at := 0; ; at += len(blank) {
			next := bytes.Index(made.text[at:], []byte(blank))
			if next < 0 {
				break
			}
			at += next
			made.places[n] = append(made.places[n], at)
		}
	}
	f.known[v] = made
	return made
}

func (f *forms) append(out []byte, v version, object int, resourceVersion, changedAt int64) []byte {
	form, start := f.of(v), len(out)
	out = append(out, form.text...)
	for n, value := range [len(blanks)]int64{int64(object), int64(object % 1000), resourceVersion, changedAt} {
		for _, at := range form.places[n] {
			digits := out[start+at:][:len(blanks[n])]
			for place, rest := len(digits)-1, value; place >= 0; place, rest = place-1, rest/10 {
				digits[place] = byte('0' + rest%10)
			}
		}
	}
	return out
}
