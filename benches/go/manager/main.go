// Command manager is a controller-runtime operator for Deployments whose reconciler only counts:
// `manager SUBJECT MODE OBJECTS LEAST_RECONCILES [NAMESPACE]`.
//
// The subject controller-runtime is the scaffolded default, which asks for protobuf. Its -tuned
// form strips managed fields, skips the cache's deep copy and, when gated, filters on generation.
// Its -tuned-json form is held to JSON, as it is for every custom resource.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr/funcr"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func run(args []string) error {
	if len(args) < 4 {
		return errors.New("expected SUBJECT MODE OBJECTS LEAST_RECONCILES [NAMESPACE]")
	}
	subject, mode := args[0], args[1]
	objects, err := strconv.Atoi(args[2])
	if err != nil {
		return err
	}
	ctrl.SetLogger(funcr.New(func(_, line string) { fmt.Fprintln(os.Stderr, line) }, funcr.Options{Verbosity: -1}))
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	if strings.HasSuffix(subject, "-json") {
		config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	}

	options := ctrl.Options{Metrics: server.Options{BindAddress: "0"}}
	tuned := strings.Contains(subject, "-tuned")
	if tuned {
		options.Cache.DefaultTransform = cache.TransformStripManagedFields()
		options.Cache.DefaultUnsafeDisableDeepCopy = new(true)
	}
	if len(args) > 4 {
		options.Cache.DefaultNamespaces = map[string]cache.Config{args[4]: {}}
	}
	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return err
	}

	controller := ctrl.NewControllerManagedBy(manager).For(&appsv1.Deployment{})
	if tuned && mode != "Ungated" {
		controller = controller.WithEventFilter(predicate.GenerationChangedPredicate{})
	}
	count, client := &tally{mode: mode, objects: make([]marks, objects)}, manager.GetClient()
	err = controller.Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		var deployment appsv1.Deployment
		if err := client.Get(ctx, request.NamespacedName, &deployment); err != nil {
			return ctrl.Result{}, err
		}
		count.reconcile(&deployment)
		if mode == "Restart" {
			time.Sleep(restartReconcile)
		}
		return ctrl.Result{}, nil
	}))
	if err != nil {
		return err
	}
	return manager.Start(context.Background())
}

func main() {
	fmt.Fprintln(os.Stderr, "the manager stopped:", run(os.Args[1:]))
	os.Exit(1)
}
