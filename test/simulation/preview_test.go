package simulation

import (
	"context"
	"reflect"
	"slices"
	"time"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// attempts is what the controller has sent to the spoke for one pool.
type attempts struct {
	// inPass holds the writes of the pass under way, whatever came of them.
	inPass []model.Change
	// failed holds when the last write to a subject failed, and made the times of those that did not.
	failed map[string]time.Time
	made   map[string][]time.Time
	// idle is what the last preview was of, if it showed no change. By the plan's own word that holds until idleUntil.
	idle      previewInput
	idleUntil time.Time
}

// previewInput stands for all that a plan is made from. Most passes have the same as the one before.
type previewInput struct {
	controller              *controller
	deployment              *hivev1.ClusterDeployment
	poolVersions            string
	spokeEvents, cloudCalls int
}

// mayBackOff tells whether a write to the subject has failed of late, or has had to be repeated often.
func (a attempts) mayBackOff(change model.Change) bool {
	made := a.made[change.Subject()]
	return time.Since(a.failed[change.Subject()]) <= time.Minute ||
		(len(made) >= 4 && time.Since(made[len(made)-1]) <= 5*time.Minute)
}

// preview is `poolkeeper plan` on what the coming pass will see: the same versions, and the same answers of the cloud.
// It gets a copy of the pass's memory, so it changes nothing.
func (c *controller) preview(p *machinePool, version *hivev1.MachinePool, memory reconcile.Memory) plan.Plan {
	command := reconcile.Previewer{
		Planner: c.runner.Planner,
		Read: func(context.Context, spoke.Target) (model.Snapshot, *problem.Problem) {
			if p.link.cache == nil {
				return model.Snapshot{}, noAnswer()
			}
			return p.link.cache.Snapshot(), nil
		},
	}
	input := previewInput{c, p.cachedDeployment, version.ResourceVersion, p.link.events, p.cloud.Count()}
	for _, sibling := range c.runner.PoolsOf(c.ctx, version.ClusterKey()) {
		input.poolVersions += " " + sibling.ResourceVersion
	}
	return command.PlanEach(c.ctx, p.cachedDeployment, []*hivev1.MachinePool{version},
		func(scene model.Scene) plan.Plan {
			// For some seconds, a pass knows what no command can. Mostly this changes nothing.
			scene, _ = memory.Recall(scene)
			remembers := len(scene.Launching) > 0 ||
				!reflect.DeepEqual(plan.OwnershipIn(scene.Pool.Status), plan.OwnershipIn(version.Status))
			if remembers {
				c.h.count("pass that remembers more than plan")
			} else if input == p.attempts.idle && scene.Now.Before(p.attempts.idleUntil) {
				c.h.count("preview reused")
				return plan.Plan{}
			}
			shown, _ := command.Resolve(c.ctx, scene, &memory.Lookups).Plan(scene)
			p.attempts.idle = previewInput{}
			if len(shown.Changes) == 0 && !remembers && shown.Rebalancing == "" &&
				!shown.Pending && !shown.AwaitsPreflight && scene.WorkerPool == nil {
				p.attempts.idle, p.attempts.idleUntil = input, order.Earliest(shown.Again, scene.Now.Add(time.Hour))
			}
			return shown
		})[0]
}

// guardPreview returns the check that a pass sends exactly the writes that `poolkeeper plan` showed before it.
// It may leave some for later only with a cause. The check takes the error of the pass.
func (c *controller) guardPreview(p *machinePool) (judge func(err error)) {
	p.attempts.inPass = nil
	if len(c.h.others) > 0 { // A fleet has stages, under which plan shows a change before its turn has come.
		return func(error) {}
	}
	memory := *c.memories[p.key]
	version := memory.Newest(p.cached)
	shown := c.preview(p, version, memory)
	staleHub := p.live == nil || version.ResourceVersion != p.live.ResourceVersion || p.cachedDeployment != p.deployment
	return func(err error) {
		sent, left := p.attempts.inPass, slices.Clone(shown.Changes)
		for _, change := range sent {
			i := slices.IndexFunc(left, func(other model.Change) bool { return reflect.DeepEqual(change, other) })
			if i < 0 {
				c.h.failf("plan did not show this write of %s: %s It showed: %v", p.poolName, change, shown.Changes)
				return
			}
			left = slices.Delete(left, i, i+1)
		}
		switch {
		case len(left) == 0 && len(sent) == 0:
			c.h.count("nothing planned or written")
		case len(left) == 0:
			c.h.count("written as planned")
		case slices.ContainsFunc(shown.Changes, p.attempts.mayBackOff):
			c.h.count("plan cut short by a failed write")
		case len(sent) == 0 && (staleHub || err != nil):
			c.h.count("plan dropped for the hub")
		case len(sent) == 0 && !shown.NotBefore.IsZero():
			c.h.count("shrink put off for the rest of its commit")
		case len(sent) == 0 && (shown.Pending || shown.AwaitsPreflight):
			c.h.count("plan put off for the cloud")
		default:
			c.h.failf("plan showed a write that %s did not make: %s", p.poolName, left[0])
		}
	}
}
