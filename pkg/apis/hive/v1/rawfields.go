package v1

import (
	"encoding/json"
)

// RawFields is a JSON object with all of a platform's fields but its zones, or empty if there are none.
// It stays text, so that a value of the wrong type costs only its own pool, and nothing that was stored is lost.
type RawFields string

// ZonalPool is a pool on Azure, GCP or IBM Cloud. Raw decodes into AzureFields, GCPFields or IBMCloudFields.
//
// +kubebuilder:object:generate=true
type ZonalPool struct {
	Zones []string  `json:"zones,omitempty"`
	Raw   RawFields `json:"-"`
}

// OpenStackPool is a pool on OpenStack. Raw decodes into OpenStackFields.
type OpenStackPool struct {
	Raw RawFields `json:"-"`
}

// NutanixPool is a pool on Nutanix. Raw decodes into NutanixFields.
//
// +kubebuilder:object:generate=true
type NutanixPool struct {
	FailureDomains []string  `json:"failureDomains,omitempty"`
	Raw            RawFields `json:"-"`
}

func (p ZonalPool) MarshalJSON() ([]byte, error) { return p.Raw.join("zones", p.Zones) }

func (p *ZonalPool) UnmarshalJSON(data []byte) (err error) {
	p.Raw, p.Zones, err = split(data, "zones")
	return err
}

func (p OpenStackPool) MarshalJSON() ([]byte, error) { return p.Raw.join("", nil) }

func (p *OpenStackPool) UnmarshalJSON(data []byte) (err error) {
	p.Raw, _, err = split(data, "")
	return err
}

func (p NutanixPool) MarshalJSON() ([]byte, error) {
	return p.Raw.join("failureDomains", p.FailureDomains)
}

func (p *NutanixPool) UnmarshalJSON(data []byte) (err error) {
	p.Raw, p.FailureDomains, err = split(data, "failureDomains")
	return err
}

// split takes the list of zones, if the platform has a key for one, out of a JSON object.
func split(data []byte, key string) (rest RawFields, zones []string, err error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return "", nil, err
	}
	if list := members[key]; key != "" && list != nil {
		if err := json.Unmarshal(list, &zones); err != nil {
			return "", nil, err
		}
		delete(members, key)
	}
	if len(members) == 0 {
		return "", zones, nil
	}
	text, err := json.Marshal(members)
	return RawFields(text), zones, err
}

func (r RawFields) join(key string, zones []string) (data []byte, err error) {
	members := map[string]json.RawMessage{}
	if len(zones) > 0 {
		if members[key], err = json.Marshal(zones); err != nil {
			return nil, err
		}
	}
	if r != "" {
		if err := json.Unmarshal([]byte(r), &members); err != nil {
			return nil, err
		}
	}
	return json.Marshal(members)
}
