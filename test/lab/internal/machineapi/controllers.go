// Package machineapi runs machine-api-operator's own MachineSet and MachineHealthCheck controllers, nodelink and
// admission webhooks inside this process.
package machineapi

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/openshift/api/features"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machinehealthcheck"
	"github.com/openshift/machine-api-operator/pkg/controller/machineset"
	"github.com/openshift/machine-api-operator/pkg/controller/nodelink"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/featuregate"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// StartControllers runs the controllers, and whatever addMore adds, until stop is called.
func StartControllers(spoke *rest.Config, addMore func(manager.Manager) error) (stop func() error, err error) {
	scheme := runtime.NewScheme()
	gates, err := featureGates()
	if err := errors.Join(err, corev1.AddToScheme(scheme), machinev1.Install(scheme)); err != nil {
		return nil, err
	}
	options := manager.Options{
		Scheme:  scheme,
		Metrics: metricsserver.Options{BindAddress: "0"},
		// nodelink tells a set of a change in readiness by stamping the Machine with the time, in whole seconds.
		// At the lab's pace two changes can share a second, and then only a resync corrects the set's status.
		Cache: cache.Options{
			ByObject: map[client.Object]cache.ByObject{&machinev1.MachineSet{}: {SyncPeriod: new(time.Second)}},
		},
		// One process runs these controllers many times over.
		Controller: config.Controller{SkipNameValidation: new(true)},
	}
	mgr, err := manager.New(spoke, options)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(
		machineset.Add(mgr, options, gates), machinehealthcheck.Add(mgr, options), nodelink.Add(mgr, options),
		addMore(mgr),
	); err != nil {
		return nil, fmt.Errorf("adding the Machine API controllers: %w", err)
	}

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	// A manager that is cancelled before its caches have synced does not shut down cleanly.
	select {
	case <-mgr.Elected():
	case err := <-ended:
		cancel()
		return nil, fmt.Errorf("starting the Machine API controllers: %w", err)
	}
	return func() error {
		cancel()
		return <-ended
	}, nil
}

// featureGates are those of a default OpenShift cluster.
func featureGates() (featuregate.MutableFeatureGate, error) {
	gates := featuregate.NewFeatureGate()
	return gates, gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{
		featuregate.Feature(features.FeatureGateMachineAPIMigration):     {Default: false},
		featuregate.Feature(features.FeatureGateVSphereHostVMGroupZonal): {Default: true},
		featuregate.Feature(features.FeatureGateVSphereMultiDisk):        {Default: true},
	})
}
