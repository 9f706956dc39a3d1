// Package subnet asks EC2 about subnets, and about the instance types and images to be launched in them.
// It batches, pages and caches, and asks in the background, so that no caller waits for the cloud unless it chooses to.
package subnet

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	machinev1 "github.com/openshift/api/machine/v1beta1"

	"poolkeeper.io/poolkeeper/pkg/util/order"
)

type topic int

const (
	topicFilters topic = iota
	topicID
	topicZones
	topicRoutes
	topicType
	topicOffering
	topicTypeNames
	topicImage
)

// Question is something to ask EC2. Equal Questions share one answer.
type Question struct {
	topic     topic
	zone, vpc string
	// subject is a subnet ID, a VPC ID, an image ID, an instance type, or filters as JSON.
	subject string
}

// ByID asks for one subnet.
func ByID(id string) Question { return Question{topic: topicID, subject: id} }

// ByFilters asks for the subnets that match a providerSpec's filters in a zone, or anywhere if that is empty.
func ByFilters(zone string, filters []machinev1.Filter) Question {
	subject, _ := json.Marshal(filters) // Strings always marshal.
	return Question{topic: topicFilters, zone: zone, subject: string(subject)}
}

// ByName asks for the subnets in a zone that have one of the Name tags, taken as plain text.
func ByName(zone string, names ...string) Question {
	return ByFilters(zone, []machinev1.Filter{NameFilter(names...)})
}

// In limits a question by filters to one VPC. It leaves any other question as it is.
func (q Question) In(vpc string) Question {
	if q.topic == topicFilters {
		q.vpc = vpc
	}
	return q
}

// OrdinaryZones asks for the region's zones, without Local and Wavelength Zones.
func OrdinaryZones() Question { return Question{topic: topicZones} }

// RoutesOf asks which of a VPC's subnets have a route to the internet.
func RoutesOf(vpc string) Question { return Question{topic: topicRoutes, subject: vpc} }

func (q Question) filters() []machinev1.Filter {
	var filters []machinev1.Filter
	_ = json.Unmarshal([]byte(q.subject), &filters) // ByFilters wrote it.
	return filters
}

// names returns the Name tags that a question asks for, if it asks for nothing else and uses no wildcard.
// Such questions can share a call, because their answers can be told apart again without imitating EC2.
func (q Question) names() ([]string, bool) {
	filters := q.filters()
	if q.zone == "" || len(filters) != 1 || filters[0].Name != NameTag || len(filters[0].Values) == 0 {
		return nil, false
	}
	values := filters[0].Values
	return values, len(values) < maxFilterValues &&
		len(q.zone) <= maxFilterLength && !slices.ContainsFunc(values, func(value string) bool {
		return value == "" || len(value) > maxFilterLength || strings.ContainsAny(value, `*?\`)
	})
}

// combines tells whether the question can share a call with those of other clusters.
func (q Question) combines() bool {
	if q.topic == topicFilters {
		_, plain := q.names()
		return plain
	}
	return q.topic == topicID || q.topic == topicRoutes
}

// filterValues returns what a question that combines adds to a call.
func (q Question) filterValues() []string {
	if q.topic != topicFilters {
		return []string{q.subject}
	}
	values, _ := q.names()
	if q.vpc != "" {
		values = append(values, q.vpc)
	}
	return values
}

// NameTag is the name of the filter on the Name tag.
const NameTag = "tag:Name"

// NameFilter matches the Name tags exactly.
func NameFilter(names ...string) machinev1.Filter {
	return machinev1.Filter{Name: NameTag, Values: literals(names)}
}

var wildcard = regexp.MustCompile(`[*?\\]`)

// literals keeps EC2 from reading text as a pattern.
func literals(texts []string) []string {
	return order.Map(texts, func(text string) string { return wildcard.ReplaceAllString(text, `\$0`) })
}

var subnetID = regexp.MustCompile(`^subnet-[0-9A-Za-z]([0-9A-Za-z-]{0,54}[0-9A-Za-z])?$`)

// IsID tells whether text has the form of a subnet ID, which is also a valid label value.
func IsID(text string) bool { return subnetID.MatchString(text) }

// IDFromARN returns the ID that a subnet's ARN holds.
func IDFromARN(text string) (string, bool) {
	parsed, err := arn.Parse(text)
	id, isSubnet := strings.CutPrefix(parsed.Resource, "subnet/")
	if err != nil || parsed.Service != "ec2" || !isSubnet || !IsID(id) {
		return "", false
	}
	return id, true
}

// Subnet is what EC2 says of a subnet.
type Subnet struct {
	ID, Zone, VPC string

	name string
	// forLoadBalancers is the tag by which a subnet declares itself public.
	forLoadBalancers bool
}

// Answer is EC2's reply to a Question.
type Answer struct {
	// Subnets is in ID order.
	Subnets []Subnet
	// Zones and Types are in name order.
	Zones, Types []string
	// Architecture is that of an instance type or an image, and empty if EC2 does not show it.
	Architecture string
	// Rejected is EC2's error code when it found fault with the filters themselves. They then match nothing.
	Rejected string

	// public holds the subnets with a route table of their own; mainIsPublic covers the rest.
	public       map[string]bool
	mainIsPublic bool
}

// IsPublic reads the answer to RoutesOf.
func (a Answer) IsPublic(s Subnet) bool {
	public, explicit := a.public[s.ID]
	return s.forLoadBalancers || public || (!explicit && a.mainIsPublic)
}
