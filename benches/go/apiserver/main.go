// Command apiserver gives an operator a list of Deployments, and then updates to them.
//
// By default it stands in for the API server, on loopback, and prints its address. With -cluster it
// writes the same history to a new namespace of the cluster in $KUBECONFIG, and prints that name.
// Either way the updates wait for a line on standard input, and the program ends when that closes.
package main

import (
	"bufio"
	"flag"
	"io"
	"log"
	"os"
)

func main() {
	objects := flag.Int("objects", 20_000, "Deployments in the list")
	updates := flag.Int("updates", 200_000, "updates after it, nine in ten to the status only")
	small := flag.Bool("small", false, "objects of 1 KB instead of 3 KB")
	rate := flag.Int("rate", 0, "updates a second; 0 is as fast as they are read")
	cluster := flag.Bool("cluster", false, "write to a real API server")
	flag.Parse()
	log.SetFlags(0)
	if *objects < 1 || *updates < 1 || *rate < 0 {
		log.Fatal("-objects and -updates must be at least 1, and -rate at least 0")
	}

	released := make(chan struct{})
	go func() {
		input := bufio.NewReader(os.Stdin)
		if _, err := input.ReadString('\n'); err == nil {
			close(released)
		}
		_, _ = io.Copy(io.Discard, input)
		os.Exit(0)
	}()

	story := newHistory(*objects, *updates)
	if *cluster {
		if err := writeToCluster(story, released); err != nil {
			log.Fatal(err)
		}
		select {}
	}
	log.Fatal(serve(story, *small, *rate, released))
}
