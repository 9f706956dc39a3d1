package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

const pkg = "poolkeeper.io/poolkeeper/pkg/"

// load reads packages from their source, and so with their comments and unexported names.
func load(checkout string, patterns ...string) ([]*packages.Package, error) {
	loaded, err := packages.Load(&packages.Config{
		Dir: checkout, Mode: packages.LoadSyntax,
	}, patterns...)
	if err == nil && packages.PrintErrors(loaded) > 0 {
		err = errors.New("the packages do not compile")
	}
	return loaded, err
}

// jsonPage describes the commands' output by the types of package view.
func jsonPage(checkout string) (string, error) {
	loaded, err := load(checkout, pkg+"cli/view", pkg+"apis/poolkeeper/v1alpha1")
	if err != nil {
		return "", err
	}
	page := outputPage{comments: fieldComments(loaded)}
	page.WriteString(notice("pkg/cli/view") + "# JSON output\n\n" +
		"With `-o json` or `-o yaml`, standard output holds one document, or nothing after an error.\n" +
		"Within a `formatVersion`, fields may be added but are never renamed or removed. Lists are never null.\n" +
		"An optional field is absent when it has no value. Sentences for people may be reworded.\n" +
		"[Troubleshooting](../troubleshooting.md) explains each reason.\n")
	view := loaded[slices.IndexFunc(loaded, func(p *packages.Package) bool { return p.Name == "view" })]
	for _, document := range []struct{ command, typeName string }{
		{"plan", "Plan"}, {"status", "Status"}, {"wait", "Wait"}, {"machines", "Inventory"},
		{"rollout status", "Rollout"}, {"handover", "Handover"},
	} {
		root := view.Types.Scope().Lookup(document.typeName)
		if root == nil {
			return "", fmt.Errorf("package view has no type %s", document.typeName)
		}
		page.WriteString("\n## poolkeeper " + document.command + "\n" + fieldsHeader)
		page.describe("", root.Type().Underlying().(*types.Struct))
	}
	return page.String(), nil
}

// fieldComments finds the comment of each struct field, by where the field's name stands.
func fieldComments(loaded []*packages.Package) map[token.Pos]string {
	comments := map[token.Pos]string{}
	for _, p := range loaded {
		for _, file := range p.Syntax {
			for node := range ast.Preorder(file) {
				if field, ok := node.(*ast.Field); ok && len(field.Names) > 0 {
					comments[field.Names[0].Pos()] = field.Doc.Text()
				}
			}
		}
	}
	return comments
}

type outputPage struct {
	strings.Builder
	comments map[token.Pos]string
}

func (p *outputPage) describe(prefix string, object *types.Struct) {
	for i := range object.NumFields() {
		field := object.Field(i)
		name, options, _ := strings.Cut(reflect.StructTag(object.Tag(i)).Get("json"), ",")
		shape := shapeOf(field.Type())
		switch {
		case name == "-", !field.Exported():
			continue
		case field.Embedded():
			p.describe(prefix, shape.object)
			continue
		case strings.Contains(options, "omit"):
			shape.kind += ", optional"
		}
		// A line that starts with + is a marker for controller-gen.
		comment, _, _ := strings.Cut("\n"+p.comments[field.Pos()], "\n+")
		comment = strings.Replace(comment, "\n"+field.Name()+" ", "`"+name+"` ", 1)
		p.WriteString(row("`"+prefix+name+"`", shape.kind, sentences(comment, oneOf(shape.values))))
		if shape.object != nil {
			p.describe(prefix+name+shape.suffix+".", shape.object)
		}
	}
}

// shape is how a Go type looks in JSON.
type shape struct {
	kind   string
	values []string
	// object has the fields that follow the suffix in a path. It is nil for a type without any.
	object *types.Struct
	suffix string
}

func shapeOf(t types.Type) shape {
	switch t.String() {
	case "time.Time":
		return shape{kind: "RFC 3339 time"}
	case pkg + "problem.Reason": // Its constants are spread over many packages.
		return shape{kind: "string"}
	}
	switch underlying := t.Underlying().(type) {
	case *types.Pointer:
		return shapeOf(underlying.Elem())
	case *types.Slice:
		item := shapeOf(underlying.Elem())
		item.kind, item.suffix = "list of "+item.kind, "[]"
		return item
	case *types.Map:
		return shape{kind: "map of " + shapeOf(underlying.Elem()).kind}
	case *types.Struct:
		return shape{kind: "object", object: underlying}
	}
	switch info := t.Underlying().(*types.Basic).Info(); {
	case info&types.IsString != 0:
		return shape{kind: "string", values: constantsOf(t)}
	case info&types.IsBoolean != 0:
		return shape{kind: "boolean"}
	default:
		return shape{kind: "number"}
	}
}

// constantsOf lists the values that a named string type's own package declares for it.
func constantsOf(t types.Type) (values []string) {
	named, ok := t.(*types.Named)
	if !ok {
		return nil
	}
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && types.Identical(c.Type(), t) {
			values = append(values, constant.StringVal(c.Val()))
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}
