// Command apilist prints the module's public API, one line for each thing that a program can rely on.
// A line that disappears from its output therefore means that some program may break.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	listed, err := exec.Command("go", "list", "-export", "-f", "{{.Name}} {{.ImportPath}} {{.Export}}", "./...").Output()
	if err != nil {
		log.Fatal("go list: ", err)
	}
	for line := range strings.Lines(string(listed)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if len(fields) < 3 || fields[0] == "main" || strings.Contains(fields[1], "/internal") {
			continue
		}
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", func(string) (io.ReadCloser, error) { return os.Open(fields[2]) }).Import(fields[1])
		if err != nil {
			log.Fatal(err)
		}
		for _, feature := range features(pkg) {
			fmt.Printf("%s: %s\n", pkg.Name(), feature)
		}
	}
}

// features returns the lines for one package, by name.
func features(pkg *types.Package) (lines []string) {
	qualify := func(other *types.Package) string {
		if other == pkg {
			return ""
		}
		return other.Name()
	}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.TypeName:
			lines = append(lines, typeFeatures(object, qualify)...)
		case *types.Const:
			lines = append(lines, types.ObjectString(object, qualify)+" = "+object.Val().ExactString())
		default:
			lines = append(lines, types.ObjectString(object, qualify))
		}
	}
	return lines
}

// typeFeatures includes the fields and methods that come from embedded types. An interface is
// one line, because a method that is added to it breaks its implementations.
func typeFeatures(object *types.TypeName, qualify types.Qualifier) []string {
	t, name := object.Type(), object.Name()
	declaration := "type " + types.TypeString(t, qualify)
	if object.IsAlias() {
		declaration += " = " + types.TypeString(types.Unalias(t), qualify)
	}
	if _, isStruct := t.Underlying().(*types.Struct); isStruct {
		declaration += " struct"
	} else {
		declaration += " " + types.TypeString(t.Underlying(), qualify)
	}
	lines := []string{declaration}
	if types.IsInterface(t) {
		return lines
	}
	if types.Comparable(t) {
		lines = append(lines, "type "+name+" is comparable")
	}
	for _, field := range fieldsOf(t) {
		lines = append(lines, fmt.Sprintf("field %s.%s %s", name, field.Name(), types.TypeString(field.Type(), qualify)))
	}
	onValue := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if f, receiver := method.Obj(), "*"+name; f.Exported() {
			if onValue.Lookup(f.Pkg(), f.Name()) != nil {
				receiver = name
			}
			lines = append(lines, fmt.Sprintf("method (%s) %s%s", receiver, f.Name(), strings.TrimPrefix(types.TypeString(method.Type(), qualify), "func")))
		}
	}
	return lines
}

func fieldsOf(t types.Type) (fields []*types.Var) {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if s, ok := t.Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			if fields = append(fields, field); field.Embedded() {
				fields = append(fields, fieldsOf(field.Type())...)
			}
		}
	}
	return slices.DeleteFunc(fields, func(field *types.Var) bool { return !field.Exported() })
}
