package main

import "fmt"

const (
	// Every short key is shorter than the shortest long one.
	shortestLong, longestLong = 40, 90
	longDigits                = 8
)

var shapes = map[string]func(index int) string{"Short": shortKey, "Long": longKey}

func shortKey(index int) string {
	return fmt.Sprintf("namespace-%04d/workload-name-%06d", index%1000, index)
}

// longKey is a namespace, a Deployment's name, its template's hash, and the Pod's own suffix.
func longKey(index int) string {
	random := scramble(uint64(index) + 1)
	extra := int(random % (longestLong - shortestLong + 1))
	team := "teamcheckoutprod"[:extra/3]
	name := "orders-fulfilment-notification-consumer"[:5+extra-len(team)]
	return fmt.Sprintf("%snamespace-%04d/%s-%010x-%0*d", team, index%1000, name, random>>24, longDigits, index)
}

// scramble is SplitMix64.
func scramble(step uint64) uint64 {
	z := step * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (p *plan) allKeys() []string {
	keys := make([]string, p.keys)
	for index := range keys {
		keys[index] = p.keyOf(index)
	}
	return keys
}

func indexOf(key string) (index uint32) {
	start := len("namespace-0000/workload-name-")
	if len(key) >= shortestLong {
		start = len(key) - longDigits
	}
	for at := start; at < len(key); at++ {
		index = index*10 + uint32(key[at]-'0')
	}
	return index
}
