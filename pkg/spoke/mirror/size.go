package mirror

import (
	"reflect"
	"time"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// About what an object, and an entry of one of its maps or lists, take besides their text.
const objectOverhead, entryOverhead = 1024, 64

// SizeOf estimates the memory that an object keeps, as if it shared no text. It is zero for nil.
func SizeOf(object model.Object) int64 {
	if object == nil {
		return 0
	}
	return int64(objectOverhead + variableSize(reflect.ValueOf(object)))
}

// variableSize goes through every field, so that a spoke can fill none unnoticed.
func variableSize(v reflect.Value) (size int) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return v.Len()
	case kind == reflect.Pointer, kind == reflect.Interface:
		return variableSize(v.Elem())
	case kind == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		for i := range v.NumField() {
			size += variableSize(v.Field(i))
		}
	case kind == reflect.Slice:
		for i := range v.Len() {
			size += entryOverhead + variableSize(v.Index(i))
		}
	case kind == reflect.Map && v.Type() == reflect.TypeFor[map[string]string](): // Reflection would copy each entry.
		for key, value := range v.Interface().(map[string]string) {
			size += entryOverhead + len(key) + len(value)
		}
	case kind == reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			size += entryOverhead + variableSize(entry.Key()) + variableSize(entry.Value())
		}
	}
	return size
}
