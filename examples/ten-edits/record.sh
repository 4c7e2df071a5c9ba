#!/usr/bin/env bash
# Records events.json: one Site is created, then edited ten times.
#
# From the repository's root, on a throwaway API server:
#   scripts/cluster examples/ten-edits/record.sh
set -euo pipefail
cd "$(dirname "$0")"

kubectl apply -f crd.yaml
kubectl wait --for condition=Established -f crd.yaml
kubectl create namespace demo
kubectl create -f - <<'YAML'
apiVersion: demo.keyq.example/v1
kind: Site
metadata: {name: blog, namespace: demo}
spec: {image: "blog:1", replicas: 1}
YAML
site=(sites.demo.keyq.example blog --namespace demo)
edit() { kubectl patch "${site[@]}" --type merge --patch "$@"; }

recording=$(mktemp)
kubectl get "${site[@]}" --watch --output-watch-events -o json >"$recording" &
watcher=$!
trap 'kill "$watcher"; rm -f "$recording"' EXIT
# Each event ends with a brace at the start of a line, or is one line long.
recorded() {
  for _ in {1..300}; do
    (($(grep -cE '^(\{.*)?\}$' "$recording") >= $1)) && return
    sleep 0.1
  done
  echo "record.sh: the watch did not deliver $1 events" >&2
  return 1
}
recorded 1

edit '{"status": {"phase": "Pending"}}' --subresource status
edit '{"spec": {"replicas": 2}}'
edit '{"metadata": {"labels": {"tier": "gold"}}}'
edit '{"spec": {"image": "blog:2"}}'
edit '{"status": {"phase": "Failed"}}' --subresource status
edit '{"metadata": {"annotations": {"note": "rolling back"}}}'
edit '{"spec": {"image": "blog:1"}, "metadata": {"labels": {"tier": "silver"}}}'
edit '{"spec": {"replicas": 5}}'
edit '{"spec": {"replicas": 3}}'
edit '{"status": {"phase": "Running"}}' --subresource status

recorded 11
cat "$recording" >events.json
