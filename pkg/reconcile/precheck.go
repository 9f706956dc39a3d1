package reconcile

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/hub/predecessor"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

// finalizerAction says what becomes of the finalizer.
type finalizerAction int

const (
	leaveFinalizer finalizerAction = iota
	addFinalizer
	removeFinalizer
)

// prechecked is what the hub alone says of a pool.
type prechecked struct {
	finalizer finalizerAction
	// obstacle is why the spoke is not looked at.
	obstacle *problem.Problem
	// fake clusters have no spoke, and their pools no status.
	fake bool
}

// isFinalized tells whether a pool is on its way out, with nothing left to do on its spoke.
func isFinalized(p *hivev1.MachinePool, checked prechecked) bool {
	return p.DeletionTimestamp != nil && (checked.finalizer == removeFinalizer || !hub.HasFinalizer(p))
}

// precheck says whether a pool's spoke is looked at. The cluster is nil if there is none.
func precheck(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) prechecked {
	identity := plan.CheckIdentity(p)
	undecodable := hub.PoolProblem(p)
	switch {
	case undecodable == nil && len(identity) > 0:
		return prechecked{finalizer: removeFinalizer, obstacle: identity[0]}
	case undecodable == nil:
		return precheckCluster(p, cluster)
	case len(identity) == 0 && precheckCluster(p, cluster).finalizer == removeFinalizer:
		return prechecked{finalizer: removeFinalizer, obstacle: undecodable}
	default:
		// The pool may own sets, even if its name is among what was lost.
		return prechecked{finalizer: leaveFinalizer, obstacle: undecodable}
	}
}

// precheckCluster makes Hive's checks in Hive's order.
func precheckCluster(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) prechecked {
	name := p.Spec.ClusterDeploymentRef.Name
	stop := func(action finalizerAction, reason problem.Reason, state, remedy string) prechecked {
		return prechecked{
			finalizer: action, obstacle: problem.New(reason, "ClusterDeployment %s %s.", name, state).Fix(remedy),
		}
	}
	if cluster == nil {
		return stop(removeFinalizer, problem.ClusterNotFound, "does not exist", "Create it, or delete the pool.")
	}
	_, relocating := cluster.Annotations[annotations.Relocate]
	switch {
	case annotations.IsTrue(cluster.Annotations[annotations.ReconcilePause]):
		return stop(leaveFinalizer, problem.ClusterPaused, "is paused", "Remove its annotation "+
			annotations.ReconcilePause+" to go on.")
	case annotations.IsTrue(cluster.Annotations[annotations.SyncSetPause]) && !predecessor.IsTakenOver(cluster):
		return stop(leaveFinalizer, problem.ClusterPaused, "is paused",
			"Remove its annotation "+annotations.SyncSetPause+
				" to go on, or add "+annotations.TakeOver+"=true to keep only Hive paused.")
	case relocating:
		return stop(leaveFinalizer, problem.ClusterPaused, "is being relocated to another hub",
			"Wait for its annotation "+annotations.Relocate+" to go.")
	case cluster.DeletionTimestamp != nil:
		return stop(removeFinalizer, problem.ClusterNotFound, "is being deleted",
			"The pool can be deleted; its MachineSets go with the cluster.")
	case cluster.Undecodable != "":
		return prechecked{finalizer: leaveFinalizer, obstacle: hub.ClusterProblem(cluster)}
	case !cluster.Spec.Installed || cluster.Spec.ClusterMetadata == nil:
		return stop(leaveFinalizer, problem.ClusterNotInstalled, "is not installed",
			"Wait for its spec.installed and spec.clusterMetadata.")
	case annotations.IsTrue(cluster.Annotations[annotations.FakeCluster]) && p.DeletionTimestamp != nil:
		return prechecked{finalizer: removeFinalizer, fake: true}
	case annotations.IsTrue(cluster.Annotations[annotations.FakeCluster]):
		return prechecked{finalizer: addFinalizer, fake: true}
	case isHibernating(cluster) && annotations.IsTrue(cluster.Annotations[annotations.PowerStatePause]):
		return stop(addFinalizer, problem.ClusterHibernating, "is hibernating",
			"Set its spec.powerState to Running, and remove its annotation "+annotations.PowerStatePause+", to go on.")
	case isHibernating(cluster):
		return stop(addFinalizer, problem.ClusterHibernating, "is hibernating",
			"Set its spec.powerState to Running to go on.")
	}
	return prechecked{finalizer: addFinalizer}
}

// isHibernating believes spec.powerState only where Hive acts on it, or has done so.
func isHibernating(cluster *hivev1.ClusterDeployment) bool {
	condition := hivev1.FindCondition(cluster.Status.Conditions, "Hibernating")
	switch {
	case cluster.Spec.PowerState != "Hibernating",
		condition.Status == corev1.ConditionFalse && condition.Reason == "Unsupported":
		return false
	case annotations.IsTrue(cluster.Annotations[annotations.PowerStatePause]):
		// Hive soon makes the power state Unknown. Only its probe of the cluster then tells one that sleeps.
		return condition.Status == corev1.ConditionTrue ||
			hivev1.FindCondition(cluster.Status.Conditions, "Unreachable").Status == corev1.ConditionTrue
	default:
		return true
	}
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
func targetOf(ctx context.Context, secrets model.Secrets, cluster *hivev1.ClusterDeployment) spoke.Target {
	name, _ := KubeconfigSecretOf(cluster)
	overrides := cluster.Spec.ControlPlaneConfig
	target := spoke.Target{
		InfraID: cluster.Spec.ClusterMetadata.InfraID, Secret: name.String(), IP: overrides.APIServerIPOverride,
	}
	if hivev1.FindCondition(cluster.Status.Conditions, "ActiveAPIURLOverride").Status == corev1.ConditionTrue {
		target.URL = overrides.APIURLOverride
	}
	secret, err := secrets(ctx, name)
	if err != nil {
		ofHub, _ := errors.AsType[hub.SecretError](err)
		target.Unreadable, target.HubRemedy = err.Error(), ofHub.Remedy
	}
	target.Kubeconfig = secret["kubeconfig"]
	return target
}
