package gcp

import (
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider"
)

func underHive(scene model.Scene, fields *hivev1.GCPFields) provider.HiveLayout {
	key := fields.OSDisk.EncryptionKey
	if key.KMSKeyServiceAccount != "" && key.KMSKey == (hivev1.GCPKMSKey{}) {
		return provider.HiveRefuses("it fails on an encryptionKey without a kmsKey",
			"Give the kmsKey, or remove osDisk.encryptionKey."+provider.EditHint)
	}
	return provider.HiveByZone(scene)
}
