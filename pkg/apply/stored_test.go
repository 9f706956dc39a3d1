package apply

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/model"
)

func TestDefaultsAndAdditionsAreNoLoss(t *testing.T) {
	for name, c := range map[string]struct {
		before, planned, stored model.ProviderSpec
		lost                    []string
	}{
		"an addition":             {`{}`, `{"a":1}`, `{"a":1,"b":2}`, nil},
		"an item put first":       {`{}`, `{"l":["a","b"]}`, `{"l":["x","a","b"]}`, nil},
		"zero values left out":    {`{}`, `{"a":"","b":{},"c":false,"d":0}`, `{"e":1}`, nil},
		"an empty value filled":   {`{}`, `{"a":""}`, `{"a":"default"}`, nil},
		"a removal, defaulted":    {`{"a":"own","b":1}`, `{"b":1}`, `{"a":"default","b":1}`, nil},
		"a field that is not set": {`{"a":1,"b":1}`, `{"a":2,"b":1}`, `{"a":2,"b":9}`, nil},
		"a removal, undone":       {`{"a":"own","b":1}`, `{"b":1}`, `{"a":"own","b":1}`, []string{"providerSpec.a"}},
		"another value":           {`{"a":1}`, `{"a":2}`, `{"a":3}`, []string{"providerSpec.a"}},
		"false, undone":           {`{"a":true}`, `{"a":false}`, `{"a":true}`, []string{"providerSpec.a"}},
		"a dropped item":          {`{"l":["a"]}`, `{"l":["a","b"]}`, `{"l":["a"]}`, []string{"providerSpec.l[1]"}},
	} {
		change := model.Change{Verb: model.Update, Before: &model.MachineSet{
			ProviderSpec: c.before,
		}, After: &model.MachineSet{ProviderSpec: c.planned}}
		assert.Equal(t, c.lost, notKept(change, &model.MachineSet{ProviderSpec: c.stored}), name)
	}
}
