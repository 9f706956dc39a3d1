package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
)

// coreOSRootDevice is the name of the root device in CoreOS images.
const coreOSRootDevice = "/dev/xvda"

// rootVolumePath leads to the volume of the device without a name, else of the one named like the image's root,
// else of a device that is yet to be added.
func rootVolumePath(spec model.ProviderSpec) string {
	return "blockDevices." + strconv.Itoa(rootVolumeIndex(spec)) + ".ebs"
}

func rootVolumeIndex(spec model.ProviderSpec) int {
	devices := gjson.Get(string(spec), "blockDevices").Array()
	root := len(devices)
	for _, name := range []string{coreOSRootDevice, ""} {
		if i := slices.IndexFunc(devices,
			func(d gjson.Result) bool { return d.Get("deviceName").Str == name }); i >= 0 {
			root = i
		}
	}
	return root
}

func rootVolumeOf(spec model.ProviderSpec) gjson.Result {
	return gjson.Get(string(spec), rootVolumePath(spec))
}

// keyOf reads a volume's key as the spoke does.
func keyOf(volume gjson.Result) gjson.Result {
	if id := volume.Get("kmsKey.id"); id.Str != "" {
		return id
	}
	return volume.Get("kmsKey.arn")
}

func stateRootVolume(e *stated.Editor, want hivev1.AWSRootVolume) {
	volume := rootVolumePath(e.Spec())
	if !e.Get(volume).IsObject() {
		e.Put(volume, `{"encrypted":true}`)
	}
	stated.Set(e, volume+".volumeType", want.Type)
	if want.Size > 0 {
		stated.Set(e, volume+".volumeSize", want.Size)
	}
	if limitsOf(want.Type).maxIOPS == 0 {
		want.IOPS = 0 // The spoke would not pass it on.
	}
	stated.Value(e, "rootVolume.iops", volume+".iops", want.IOPS)
	e.ProtectedField(fieldKey, volume+".kmsKey", want.KMSKeyARN != "", func() {
		if keyOf(e.Get(volume)).Str != want.KMSKeyARN {
			stated.Set(e, volume+".kmsKey", map[string]string{"arn": want.KMSKeyARN})
			stated.Set(e, volume+".encrypted", true)
		}
	})
}

// adjustRootVolume removes what the pool omits and the volume that it states cannot have.
func adjustRootVolume(e *stated.Editor, want hivev1.AWSRootVolume) {
	path := rootVolumePath(e.Spec())
	if !e.Changed(path) {
		return
	}
	if want.Type == gp3 && want.IOPS == 0 && readVolume(e.Get(path)).iopsFault() != "" {
		e.Remove(path + ".iops")
	}
	if !readVolume(e.Get(path)).allowsThroughput() {
		e.Remove(path + ".throughputMib")
	}
}

const gp3 = "gp3"

// volumeLimits are EC2's, for one type that can boot. They are zero for any other.
type volumeLimits struct {
	minSize, maxSize int64
	// maxIOPS is zero for a type that takes none, and defaultIOPS for one that needs them.
	minIOPS, maxIOPS, defaultIOPS, iopsPerGiB int64
}

func limitsOf(volumeType string) volumeLimits {
	switch volumeType {
	case gp3:
		return volumeLimits{
			minSize: 1, maxSize: 65536, minIOPS: 3000, maxIOPS: 80000, defaultIOPS: 3000, iopsPerGiB: 500,
		}
	case "io1":
		return volumeLimits{minSize: 4, maxSize: 16384, minIOPS: 100, maxIOPS: 64000, iopsPerGiB: 50}
	case "io2":
		return volumeLimits{minSize: 4, maxSize: 65536, minIOPS: 100, maxIOPS: 256000, iopsPerGiB: 1000}
	case "gp2":
		return volumeLimits{minSize: 1, maxSize: 16384}
	case "standard":
		return volumeLimits{minSize: 1, maxSize: 1024}
	default:
		return volumeLimits{}
	}
}

// volume has the size zero if that is left to the image.
type volume struct {
	volumeLimits
	volumeType             string
	size, iops, throughput int64
}

func readVolume(ebs gjson.Result) volume {
	v := volume{volumeType: ebs.Get("volumeType").Str, size: ebs.Get("volumeSize").Int()}
	v.volumeLimits, v.throughput = limitsOf(v.volumeType), ebs.Get("throughputMib").Int()
	if v.maxIOPS > 0 {
		v.iops = cmp.Or(ebs.Get("iops").Int(), v.defaultIOPS)
	}
	return v
}

func (v volume) iopsFault() string {
	switch {
	case v.iops == v.defaultIOPS && (v.iops > 0 || v.maxIOPS == 0):
		return ""
	case v.iops == 0:
		return fmt.Sprintf("iops is missing, and %s needs it", v.volumeType)
	case v.iops < v.minIOPS || v.iops > v.maxIOPS:
		return fmt.Sprintf("iops would be %d, but %s takes %d to %d", v.iops, v.volumeType, v.minIOPS, v.maxIOPS)
	case v.size > 0 && v.iops > v.size*v.iopsPerGiB:
		return fmt.Sprintf("iops would be %d, but %d GiB of %s take at most %d",
			v.iops, v.size, v.volumeType, max(v.size*v.iopsPerGiB, v.defaultIOPS))
	default:
		return ""
	}
}

func (v volume) allowsThroughput() bool {
	const iopsPerMiB = 4
	return v.volumeType == gp3 && v.throughput*iopsPerMiB <= v.iops
}

// checkRootVolume refuses a volume that EC2 would. One that a set has already is not judged again.
func checkRootVolume(current, proposed model.ProviderSpec) *problem.Problem {
	v := readVolume(rootVolumeOf(proposed))
	var fault string
	switch {
	case current != "" && v == readVolume(rootVolumeOf(current)):
		return nil
	case v.maxSize == 0:
		fault = fmt.Sprintf("type is %.80q, but a root volume is gp3, gp2, io1, io2 or standard, in lower case",
			v.volumeType)
	case v.size != 0 && (v.size < v.minSize || v.size > v.maxSize):
		fault = fmt.Sprintf("size is %d, but %s takes %d to %d GiB", v.size, v.volumeType, v.minSize, v.maxSize)
	case v.iopsFault() != "":
		fault = v.iopsFault()
	case v.throughput > 0 && !v.allowsThroughput():
		fault = fmt.Sprintf("type must be gp3, with 4 iops for each of the %d MiB/s that the patch asks for",
			v.throughput)
	default:
		return nil
	}
	return problem.New(problem.InvalidPool, "EC2 would refuse the root volume: spec.platform.aws.rootVolume.%s.",
		fault).
		Fix("Correct the pool's rootVolume.")
}
