// Turns generated declarations into Go files.

package main

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"strings"

	"fuzz/generate"
)

// The support file, cut where its imports end.
var imports, supportCode = func() (string, string) {
	_, file, _ := strings.Cut(generate.Support, "package support\n")
	imports, code, _ := strings.Cut(file, "\n)\n")
	return imports + "\n)\n", code
}()

const header = "package main\n"

// batchFiles gives a package that runs the program whose index is its argument.
func batchFiles(programs []string) map[string]string {
	files := map[string]string{"support.go": header + imports + supportCode}
	var entries strings.Builder
	for i, program := range programs {
		prefix := batchPrefix(i)
		files[fmt.Sprintf("p%d.go", i)] = header + strings.ReplaceAll(program, generate.Prefix, prefix)
		fmt.Fprintf(&entries, "\tcase \"%d\":\n\t\t%s()\n", i, strings.ReplaceAll(generate.Entry, generate.Prefix, prefix))
	}
	files["main.go"] = header + "import \"os\"\nfunc main() {\n\tswitch os.Args[1] {\n" + entries.String() + "\t}\n}\n"
	return files
}

func batchPrefix(index int) string { return fmt.Sprintf("p%d_", index) }

// standalone gives one file that holds the program and what it needs.
func standalone(program string) string {
	code := header + imports + "\nfunc main() { " + generate.Entry + "() }\n\n" + program + "\n// Support code.\n" + supportCode
	return strings.ReplaceAll(code, generate.Prefix, "x")
}

func formatted(source string) string {
	if text, err := format.Source([]byte(source)); err == nil {
		return string(text)
	}
	return source
}

var library = importer.Default()

// validate type-checks a program, which is far quicker than to have a compiler refuse it.
func validate(program string) error {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "main.go", standalone(program), parser.SkipObjectResolution)
	if err == nil {
		_, err = (&types.Config{Importer: library}).Check("main", positions, []*ast.File{file}, nil)
	}
	return err
}
