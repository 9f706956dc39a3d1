package providers_test

// optional is a field that a pool may state or omit. All are JSON merge patches.
type optional struct {
	// stated holds two values for the field in a pool, and omitted takes it out.
	stated  [2]string
	omitted string
	// controls starts the leaves of a providerSpec that the field may change.
	controls []string
}

// statement is what the tests of stated and inherited fields need to know of a platform.
type statement struct {
	// sizes are two values for a field that every pool states, and size the leaves that it may change.
	sizes [2]string
	size  []string

	optionals []optional
	// protections are patches of a providerSpec that a new set has from its siblings, and habits ones that it has not.
	protections, habits []string
	// key is a patch with a disk key that is named KEY, and keyField its name in a pool.
	key, keyField string
	// listed is a list's entry in a pool, with the word "theirs" in it.
	listed string
}

func statementFor(platform string) statement {
	const secrets = `{"userDataSecret":{"name":"hardened-user-data"},"credentialsSecret":{"name":"own-credentials"}}`
	const awsKey = `{"blockDevices":[{"ebs":{"volumeType":"gp3","volumeSize":120,"encrypted":true,` +
		`"kmsKey":{"arn":"KEY"}}}]}`
	const gcpKey = `{"disks":[{"autoDelete":true,"boot":true,` + gcpImage + `,"sizeGb":128,"type":"pd-ssd",
		"encryptionKey":{"kmsKey":{"name":"KEY","keyRing":"r","location":"l"}}}]}`
	const azureKey = `{"osDisk":{"managedDisk":{"diskEncryptionSet":{"id":"/subscriptions/s/KEY"}}}}`
	const ibmKey = `{"bootVolume":{"encryptionKey":"KEY"}}`
	return map[string]statement{
		"aws": {
			sizes: [2]string{`{"type":"m6i.2xlarge"}`, `{"type":"c6i.large"}`}, size: []string{"instanceType"},
			optionals: []optional{
				{[2]string{`{"rootVolume":{"kmsKeyARN":"arn:1"}}`, `{"rootVolume":{"kmsKeyARN":"arn:2"}}`},
					`{"rootVolume":{"kmsKeyARN":null}}`, []string{"blockDevices.0.ebs.kmsKey"}},
				{[2]string{`{"rootVolume":{"iops":4000}}`, `{"rootVolume":{"iops":5000}}`},
					`{"rootVolume":{"iops":null}}`, []string{"blockDevices.0.ebs.iops"}},
				{[2]string{`{"metadataService":{"authentication":"Required"}}`,
					`{"metadataService":{"authentication":"Optional"}}`},
					`{"metadataService":null}`, []string{"metadataServiceOptions"}},
				{[2]string{`{"userTags":{"app":"1"}}`, `{"userTags":{"app":"2"}}`}, `{"userTags":null}`, []string{
					`tags[{"name":"app"`,
				}},
				{[2]string{
					`{"additionalSecurityGroupIDs":["sg-p1"]}`, `{"additionalSecurityGroupIDs":["sg-p2","sg-p3"]}`,
				},
					`{"additionalSecurityGroupIDs":null}`, []string{`securityGroups[{"id":"sg-p`}},
			},
			protections: []string{
				secrets, awsKey, `{"metadataServiceOptions":{"authentication":"Required"}}`,
				`{"placement":{"tenancy":"dedicated"}}`,
				`{"securityGroups":[{"id":"sg-corp"},{"filters":[{"name":"tag:Name","values":["audit"]}]}]}`,
				`{"tags":[{"name":"kubernetes.io/cluster/demo-x1","value":"owned"},{"name":"billing","value":"7"}]}`,
			},
			habits: []string{`{"spotMarketOptions":{"maxPrice":"1"}}`, `{"keyName":"k"}`, `{"placementGroupName":"g"}`},
			key:    awsKey, keyField: "rootVolume.kmsKeyARN",
			listed: `{"userTags":{"team":"theirs"},"additionalSecurityGroupIDs":["sg-theirs"]}`,
		},
		"azure": {
			sizes: [2]string{`{"type":"Standard_D8s_v3"}`, `{"type":"Standard_D16s_v3"}`}, size: []string{"vmSize"},
			optionals: []optional{
				{[2]string{`{"osDisk":{"diskType":"Standard_LRS"}}`, `{"osDisk":{"diskType":"StandardSSD_LRS"}}`},
					`{"osDisk":{"diskType":null}}`, []string{"osDisk.managedDisk.storageAccountType"}},
				{[2]string{
					`{"osDisk":{"diskEncryptionSet":{"subscriptionId":"s","resourceGroup":"g","name":"1"}}}`,
					`{"osDisk":{"diskEncryptionSet":{"subscriptionId":"s","resourceGroup":"g","name":"2"}}}`,
				}, `{"osDisk":{"diskEncryptionSet":null}}`, []string{"osDisk.managedDisk.diskEncryptionSet"}},
			},
			protections: []string{
				secrets, azureKey, `{"securityProfile":{"encryptionAtHost":true}}`, `{"tags":{"billing":"7"}}`,
				`{"securityProfile":{"settings":{"securityType":"TrustedLaunch"}}}`,
				`{"securityGroup":"corp","applicationSecurityGroups":["audit"]}`,
			},
			habits: []string{`{"spotVMOptions":{"maxPrice":"1"}}`, `{"dataDisks":[{"nameSuffix":"d","diskSizeGB":8}]}`},
			key:    azureKey, keyField: "osDisk.diskEncryptionSet",
		},
		"gcp": {
			sizes: [2]string{`{"type":"n2-standard-8"}`, `{"type":"n2-standard-16"}`}, size: []string{"machineType"},
			optionals: []optional{
				{[2]string{`{"osDisk":{"diskSizeGB":200}}`, `{"osDisk":{"diskSizeGB":300}}`},
					`{"osDisk":{"diskSizeGB":null}}`, []string{"disks.0.sizeGb"}},
				{[2]string{
					`{"osDisk":{"encryptionKey":{"kmsKey":{"name":"1","keyRing":"r","location":"l"}}}}`,
					`{"osDisk":{"encryptionKey":{"kmsKey":{"name":"2","keyRing":"r","location":"l"}}}}`,
				}, `{"osDisk":{"encryptionKey":null}}`, []string{"disks.0.encryptionKey"}},
				{[2]string{`{"secureBoot":"Enabled"}`, `{"secureBoot":"Disabled"}`},
					`{"secureBoot":null}`, []string{"shieldedInstanceConfig.secureBoot"}},
				{[2]string{`{"tags":["p1"]}`, `{"tags":["p2","p3"]}`}, `{"tags":null}`, []string{`tags["p`}},
			},
			protections: []string{
				secrets, gcpKey, `{"shieldedInstanceConfig":{"secureBoot":"Enabled","integrityMonitoring":"Enabled"}}`,
				`{"confidentialCompute":"Enabled","onHostMaintenance":"Terminate"}`, `{"labels":{"billing":"7"}}`,
				`{"tags":["demo-x1-worker","audit"]}`,
				`{"resourceManagerTags":[{"parentID":"1","key":"k","value":"v"}]}`,
			},
			habits: []string{`{"targetPools":["t"]}`, `{"canIPForward":true}`},
			key:    gcpKey, keyField: "osDisk.encryptionKey", listed: `{"tags":["theirs"]}`,
		},
		"ibmcloud": {
			sizes: [2]string{`{"type":"bx2-8x32"}`, `{"type":"mx2-8x64"}`}, size: []string{"profile"},
			optionals: []optional{
				{[2]string{`{"bootVolume":{"encryptionKey":"1"}}`, `{"bootVolume":{"encryptionKey":"2"}}`},
					`{"bootVolume":null}`, []string{"bootVolume"}},
			},
			protections: []string{
				secrets, ibmKey, `{"tags":[{"name":"billing","value":"7"}]}`,
				`{"primaryNetworkInterface":{"securityGroups":["corp"]}}`,
			},
			habits: []string{`{"dedicatedHost":"h"}`},
			key:    ibmKey, keyField: "bootVolume.encryptionKey",
		},
		"openstack": {
			sizes: [2]string{`{"flavor":"big"}`, `{"flavor":"huge"}`}, size: []string{"flavor"},
			optionals: []optional{
				{[2]string{`{"rootVolume":{"size":60}}`, `{"rootVolume":{"size":80,"type":"nvme"}}`},
					`{"rootVolume":null}`, []string{"rootVolume", "image"}},
				{[2]string{`{"additionalSecurityGroupIDs":["p1"]}`, `{"additionalSecurityGroupIDs":["p2","p3"]}`},
					`{"additionalSecurityGroupIDs":null}`, []string{`securityGroups[{"uuid":"p`}},
			},
			protections: []string{
				`{"userDataSecret":{"name":"hardened-user-data"},"cloudsSecret":{"name":"own-credentials"}}`,
				`{"securityGroups":[{"name":"corp"},{"uuid":"audit"}]}`,
				`{"tags":["openshiftClusterID=demo-x1","billing"]}`,
			},
			habits: []string{`{"keyName":"k"}`}, listed: `{"additionalSecurityGroupIDs":["theirs"]}`,
		},
		"nutanix": {
			sizes: [2]string{`{"memoryMiB":32768}`, `{"memoryMiB":65536}`}, size: []string{"memorySize"},
			optionals: []optional{
				{[2]string{`{"bootType":"UEFI"}`, `{"bootType":"SecureBoot"}`}, `{"bootType":null}`, []string{
					"bootType",
				}},
				{[2]string{`{"project":{"type":"name","name":"1"}}`, `{"project":{"type":"name","name":"2"}}`},
					`{"project":null}`, []string{"project"}},
				{[2]string{`{"categories":[{"key":"app","value":"1"}]}`, `{"categories":[{"key":"app","value":"2"}]}`},
					`{"categories":null}`, []string{`categories[{"key":"app"`}},
			},
			protections: []string{
				secrets, `{"categories":[{"key":"billing","value":"7"}]}`, `{"project":{"type":"name","name":"corp"}}`,
			},
			habits: []string{`{"gpus":[{"type":"Name","name":"T4"}]}`},
			listed: `{"categories":[{"key":"team","value":"theirs"}]}`,
		},
		"vsphere": {
			sizes: [2]string{`{"cpus":8}`, `{"cpus":16}`}, size: []string{"numCPUs"},
			optionals: []optional{
				{[2]string{`{"tagIDs":["p1"]}`, `{"tagIDs":["p2","p3"]}`}, `{"tagIDs":null}`, []string{`tagIDs["p`}},
				{[2]string{`{"dataDisks":[{"name":"p1","sizeGiB":8}]}`, `{"dataDisks":[{"name":"p1","sizeGiB":9}]}`},
					`{"dataDisks":null}`, []string{`dataDisks[{"name":"p1"`}},
			},
			protections: []string{
				secrets, `{"tagIDs":["billing"]}`, `{"workspace":{"folder":"/dc/vm/corp"}}`,
				`{"network":{"devices":[{"networkName":"corp"},{"networkName":"storage"}]}}`,
			},
			habits: []string{`{"dataDisks":[{"name":"scratch","sizeGiB":4}]}`, `{"snapshot":"s"}`},
			listed: `{"tagIDs":["theirs"]}`,
		},
	}[platform]
}
