package ibmcloud

import (
	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider"
)

func underHive(scene model.Scene, fields *hivev1.IBMCloudFields) provider.HiveLayout {
	if fields.InstanceType == "" && annotations.IsTrue(scene.Pool.Annotations[annotations.Override]) {
		return provider.HiveLayout{Problems: []*problem.Problem{problem.New(provider.HiveWouldRefuse,
			"Hive would give every set an empty profile, from which no Machine starts.").
			Fix("Set the pool's type, or remove its annotation " + annotations.Override + ".")}}
	}
	return provider.HiveByZone(scene)
}
