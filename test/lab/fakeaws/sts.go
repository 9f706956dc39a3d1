package fakeaws

import (
	"crypto/rand"
	"encoding/xml"
	"time"
)

const assumeRoleWithWebIdentity = "AssumeRoleWithWebIdentity"

// Role is an IAM role. One that was not added cannot be assumed.
type Role struct {
	ARN string
	// ExternalID, if set, must come with AssumeRole.
	ExternalID string
	// WebIdentityToken is the token that AssumeRoleWithWebIdentity must bring. Without it, none will do.
	WebIdentityToken string
}

// AddRole adds a role, or replaces the one with that ARN.
func (s *Server) AddRole(role Role) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roles[role.ARN] = role
}

// session is what stands behind an issued access key.
type session struct {
	roleARN string
	token   string
}

type assumeRoleReply struct {
	XMLName xml.Name
	Result  assumeRoleResult
}

type assumeRoleResult struct {
	XMLName    xml.Name
	AccessKey  string `xml:"Credentials>AccessKeyId"`
	SecretKey  string `xml:"Credentials>SecretAccessKey"`
	Token      string `xml:"Credentials>SessionToken"`
	Expiration string `xml:"Credentials>Expiration"`
}

func (s *state) assumeRole(req request) (assumeRoleReply, *apiError) {
	role, known := s.roles[req.params.Get("RoleArn")]
	trusted := role.ExternalID == "" || role.ExternalID == req.params.Get("ExternalId")
	if req.Action == assumeRoleWithWebIdentity {
		trusted = role.WebIdentityToken != "" && role.WebIdentityToken == req.params.Get("WebIdentityToken")
	}
	if !known || !trusted {
		return assumeRoleReply{}, Denied.errorFrom(serviceSTS)
	}
	result := assumeRoleResult{
		XMLName:   xml.Name{Local: req.Action + "Result"},
		AccessKey: "ISSUED" + rand.Text(), SecretKey: rand.Text(), Token: rand.Text(),
		Expiration: time.Now().Add(time.Hour).UTC().Format(time.RFC3339),
	}
	s.sessions[result.AccessKey] = session{roleARN: role.ARN, token: result.Token}
	return assumeRoleReply{XMLName: xml.Name{Local: req.Action + "Response"}, Result: result}, nil
}
