package poolfile

import (
	"fmt"

	"poolkeeper.io/poolkeeper/pkg/internal/yamlalias"
)

// The limits keep any input within 512 MiB and 10 s; BenchmarkWorstInput has the costliest shapes.
// An entry is a field of an object or an item of a list: the parsers' cost follows their number, not the bytes.
const (
	maxFileBytes = 16 << 20
	maxDepth     = 100
	maxListDepth = 3

	// The YAML parsers hold a whole document, at up to a kilobyte for an entry.
	maxYAMLEntries = 150_000
	maxYAMLBytes   = 8 << 20

	// maxPoolBytes is the largest request that an API server takes.
	maxPoolBytes = 3 << 20
	// The schema validator's time is quadratic in the number of faults.
	maxPoolEntries = 5_000

	// For all files together.
	maxAliasBytes = 16 << 20
	maxBytes      = 64 << 20
	maxEntries    = 1_200_000
	// maxParsedEntries is how many of those may be in YAML, which is the slower to read.
	maxParsedEntries = 900_000
	maxLines         = 3_000_000
	maxDocuments     = 50_000
	maxPools         = 20_000

	// bytesPerEntry makes long YAML strings and comments draw on the same limits as entries, so that their costs cannot add up.
	bytesPerEntry = 32
	// poolOverhead is what checking a pool costs, in entries, beyond its own.
	poolOverhead = 20

	// MaxFaults ends the work on input that is plainly no manifest.
	MaxFaults = 100
)

// usage counts what all files together have cost so far.
type usage struct {
	bytes, lines, entries, parsedEntries, documents, pools int
	aliases                                                yamlalias.Budget
	aliasesSpent                                           bool
}

// err names a limit that has been passed.
func (u *usage) err() error {
	const format = "more than the limit of %d %s in all files together: plan fewer at a time"
	switch {
	case u.aliasesSpent:
		return fmt.Errorf("aliases add "+format, maxAliasBytes, "bytes")
	case u.bytes > maxBytes:
		return fmt.Errorf(format, maxBytes, "bytes")
	case u.lines > maxLines:
		return fmt.Errorf(format, maxLines, "lines")
	case u.entries+u.pools*poolOverhead > maxEntries:
		return fmt.Errorf(format, maxEntries, "fields and list items")
	case u.parsedEntries > maxParsedEntries:
		return fmt.Errorf(format, maxParsedEntries, "YAML fields and list items (or 32 bytes for each)")
	case u.documents > maxDocuments:
		return fmt.Errorf(format, maxDocuments, "documents")
	case u.pools > maxPools:
		return fmt.Errorf(format, maxPools, "pools")
	}
	return nil
}

func errTooDeep() error { return fmt.Errorf("nested deeper than the limit of %d levels", maxDepth) }

// estimateEntries counts the punctuation that can start an entry or a comment, without parsing.
// It counts that within strings too, so it is never too low.
func estimateEntries(yamlText []byte) (entries int) {
	for i, c := range yamlText {
		switch c {
		case ',', '[', '{':
			entries++
		case ':', '-', '?':
			// Some of YAML's line breaks are outside ASCII.
			if i+1 == len(yamlText) || yamlText[i+1] <= ' ' || yamlText[i+1] > '~' {
				entries++
			}
		case '#':
			if i > 0 && (yamlText[i-1] == ' ' || yamlText[i-1] == '\t') {
				entries++
			}
		}
	}
	return entries
}
