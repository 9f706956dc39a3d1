package fakeaws

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const maxParametersPerPage = 10

// Parameter is an entry of SSM Parameter Store.
type Parameter struct {
	// Name is the full path, such as /poolkeeper/registration-grace.
	Name  string
	Value string
	// Secure makes it a SecureString, which is unreadable unless the call asks for decryption.
	Secure bool
}

// PutParameter adds a parameter, or replaces the one of that name.
func (s *Server) PutParameter(parameter Parameter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.parameters[parameter.Name] = parameter
}

type parametersQuery struct {
	Path           string
	Recursive      bool
	WithDecryption bool
	MaxResults     int
	NextToken      string
}

type parameterItem struct {
	Name  string
	Type  string
	Value string
}

type parametersReply struct {
	Parameters []parameterItem
	NextToken  string `json:",omitempty"`
}

func (s *state) getParametersByPath(req request) (parametersReply, *apiError) {
	var query parametersQuery
	if err := json.Unmarshal(req.body, &query); err != nil {
		return parametersReply{}, badRequest("SerializationException", err.Error())
	}
	if !strings.HasPrefix(query.Path, "/") || query.MaxResults < 0 || query.MaxResults > maxParametersPerPage {
		return parametersReply{}, badRequest("ValidationException",
			"Path must start with a slash, and MaxResults be at most 10")
	}
	var items []parameterItem
	for _, name := range slices.Sorted(maps.Keys(s.parameters)) {
		rest, below := strings.CutPrefix(name, strings.TrimSuffix(query.Path, "/")+"/")
		if below && (query.Recursive || !strings.Contains(rest, "/")) {
			items = append(items, s.parameters[name].item(query.WithDecryption))
		}
	}
	items, next, ok := page(items, s.paging, cmp.Or(query.MaxResults, maxParametersPerPage), query.NextToken)
	if !ok {
		return parametersReply{}, badRequest("InvalidNextToken", "The token is not valid")
	}
	return parametersReply{Parameters: append([]parameterItem{}, items...), NextToken: next}, nil
}

func (p Parameter) item(decrypt bool) parameterItem {
	item := parameterItem{Name: p.Name, Type: "String", Value: p.Value}
	if p.Secure {
		item.Type = "SecureString"
	}
	if p.Secure && !decrypt {
		scrambled := sha256.Sum256([]byte(p.Value))
		item.Value = base64.StdEncoding.EncodeToString(scrambled[:])
	}
	return item
}
