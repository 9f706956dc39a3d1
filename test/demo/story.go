package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const (
	nodesAtFirst = 3
	nodesAtLast  = 6
	// shortGrace applies only once Ready has been shown to hold, so a slow machine cannot spoil that step.
	shortGrace         = "--registration-grace=3s"
	overrideAnnotation = "hive.openshift.io/override-machinepool-platform"
)

// story is a walk through the world. Each step checks what it is about to print.
type story struct {
	*world

	installed census
}

func (w *world) tell(ctx context.Context) error {
	installed, err := w.takeCensus(ctx)
	if err != nil {
		return err
	}
	s := story{w, installed}
	for i, step := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"The installer made three workers. Their MachineSets find their subnets by tag.", s.showInstalled},
		{"A MachinePool lists the same subnets by ID. What would applying it do?", s.preview},
		{"Apply it. The controller resolves each filter, and keeps the answer in a label.", s.apply},
		{"Scale the pool from 3 to 6. Ready holds while the nodes join.", s.scale},
		{"Leave a zone with the annotation " + avoidZones + ", and take it again.", s.leaveZone},
		{"A Machine is replaced, and the new one does not join (" + shortGrace + "; default 25m).", s.stick},
		{"Someone points a MachineSet at another subnet: this time a real conflict.", s.conflict},
		{"The fleet at a glance.", s.status},
		{"Add a canary cluster and a RolloutPolicy. One commit gives both pools a type that fails.", s.breakCanary},
		{"Revert the commit. Then commit a type that works.", s.mend},
	} {
		w.heading(fmt.Sprintf("%d. ", i+1), step.title)
		if err := step.play(ctx); err != nil {
			return err
		}
	}
	w.heading("", "All of this was read from live objects and checked. To try it yourself: make lab")
	return nil
}

func (s story) showInstalled(ctx context.Context) error {
	var rows [][]string
	for _, zone := range s.cluster.Zones {
		set, err := s.setIn(ctx, zone)
		if err != nil {
			return err
		}
		filter, err := set.nameFilter()
		if err != nil {
			return err
		}
		if id, labelled := set.Labels[subnetLabel]; labelled {
			return fmt.Errorf("MachineSet %s is labelled %s before poolkeeper has run", set.Name, id)
		}
		rows = append(rows, []string{set.Name, filter})
	}
	s.firstOf(rows)
	return nil
}

func (s story) preview(ctx context.Context) error {
	const exitChanges = 1
	plan, err := s.command(ctx, []string{"plan", "-f", s.path(poolFile)}, exitChanges,
		append(s.cluster.SubnetIDs(), "~ Update MachineSet", "0 to create, 3 to update, 0 to delete")...)
	if err != nil {
		return err
	}
	for _, server := range []*lab.Server{s.lab.Hub, s.lab.Spoke.Server} {
		if writes, err := server.Writes(); err != nil || len(writes) > 0 {
			return errors.Join(err, fmt.Errorf("plan should write nothing: %v", writes))
		}
	}
	s.verbatim("$ poolkeeper plan -f " + poolFile + "    # abridged")
	lines := strings.Split(strings.TrimSpace(plan), "\n")
	var updates [][]string
	for _, line := range lines {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "~") {
			update, _, _ := strings.Cut(line, ":")
			updates = append(updates, []string{update})
		}
	}
	s.firstOf(updates)
	s.verbatim(lines[len(lines)-1])
	return nil
}

func (s story) apply(ctx context.Context) error {
	if err := errors.Join(s.runController(ctx), s.applyPool(ctx)); err != nil {
		return err
	}
	for _, want := range []expectation{synced(), nodesReady(nodesAtFirst)} {
		if _, err := s.await(ctx, want); err != nil {
			return err
		}
	}
	var rows [][]string
	for _, zone := range s.cluster.Zones {
		set, err := s.setIn(ctx, zone)
		if err != nil {
			return err
		}
		if _, err := set.nameFilter(); err != nil {
			return err
		}
		if got, want := set.Labels[subnetLabel], s.cluster.Subnets[zone]; got != want {
			return fmt.Errorf("MachineSet %s is labelled %q, but is in %s", set.Name, got, want)
		}
		rows = append(rows, []string{set.Name, subnetLabel + "=" + set.Labels[subnetLabel]})
	}
	s.firstOf(rows)
	return nil
}

// firstOf shows one row for all, which differ only in their zones.
func (s story) firstOf(rows [][]string) {
	s.table(append(rows[0], fmt.Sprintf("(and %d more)", len(rows)-1)))
}

func synced() expectation {
	return expectation{conditionType: "Synced", status: corev1.ConditionTrue, reason: "SyncSucceeded"}
}

func (s story) scale(ctx context.Context) error {
	var before hivev1.MachinePoolList
	if err := s.lab.Hub.Client.List(ctx, &before); err != nil {
		return err
	}
	cloud := s.lab.Spoke.Cloud
	for _, zone := range s.cluster.Zones {
		cloud.Hold(s.cluster.SetName(s.pool.Spec.Name, zone))
	}
	if err := s.patchPool(ctx, fmt.Sprintf(`{"spec":{"replicas":%d}}`, nodesAtLast)); err != nil {
		return err
	}
	for i, zone := range s.cluster.Zones {
		count := fmt.Sprintf("%d of %d Machines are ready.", nodesAtFirst+i, nodesAtLast)
		joining, err := s.await(ctx, expectation{"Ready", corev1.ConditionTrue, "NodesJoining", []string{count}})
		if err != nil {
			return err
		}
		if i == 0 {
			s.condition(firstSentence(joining)) // The rest names the Machines, as a later step shows.
		}
		cloud.Release(s.cluster.SetName(s.pool.Spec.Name, zone))
	}
	if err := s.show(ctx, nodesReady(nodesAtLast)); err != nil {
		return err
	}
	if err := errors.Join(
		s.lab.Spoke.AwaitWorkers(ctx, nodesAtLast), s.checkReadyHeld(ctx, before.ResourceVersion,
			nodesAtLast), s.checkKept(ctx, s.installed),
	); err != nil {
		return err
	}
	s.note(
		fmt.Sprintf("Nothing was recreated: the %d MachineSets and the first %d Machines have the UIDs that they had.",
			len(s.installed.sets), len(s.installed.machines)))
	return nil
}

func firstSentence(c hivev1.Condition) hivev1.Condition {
	if first, _, more := strings.Cut(c.Message, ". "); more {
		c.Message = first + "."
	}
	return c
}

func (s story) stick(ctx context.Context) error {
	before, censusErr := s.takeCensus(ctx)
	machines, machinesErr := s.lab.Spoke.Workers(ctx)
	if err := errors.Join(censusErr, machinesErr, s.runController(ctx, shortGrace)); err != nil {
		return err
	}
	const everyMachine = ""
	s.lab.Spoke.Cloud.Hold(everyMachine)
	if err := s.lab.Spoke.Client.Delete(ctx, &machines[0]); err != nil {
		return err
	}
	stuck, err := s.awaitNodeless(ctx, before)
	if err != nil {
		return err
	}
	notReady, err := s.await(ctx, expectation{"Ready", corev1.ConditionFalse, "MachineStuck", []string{stuck}})
	if err != nil {
		return err
	}
	s.condition(firstSentence(notReady)) // The rest is a remedy, as the next step shows.
	s.note("Its node arrives after all.")
	s.lab.Spoke.Cloud.Release(everyMachine)
	if err := s.show(ctx, nodesReady(nodesAtLast)); err != nil {
		return err
	}
	return s.lab.Spoke.AwaitWorkers(ctx, nodesAtLast)
}

func (s story) conflict(ctx context.Context) error {
	const zone = lab.ZoneC
	listed := s.cluster.Subnets[zone]
	other := s.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: s.cluster.VPC, Zone: zone, Name: "databases"})
	before, censusErr := s.takeCensus(ctx)
	set, setErr := s.setIn(ctx, zone)
	if err := errors.Join(censusErr, setErr); err != nil {
		return err
	}
	edit := fmt.Appendf(nil,
		`[{"op":"replace","path":"/spec/template/spec/providerSpec/value/subnet","value":{"id":%q}}]`, other)
	if err := s.lab.Spoke.Client.Patch(ctx, &set.MachineSet, client.RawPatch(types.JSONPatchType, edit)); err != nil {
		return err
	}
	mismatch := expectation{
		"Synced", corev1.ConditionFalse, "SubnetMismatch", []string{set.Name, listed, other, overrideAnnotation},
	}
	if err := s.showWithSetIn(ctx, mismatch, zone, other); err != nil {
		return err
	}

	s.note("The set is left alone until you decide. With that annotation on the pool, it moves back.")
	if err := s.patchPool(ctx, fmt.Sprintf(`{"metadata":{"annotations":{%q:"true"}}}`,
		overrideAnnotation)); err != nil {
		return err
	}
	return errors.Join(s.showWithSetIn(ctx, synced(), zone, listed), s.checkKept(ctx, before))
}

// showWithSetIn shows a condition, and checks the subnet ID that the zone's set has by then.
func (s story) showWithSetIn(ctx context.Context, want expectation, zone, subnet string) error {
	if err := s.show(ctx, want); err != nil {
		return err
	}
	set, err := s.setIn(ctx, zone)
	if got := ptr.Deref(set.subnet.ID, ""); err == nil && got != subnet {
		return fmt.Errorf("MachineSet %s has the subnet ID %q, not %s", set.Name, got, subnet)
	}
	return err
}

func (s story) status(ctx context.Context) error {
	status, err := s.command(ctx, []string{"status", "-A"}, 0, s.pool.Name, "Healthy",
		fmt.Sprintf("%d/%[1]d", nodesAtLast))
	if err == nil {
		table, _, _ := strings.Cut(status, "\n\n")
		s.verbatim("$ poolkeeper status -A    # abridged", table)
	}
	return err
}
