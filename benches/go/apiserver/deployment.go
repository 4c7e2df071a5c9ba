package main

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Text that differs between objects is encoded once as these blanks, and filled in for each event.
const (
	nameBlank      = "@@@@@@@@"
	namespaceBlank = "####"
	versionBlank   = "^^^^^^^^^^"
	changedAtBlank = "~~~~~~~~~~~~~~~~~~~"

	changedAt = "bench.example/changed-at"
)

const specFields = `{"f:metadata":{"f:labels":{".":{},"f:app":{}}},"f:spec":{"f:progressDeadlineSeconds":{},` +
	`"f:replicas":{},"f:revisionHistoryLimit":{},"f:selector":{},"f:strategy":{"f:rollingUpdate":{".":{},` +
	`"f:maxSurge":{},"f:maxUnavailable":{}},"f:type":{}},"f:template":{"f:metadata":{"f:labels":{".":{},` +
	`"f:app":{}}},"f:spec":{"f:containers":{"k:{\"name\":\"web\"}":{".":{},"f:image":{},"f:imagePullPolicy":{},` +
	`"f:name":{},"f:ports":{".":{},"k:{\"containerPort\":8080,\"protocol\":\"TCP\"}":{".":{},` +
	`"f:containerPort":{},"f:protocol":{}}},"f:resources":{"f:requests":{".":{},"f:cpu":{},"f:memory":{}}},` +
	`"f:terminationMessagePath":{},"f:terminationMessagePolicy":{}}},"f:dnsPolicy":{},"f:restartPolicy":{},` +
	`"f:schedulerName":{},"f:securityContext":{},"f:terminationGracePeriodSeconds":{}}}}}`

const conditionFields = `{".":{},"f:lastTransitionTime":{},"f:lastUpdateTime":{},"f:message":{},"f:reason":{},` +
	`"f:status":{},"f:type":{}}`

const statusFields = `{"f:status":{"f:availableReplicas":{},"f:conditions":{".":{},` +
	`"k:{\"type\":\"Available\"}":` + conditionFields + `,"k:{\"type\":\"Progressing\"}":` + conditionFields +
	`},"f:observedGeneration":{},"f:readyReplicas":{},"f:replicas":{},"f:updatedReplicas":{}}}`

var created = metav1.NewTime(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))

// smallDeployment is about 1 KB of JSON.
func smallDeployment(v version) *appsv1.Deployment {
	labels := map[string]string{"app": "workload-name-" + nameBlank}
	d := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Name:              "workload-name-" + nameBlank,
			Namespace:         "namespace-" + namespaceBlank,
			UID:               "3f1c9a52-7be0-4d18-a6c4-0000" + nameBlank,
			ResourceVersion:   versionBlank,
			Generation:        int64(v.generation),
			CreationTimestamp: created,
			Labels:            labels,
		},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(3)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{changedAt: changedAtBlank}},
				Spec: corev1.PodSpec{Containers: []corev1.Container{{
					Name:  "web",
					Image: "registry.example/shop/web:1.42.0",
					Ports: []corev1.ContainerPort{{ContainerPort: 8080, Protocol: corev1.ProtocolTCP}},
				}}},
			},
		},
		Status: appsv1.DeploymentStatus{
			ObservedGeneration: int64(v.generation),
			Replicas:           3,
			UpdatedReplicas:    3,
			ReadyReplicas:      3,
			AvailableReplicas:  3,
			Conditions:         []appsv1.DeploymentCondition{condition("Available", "MinimumReplicasAvailable")},
		},
	}
	if v.flipped {
		d.Status.ReadyReplicas, d.Status.AvailableReplicas = 2, 2
	}
	if v.lastSpec {
		d.Spec.MinReadySeconds = 1
	}
	if v.lastStatus {
		d.Status.CollisionCount = new(int32(1))
	}
	return d
}

// fullDeployment has the defaults and managed fields that a real server adds: about 3 KB of JSON.
func fullDeployment(v version) *appsv1.Deployment {
	d := smallDeployment(v)
	d.ManagedFields = []metav1.ManagedFieldsEntry{
		managed("kubectl", "", specFields),
		managed("kube-controller-manager", "status", statusFields),
	}
	quarter := intstr.FromString("25%")
	d.Spec.Strategy.Type = appsv1.RollingUpdateDeploymentStrategyType
	d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: &quarter, MaxSurge: &quarter}
	d.Spec.RevisionHistoryLimit, d.Spec.ProgressDeadlineSeconds = new(int32(10)), new(int32(600))

	pod := &d.Spec.Template.Spec
	pod.RestartPolicy, pod.DNSPolicy, pod.SchedulerName = corev1.RestartPolicyAlways, corev1.DNSClusterFirst, "default-scheduler"
	pod.SecurityContext, pod.TerminationGracePeriodSeconds = &corev1.PodSecurityContext{}, new(int64(30))
	web := &pod.Containers[0]
	web.ImagePullPolicy = corev1.PullIfNotPresent
	web.TerminationMessagePath, web.TerminationMessagePolicy = "/dev/termination-log", corev1.TerminationMessageReadFile
	web.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("100m"), "memory": resource.MustParse("128Mi")}

	d.Status.Conditions = append(d.Status.Conditions, condition("Progressing", "NewReplicaSetAvailable"))
	return d
}

func condition(kind appsv1.DeploymentConditionType, reason string) appsv1.DeploymentCondition {
	return appsv1.DeploymentCondition{
		Type:               kind,
		Status:             corev1.ConditionTrue,
		LastUpdateTime:     created,
		LastTransitionTime: created,
		Reason:             reason,
		Message:            "The rollout is complete.",
	}
}

func managed(manager, subresource, fields string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager:     manager,
		Operation:   metav1.ManagedFieldsOperationUpdate,
		APIVersion:  "apps/v1",
		Time:        &created,
		FieldsType:  "FieldsV1",
		FieldsV1:    metav1.NewFieldsV1(fields),
		Subresource: subresource,
	}
}
