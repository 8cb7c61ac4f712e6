package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFeaturesIncludeWhatIsEmbeddedAndNothingPrivate(t *testing.T) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", `package p
		const Max = 3
		type inner struct{ N int; hidden bool }
		func (*inner) Reset() {}
		type Outer[T any] struct{ inner; Items []T }
		func (Outer[T]) Len() int { return 0 }
		type Sink interface{ Put(int) }
		func private() {}`, 0)
	require.NoError(t, err)
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	require.NoError(t, err)
	require.Equal(t, []string{
		"const Max untyped int = 3",
		"type Outer[T any] struct", "field Outer.N int", "field Outer.Items []T", "method (Outer) Len() int", "method (*Outer) Reset()",
		"type Sink interface{Put(int)}",
	}, features(pkg))
}
