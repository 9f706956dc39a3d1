package fakeaws

import (
	"encoding/xml"
	"maps"
	"slices"
	"strings"
)

// The architectures, as EC2 spells them.
const (
	X86 = "x86_64"
	ARM = "arm64"
)

// InstanceType is an instance type to add.
type InstanceType struct {
	Name, Architecture     string
	VCPUs, MemoryMiB, GPUs int
	// Zones are those that offer it. Without any, every zone does.
	Zones []string
}

type catalog struct {
	types []InstanceType
	// images holds architectures by image ID.
	images map[string]string
}

// newCatalog has the common families in the sizes from large to 4xlarge, p5.48xlarge, and no image.
func newCatalog() catalog {
	c := catalog{images: map[string]string{}}
	for _, family := range strings.Fields(
		"m5 m5a m6a m6i m7a m7i c5 c6a c6i c7i r5 r6i r7i g5 m6g m7g c6g c7g r6g r7g") {
		architecture, mibPerVCPU := X86, 4096
		if strings.HasSuffix(family, "g") {
			architecture = ARM
		}
		var gpus int
		switch family[0] {
		case 'g':
			gpus = 1
		case 'c':
			mibPerVCPU = 2048
		case 'r':
			mibPerVCPU = 8192
		}
		for i, size := range []string{"large", "xlarge", "2xlarge", "4xlarge"} {
			c.types = append(c.types, InstanceType{
				Name: family + "." + size, Architecture: architecture, VCPUs: 2 << i, MemoryMiB: mibPerVCPU * (2 << i),
				GPUs: gpus,
			})
		}
	}
	c.types = append(c.types,
		InstanceType{Name: "p5.48xlarge", Architecture: X86, VCPUs: 192, MemoryMiB: 2 << 20, GPUs: 8})
	return c
}

// InstanceTypes returns those that every Server starts with.
func InstanceTypes() []InstanceType { return newCatalog().types }

// AddInstanceType adds a type, or replaces the type of that name.
func (s *Server) AddInstanceType(added InstanceType) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catalog.types = slices.DeleteFunc(s.catalog.types, func(t InstanceType) bool { return t.Name == added.Name })
	s.catalog.types = append(s.catalog.types, added)
}

// AddImage makes an image visible in every region.
func (s *Server) AddImage(id, architecture string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catalog.images[id] = architecture
}

type typeItem struct {
	Name          string   `xml:"instanceType"`
	Architectures []string `xml:"processorInfo>supportedArchitectures>item"`
	VCPUs         int      `xml:"vCpuInfo>defaultVCpus"`
	MemoryMiB     int      `xml:"memoryInfo>sizeInMiB"`
}

func (t typeItem) attributes() attributes { return attributes{"instance-type": {t.Name}} }

type typesReply struct {
	XMLName   xml.Name   `xml:"DescribeInstanceTypesResponse"`
	Types     []typeItem `xml:"instanceTypeSet>item"`
	NextToken string     `xml:"nextToken,omitempty"`
}

func (s *state) describeInstanceTypes(req request) (typesReply, *apiError) {
	if req.params.Has("InstanceType.1") {
		return typesReply{}, badRequest("InvalidInstanceType",
			"One unknown name would fail the call, so only the filter is served")
	}
	var items []typeItem
	for _, t := range s.catalog.types {
		items = append(items,
			typeItem{Name: t.Name, Architectures: []string{t.Architecture}, VCPUs: t.VCPUs, MemoryMiB: t.MemoryMiB})
	}
	items, next, err := filteredPage(items, req, s.paging, 100)
	return typesReply{Types: items, NextToken: next}, err
}

type offeringItem struct {
	Type     string `xml:"instanceType"`
	Location string `xml:"location"`
}

func (o offeringItem) attributes() attributes {
	return attributes{"instance-type": {o.Type}, "location": {o.Location}}
}

type offeringsReply struct {
	XMLName   xml.Name       `xml:"DescribeInstanceTypeOfferingsResponse"`
	Offerings []offeringItem `xml:"instanceTypeOfferingSet>item"`
	NextToken string         `xml:"nextToken,omitempty"`
}

func (s *state) describeInstanceTypeOfferings(req request) (offeringsReply, *apiError) {
	var items []offeringItem
	for _, t := range s.catalog.types {
		if req.params.Get("LocationType") != "availability-zone" {
			items = append(items, offeringItem{Type: t.Name, Location: req.Region})
			continue
		}
		for _, zone := range s.network.zones {
			if strings.HasPrefix(zone.Name, req.Region) && (len(t.Zones) == 0 || slices.Contains(t.Zones, zone.Name)) {
				items = append(items, offeringItem{Type: t.Name, Location: zone.Name})
			}
		}
	}
	items, next, err := filteredPage(items, req, s.paging, 1000)
	return offeringsReply{Offerings: items, NextToken: next}, err
}

type imageItem struct {
	ID           string `xml:"imageId"`
	Architecture string `xml:"architecture"`
}

func (i imageItem) attributes() attributes { return attributes{"image-id": {i.ID}} }

type imagesReply struct {
	XMLName   xml.Name    `xml:"DescribeImagesResponse"`
	Images    []imageItem `xml:"imagesSet>item"`
	NextToken string      `xml:"nextToken,omitempty"`
}

func (s *state) describeImages(req request) (imagesReply, *apiError) {
	if req.params.Has("ImageId.1") {
		return imagesReply{}, badRequest("InvalidAMIID.NotFound",
			"One unknown ID would fail the call, so only the filter is served")
	}
	var items []imageItem
	for _, id := range slices.Sorted(maps.Keys(s.catalog.images)) {
		items = append(items, imageItem{ID: id, Architecture: s.catalog.images[id]})
	}
	items, next, err := filteredPage(items, req, s.paging, 1000)
	return imagesReply{Images: items, NextToken: next}, err
}
