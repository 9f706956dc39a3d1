package pass

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/pool"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

// Hive's finalizer, so that either controller can finish what the other began.
const finalizer = "hive.openshift.io/remotemachineset"

// Annotations on a ClusterDeployment.
const (
	annotationSyncSetPause   = "hive.openshift.io/syncset-pause"
	annotationReconcilePause = "hive.openshift.io/reconcile-pause"
	annotationRelocate       = "hive.openshift.io/relocate"
	annotationFakeCluster    = "hive.openshift.io/fake-cluster"
	annotationLogFields      = "hive.openshift.io/additional-log-fields"
)

// hold says what becomes of the finalizer.
type hold int

const (
	holdAsIs hold = iota
	holdOn
	letGo
)

// admission is what the hub alone says of a pool.
type admission struct {
	hold hold
	// obstacle is why the spoke is not looked at.
	obstacle *pool.Problem
	// fake clusters have no spoke, and their pools no status.
	fake bool
}

// admit applies Hive's gates in Hive's order. The cluster is nil if there is none.
func admit(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) admission {
	name := p.Spec.ClusterDeploymentRef.Name
	stop := func(h hold, reason pool.Reason, state, remedy string) admission {
		return admission{hold: h, obstacle: pool.Problemf(reason, "ClusterDeployment %s %s.", name, state).Fix(remedy)}
	}
	if problems := plan.CheckIdentity(p); len(problems) > 0 {
		return admission{hold: letGo, obstacle: problems[0]}
	}
	if cluster == nil {
		return stop(letGo, pool.ClusterNotFound, "does not exist", "Create it, or delete the pool.")
	}
	for _, pause := range []string{annotationReconcilePause, annotationSyncSetPause} {
		if pool.IsTrue(cluster.Annotations[pause]) {
			return stop(holdAsIs, pool.ClusterPaused, "is paused", "Remove its annotation "+pause+" to go on.")
		}
	}

	_, relocating := cluster.Annotations[annotationRelocate]
	switch {
	case relocating:
		return stop(holdAsIs, pool.ClusterPaused, "is being relocated to another hub", "Wait for its annotation "+annotationRelocate+" to go.")
	case cluster.DeletionTimestamp != nil:
		return stop(letGo, pool.ClusterNotFound, "is being deleted", "The pool can be deleted; its MachineSets go with the cluster.")
	case !cluster.Spec.Installed || cluster.Spec.ClusterMetadata == nil:
		return stop(holdAsIs, pool.ClusterNotInstalled, "is not installed", "Wait for its spec.installed and spec.clusterMetadata.")
	case pool.IsTrue(cluster.Annotations[annotationFakeCluster]) && p.DeletionTimestamp != nil:
		return admission{hold: letGo, fake: true}
	case pool.IsTrue(cluster.Annotations[annotationFakeCluster]):
		return admission{hold: holdOn, fake: true}
	case cluster.Spec.PowerState == "Hibernating":
		return stop(holdOn, pool.ClusterHibernating, "is hibernating", "Set its spec.powerState to Running to go on.")
	}
	return admission{hold: holdOn}
}

// KubeconfigSecretOf names the Secret that reaches a cluster, if it has one yet.
func KubeconfigSecretOf(cluster *hivev1.ClusterDeployment) (types.NamespacedName, bool) {
	metadata := cluster.Spec.ClusterMetadata
	if metadata == nil {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: cluster.Namespace, Name: metadata.AdminKubeconfigSecretRef.Name}, true
}

// targetOf says how to reach an installed cluster.
func targetOf(ctx context.Context, secrets pool.Secrets, cluster *hivev1.ClusterDeployment) spoke.Target {
	name, _ := KubeconfigSecretOf(cluster)
	overrides := cluster.Spec.ControlPlaneConfig
	target := spoke.Target{InfraID: cluster.Spec.ClusterMetadata.InfraID, Secret: name.String(), IP: overrides.APIServerIPOverride}
	if hivev1.FindCondition(cluster.Status.Conditions, "ActiveAPIURLOverride").Status == corev1.ConditionTrue {
		target.URL = overrides.APIURLOverride
	}
	secret, err := secrets(ctx, name)
	if err != nil {
		target.Unreadable = err.Error()
	}
	target.Kubeconfig = string(secret["kubeconfig"])
	return target
}
