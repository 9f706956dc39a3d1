package poolfile

import (
	"bytes"
	"fmt"

	"poolkeeper.io/poolkeeper/pkg/util/yamlalias"
)

// The limits keep any input within 512 MiB and 10 s; BenchmarkWorstInput has the costliest shapes.
const (
	// For all files together, as is the limit on aliases.
	maxBytes      = 16 << 20
	maxDocuments  = 50_000
	maxSeparators = 2_000_000

	// The YAML parsers hold a whole document, and its text can grow sixfold as JSON.
	maxYAMLBytes      = 8 << 20
	maxYAMLSeparators = 300_000

	// The validator's time is quadratic in a pool's faults.
	maxPoolSeparators = 5_000

	// MaxFaults ends the work on input that is plainly no manifest.
	MaxFaults = 100
)

// usage counts what all files together have cost so far.
type usage struct {
	bytes, documents, separators int
	aliases                      yamlalias.Budget
}

// err names a limit that has been passed.
func (u *usage) err() error {
	const format = "more than the limit of %d %s in all files together: plan fewer at a time"
	switch {
	case u.bytes > maxBytes:
		return fmt.Errorf(format, maxBytes, "bytes")
	case u.documents > maxDocuments:
		return fmt.Errorf(format, maxDocuments, "documents")
	case u.separators > maxSeparators:
		return fmt.Errorf(format, maxSeparators, "separators")
	}
	return nil
}

// separators counts the punctuation of a text. A parser's cost follows that: two bytes can take a kilobyte.
func separators(text []byte) (count int) {
	for _, separator := range []byte(",:-?[{#") {
		count += bytes.Count(text, []byte{separator})
	}
	return count
}
