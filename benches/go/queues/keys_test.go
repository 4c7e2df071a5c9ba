package main

import "testing"

func TestKeysAreThoseThatTheRustSubjectsMake(t *testing.T) {
	for shape, want := range map[string]string{
		"Short": "namespace-0042/workload-name-000042",
		"Long":  "teamcheckoutpnamespace-0042/orders-fulfilment-notification-co-07dc930b30-00000042",
	} {
		if got := shapes[shape](42); got != want || indexOf(got) != 42 {
			t.Errorf("%s: got %s, number %d", shape, got, indexOf(got))
		}
	}
}
