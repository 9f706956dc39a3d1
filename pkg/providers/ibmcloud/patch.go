package ibmcloud

import (
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
)

func readPatch(p *hivev1.MachinePool) stated.Patch {
	return stated.ReadPatch[spec](p, stated.PatchRules{Reserved: []string{
		"region", "zone", "vpc", "primaryNetworkInterface.subnet", "profile", "dedicatedHost", fieldKey,
	}})
}
