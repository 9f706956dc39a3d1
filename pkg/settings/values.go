package settings

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// Parsed is a flag value that stores in *target what parse makes of the text, starting with initial.
// Checks that are made in parse get errors that name the source, and that keep a SecureString hidden.
func Parsed[T any](target *T, initial T, typeName string, parse func(string) (T, error)) pflag.Value {
	*target = initial
	return &parsed[T]{target: target, typeName: typeName, parse: parse}
}

type parsed[T any] struct {
	target   *T
	typeName string
	parse    func(string) (T, error)
}

func (p *parsed[T]) Type() string   { return p.typeName }
func (p *parsed[T]) String() string { return fmt.Sprint(*p.target) }

func (p *parsed[T]) Set(text string) error {
	value, err := p.parse(text)
	if err == nil {
		*p.target = value
	}
	return err
}

// PositiveDuration is a flag value for a duration above zero.
func PositiveDuration(target *time.Duration, initial time.Duration) pflag.Value {
	return duration(target, initial, 1, "must be more than zero")
}

// NonNegativeDuration is a flag value for a duration that may be zero.
func NonNegativeDuration(target *time.Duration, initial time.Duration) pflag.Value {
	return duration(target, initial, 0, "must not be negative")
}

func duration(target *time.Duration, initial, least time.Duration, tooSmall string) pflag.Value {
	return Parsed(target, initial, "duration", func(text string) (time.Duration, error) {
		d, err := time.ParseDuration(text)
		if err != nil {
			return 0, errors.New("must be a duration with a unit, such as 90s, 25m or 1h30m")
		}
		if d < least {
			return 0, errors.New(tooSmall)
		}
		return d, nil
	})
}

// IntBetween is a flag value for a whole number from least to most.
func IntBetween(target *int, initial, least, most int) pflag.Value {
	return Parsed(target, initial, "int", func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("must be a whole number from %d to %d", least, most)
		}
		return n, nil
	})
}

// OneOf is a flag value for one of a few lower-case words, typed in any case.
func OneOf(target *string, initial string, words ...string) pflag.Value {
	return Parsed(target, initial, "string", func(text string) (string, error) {
		word := strings.ToLower(text)
		if !slices.Contains(words, word) {
			return "", fmt.Errorf("must be one of %s", strings.Join(words, ", "))
		}
		return word, nil
	})
}
