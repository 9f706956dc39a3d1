package compat_test

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// TestReleasedJSONFields reads the types and not some output, which would lack every field that happens to be empty.
func TestReleasedJSONFields(t *testing.T) {
	all := currentPackages(t)
	var fields []string
	for _, document := range []struct{ name, packageSuffix, typeName string }{
		{"plan", "/view", "Plan"},
		{"status", "/view", "Status"},
		{"MachinePool", "/apis/hive/v1", "MachinePool"},
		{"ClusterDeployment", "/apis/hive/v1", "ClusterDeployment"},
		{"RolloutPolicy", "/apis/poolkeeper/v1alpha1", "RolloutPolicy"},
		{"NodeReadinessRule", "/apis/readiness/v1alpha1", "NodeReadinessRule"},
	} {
		i := slices.IndexFunc(all,
			func(p *types.Package) bool { return strings.HasSuffix(p.Path(), document.packageSuffix) })
		require.GreaterOrEqual(t, i, 0, "no package ends in %s", document.packageSuffix)
		root := all[i].Scope().Lookup(document.typeName)
		require.NotNil(t, root, "%s has no type %s", all[i].Path(), document.typeName)
		fields = append(fields, jsonFields(document.name, root.Type())...)
	}
	assertNoneGone(t, "json.txt", fields)
}

// jsonFields gives the path and the kind of each value below path. It stops at the structs of other modules.
func jsonFields(path string, t types.Type) []string {
	switch shape := t.Underlying().(type) {
	case *types.Pointer:
		return jsonFields(path, shape.Elem())
	case *types.Slice:
		return jsonFields(path+"[]", shape.Elem())
	case *types.Map:
		return jsonFields(path+".*", shape.Elem())
	case *types.Struct:
		if named, ok := types.Unalias(t).(*types.Named); ok && !strings.HasPrefix(named.Obj().Pkg().Path(), module) {
			return []string{path + " " + named.Obj().Name()}
		}
		return structFields(path, shape)
	default:
		// The width of a number does not show in JSON.
		return []string{path + " " + strings.TrimRight(shape.String(), "0123456789")}
	}
}

func structFields(path string, shape *types.Struct) []string {
	fields := []string{path + " object"}
	for i := range shape.NumFields() {
		field := shape.Field(i)
		name, _, _ := strings.Cut(reflect.StructTag(shape.Tag(i)).Get("json"), ",")
		switch {
		case field.Embedded() && name == "":
			fields = append(fields, jsonFields(path, field.Type())...)
		case field.Exported() && name != "-":
			fields = append(fields, jsonFields(path+"."+cmp.Or(name, field.Name()), field.Type())...)
		}
	}
	return fields
}

const module = "poolkeeper.io/poolkeeper"

var loadPackages = sync.OnceValues(func() ([]*packages.Package, error) {
	return packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, module+"/pkg/...")
})

// currentPackages returns every package under pkg, the internal ones too.
func currentPackages(t *testing.T) []*types.Package {
	loaded, err := loadPackages()
	require.NoError(t, err)
	var all []*types.Package
	for _, p := range loaded {
		require.Empty(t, p.Errors, p.PkgPath)
		all = append(all, p.Types)
	}
	return all
}
