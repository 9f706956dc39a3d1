// Package invalid checks single fields of a pool, and reports their faults as InvalidPool.
package invalid

import (
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Problems returns one Problem for each error.
func Problems(errs field.ErrorList) []*problem.Problem {
	texts := order.Map(errs, (*field.Error).Error)
	slices.Sort(texts) // Errors about maps come in no set order.
	var problems []*problem.Problem
	for _, text := range texts {
		problems = append(problems, problem.New(problem.InvalidPool, "%s.", text).Fix("Correct the MachinePool."))
	}
	return problems
}

// IfBelow faults a number that is less than least.
func IfBelow[T int | int32 | int64](path *field.Path, value, least T) field.ErrorList {
	if value >= least {
		return nil
	}
	return field.ErrorList{field.Invalid(path, value, validation.InclusiveRangeError(int(least), math.MaxInt32))}
}

// IfEmpty faults a required text that is missing.
func IfEmpty(path *field.Path, value string) field.ErrorList {
	if value != "" {
		return nil
	}
	return field.ErrorList{field.Required(path, "")}
}

// IfAnyEmpty faults the first empty item of a list.
func IfAnyEmpty(path *field.Path, values []string) field.ErrorList {
	if i := slices.Index(values, ""); i >= 0 {
		return field.ErrorList{field.Required(path.Index(i), "")}
	}
	return nil
}
