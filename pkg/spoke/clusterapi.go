package spoke

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
)

const (
	clusterAPIGroupPath = "/apis/cluster.x-k8s.io"
	// maxClusterAPIVersions bounds the requests that one answer of a spoke can cause.
	maxClusterAPIVersions = 5
	// absenceLife is how long a spoke is believed to have no Cluster API. Then the next new set asks again.
	absenceLife = 10 * time.Second
)

// atPathOf calls read with the path of a kind's collection. For Cluster API's sets it goes through the versions that
// the spoke serves until one has them. Discovery needs no permission, and most spokes end it with a single 404.
func (c *client) atPathOf(ctx context.Context, kind model.Kind, read func(path string) error) error {
	if kind != model.KindClusterAPISet {
		return read(wire.PathOf(kind))
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	reply, err := fetch(ctx, c.rest.Get().AbsPath(clusterAPIGroupPath))
	if err != nil {
		return err
	}
	var group metav1.APIGroup
	if c.codec.Unmarshal(reply, &group) != nil || len(group.Versions) == 0 {
		return wire.ErrGarbled
	}
	for _, v := range group.Versions[:min(len(group.Versions), maxClusterAPIVersions)] {
		err = read(
			clusterAPIGroupPath + "/" + url.PathEscape(v.Version) + "/namespaces/openshift-cluster-api/machinesets")
		if statusCode(err) != http.StatusNotFound {
			break
		}
	}
	return err
}

// checkClusterAPI lets a set be created only by a plan that has seen all of Cluster API's. To ask only now
// costs a fleet nothing as it starts, scales or rests.
func (w writer) checkClusterAPI(ctx context.Context, change model.Change) error {
	s := w.session
	if change.Verb != model.Create || change.Object().Kind() != model.KindMachineSet {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	defer time.AfterFunc(slowAnswer, s.prober.suspect).Stop()

	s.mu.Lock()
	s.ensureWatch(model.KindClusterAPISet)
	s.mu.Unlock()
	answered := s.await(ctx, writeTimeout, model.KindClusterAPISet)
	s.mu.Lock()
	sets, unreadable := s.mirror.ClusterAPISets(), s.mirror[model.KindClusterAPISet].Unreadable
	s.mu.Unlock()

	isNew := func(set model.ClusterAPISet) bool {
		return !slices.ContainsFunc(w.seen,
			func(s model.ClusterAPISet) bool { return s.Name == set.Name && s.Pool == set.Pool })
	}
	switch {
	case !answered:
		return ErrDisconnected
	case unreadable != "":
		if err := s.client.probe(s.ctx); err != nil { // The fault may be the whole spoke's.
			s.fail(err)
			return ErrDisconnected
		}
		return writeFailed(change, "Cluster API's MachineSets, which it might double, cannot be listed: "+unreadable).
			Fix("Let the kubeconfig list and watch machinesets.cluster.x-k8s.io in openshift-cluster-api.")
	case slices.ContainsFunc(sets, isNew):
		w.link.fleet.wake(w.pool)
		return ErrStale
	default:
		return nil
	}
}
