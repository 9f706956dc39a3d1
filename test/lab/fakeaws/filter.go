package fakeaws

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// EC2's limits on the filters of one request.
const (
	maxFilters      = 50
	maxFilterValues = 200
	maxValueLength  = 255
)

// attributes are an item's values under each filter name.
type attributes map[string][]string

type filterable interface {
	attributes() attributes
}

type filter struct {
	name    string
	matches func(string) bool
}

// filtered keeps the items that pass all the request's filters.
func filtered[T filterable](items []T, params url.Values) ([]T, *apiError) {
	var zero T
	filters, err := parseFilters(params, zero.attributes())
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(items, func(item T) bool {
		values := item.attributes()
		return slices.ContainsFunc(filters, func(f filter) bool {
			return !slices.ContainsFunc(values[f.name], f.matches)
		})
	}), nil
}

func parseFilters(params url.Values, known attributes) ([]filter, *apiError) {
	_, tagged := known["tag-key"]
	var filters []filter
	total := 0
	for i := 1; params.Has(fmt.Sprintf("Filter.%d.Name", i)); i++ {
		name := params.Get(fmt.Sprintf("Filter.%d.Name", i))
		if _, ok := known[name]; !ok && (!tagged || !strings.HasPrefix(name, "tag:")) {
			return nil, badRequest("InvalidParameterValue", fmt.Sprintf("The filter '%s' is invalid", name))
		}
		values := list(params, fmt.Sprintf("Filter.%d.Value", i))
		total += len(values)
		tooLong := slices.ContainsFunc(values, func(v string) bool { return len(v) > maxValueLength })
		if i > maxFilters || total > maxFilterValues || tooLong {
			return nil, badRequest("FilterLimitExceeded",
				"The request has too many filters or values, or too long a value")
		}
		filters = append(filters, filter{name, anyOf(values)})
	}
	return filters, nil
}

// list reads the parameters prefix.1, prefix.2 and so on.
func list(params url.Values, prefix string) []string {
	var values []string
	for i := 1; params.Has(fmt.Sprintf("%s.%d", prefix, i)); i++ {
		values = append(values, params.Get(fmt.Sprintf("%s.%d", prefix, i)))
	}
	return values
}

// anyOf compiles filter values: * is any run, ? is at most one character, and a backslash escapes.
func anyOf(values []string) (matches func(string) bool) {
	if !strings.ContainsAny(strings.Join(values, ""), `*?\`) {
		return sets.New(values...).Has
	}
	wildcards := []string{`\\\\`, `\\`, `\\\*`, `\*`, `\\\?`, `\?`, `\*`, `.*`, `\?`, `.?`}
	// The pairs above apply to quoted text. The last keeps a lone backslash's two halves together.
	translate := strings.NewReplacer(append(wildcards, `\\`, `\\`)...)
	alternatives := make([]string, len(values))
	for i, value := range values {
		alternatives[i] = translate.Replace(regexp.QuoteMeta(strings.ToValidUTF8(value, "")))
	}
	return regexp.MustCompile(`(?s)^(?:` + strings.Join(alternatives, "|") + `)$`).MatchString
}
