package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/tools/clientcmd"
)

const writers = 4

type object = map[string]any

func writeToCluster(story *history, released <-chan struct{}) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	wanted := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}}
	namespace, err := client.CoreV1().Namespaces().Create(context.Background(), wanted, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	api := client.AppsV1().Deployments(namespace.Name)
	err = inParallel(len(story.listed), func(n int) int { return n }, func(n int) error {
		return create(api, n, story.listed[n])
	})
	if err != nil {
		return err
	}
	fmt.Println(namespace.Name)
	<-released
	return inParallel(len(story.updates), func(n int) int { return int(story.updates[n].object) }, func(n int) error {
		return patch(api, n, story.updates[n])
	})
}

// inParallel gives all of an object's writes to one writer, so that they keep their order.
func inParallel(count int, objectOf func(int) int, write func(int) error) error {
	var group sync.WaitGroup
	failures := make([]error, writers)
	for writer := range writers {
		group.Go(func() {
			for n := 0; n < count && failures[writer] == nil; n++ {
				if objectOf(n)%writers == writer {
					failures[writer] = write(n)
				}
			}
		})
	}
	group.Wait()
	return errors.Join(failures...)
}

func digits(index int) string { return fmt.Sprintf("%0*d", len(nameBlank), index) }

// create makes a paused Deployment, so that the cluster starts no rollout for it.
func create(api appsclient.DeploymentInterface, index int, v version) error {
	var d appsv1.Deployment
	text := strings.ReplaceAll(string(must(json.Marshal(fullDeployment(v)))), nameBlank, digits(index))
	if err := json.Unmarshal([]byte(text), &d); err != nil {
		return err
	}
	d.ObjectMeta, d.Spec.Paused = metav1.ObjectMeta{Name: d.Name, Labels: d.Labels}, true
	if _, err := api.Create(context.Background(), &d, metav1.CreateOptions{}); err != nil || !v.lastStatus {
		return err
	}
	return patch(api, 0, update{object: int32(index), version: v})
}

// patch writes a condition of its own as the status, which the Deployment controller leaves alone.
func patch(api appsclient.DeploymentInterface, serial int, u update) error {
	var body object
	var subresources []string
	if u.spec {
		spec := object{"template": object{"metadata": object{"annotations": object{changedAt: strconv.Itoa(serial)}}}}
		if u.lastSpec {
			spec["minReadySeconds"] = 1
		}
		body = object{"spec": spec}
	} else {
		status := object{"conditions": []object{{"type": "Bench", "status": "True", "message": strconv.Itoa(serial)}}}
		if u.lastStatus {
			status["collisionCount"] = 1
		}
		body, subresources = object{"status": status}, []string{"status"}
	}
	_, err := api.Patch(context.Background(), "workload-name-"+digits(int(u.object)), types.StrategicMergePatchType,
		must(json.Marshal(body)), metav1.PatchOptions{}, subresources...)
	return err
}
