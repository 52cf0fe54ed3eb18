// Package programs times other people's programs on realistic work. Inputs are
// files of the Go release.
package programs

import (
	"bytes"
	"database/sql"
	"fmt"
	"go/ast"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	lua "github.com/yuin/gopher-lua"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	_ "modernc.org/sqlite"
)

// Each program gives the work to time. The checksum of its output is gc's.
var programs = []struct {
	name     string
	setup    func() func() []byte
	checksum uint32
}{
	{"gofmt", gofmt, 0xcd298d70},
	{"typecheck", typecheck, 0x722aab3c},
	{"esbuild", esbuild, 0x175ef79e},
	{"lua", runLua, 0xcf3e984a},
	{"goldmark", markdown, 0x2bbb2cb9},
	{"sqlite", sqlite, 0xc45d0287},
	{"protobuf", protobuf, 0xe1163fbe},
}

func TestPrograms(t *testing.T) {
	for _, program := range programs {
		if got := crc32.ChecksumIEEE(program.setup()()); got != program.checksum {
			t.Errorf("%s: checksum %#08x, want %#08x", program.name, got, program.checksum)
		}
	}
}

func BenchmarkProgram(b *testing.B) {
	for _, program := range programs {
		b.Run(program.name, func(b *testing.B) {
			work := program.setup()
			work()
			for b.Loop() {
				work()
			}
		})
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func goFile(name string) []byte {
	root := must(exec.Command("go", "env", "GOROOT").Output())
	return must(os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), name)))
}

func gofmt() func() []byte {
	source := goFile("src/net/http/server.go")
	return func() []byte { return must(format.Source(source)) }
}

func typecheck() func() []byte {
	files := token.NewFileSet()
	var syntax []*ast.File
	for _, name := range []string{"slices.go", "sort.go", "iter.go", "zsortanyfunc.go", "zsortordered.go"} {
		syntax = append(syntax, must(parser.ParseFile(files, name, goFile("src/slices/"+name), 0)))
	}
	config := types.Config{Importer: importer.ForCompiler(files, "source", nil)}
	return func() []byte {
		info := types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
		checked := must(config.Check("slices", files, syntax, &info))
		return fmt.Append(nil, checked.Scope().Names(), len(info.Types), len(info.Uses))
	}
}

func esbuild() func() []byte {
	const pprof = "src/cmd/vendor/github.com/google/pprof/internal/driver/html/"
	sources := [][]byte{goFile(pprof + "stacks.js"), goFile("lib/wasm/wasm_exec.js")}
	options := api.TransformOptions{MinifyWhitespace: true, MinifyIdentifiers: true, MinifySyntax: true, Sourcemap: api.SourceMapInline}
	return func() (code []byte) {
		for _, source := range sources {
			result := api.Transform(string(source), options)
			if len(result.Errors) > 0 {
				panic(result.Errors[0].Text)
			}
			code = append(code, result.Code...)
		}
		return code
	}
}

func runLua() func() []byte {
	const script = `
		local function fib(n) if n < 2 then return n end return fib(n-1) + fib(n-2) end
		local counts, words = {}, {}
		for i = 1, 3000 do
			local word = string.format("w%d", i * i % 509)
			if not counts[word] then words[#words+1] = word end
			counts[word] = (counts[word] or 0) + i
		end
		table.sort(words, function(a, b) return counts[a] .. a < counts[b] .. b end)
		result = table.concat(words, " "):gsub("w1", "x") .. fib(20)`
	return func() []byte {
		state := lua.NewState()
		defer state.Close()
		check(state.DoString(script))
		return []byte(state.GetGlobal("result").String())
	}
}

func markdown() func() []byte {
	source := append(goFile("src/cmd/compile/abi-internal.md"), goFile("src/runtime/HACKING.md")...)
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM))
	return func() []byte {
		var page bytes.Buffer
		check(converter.Convert(source, &page))
		return page.Bytes()
	}
}

func sqlite() func() []byte {
	return func() (report []byte) {
		db := must(sql.Open("sqlite", ":memory:"))
		defer db.Close()
		tx := must(db.Begin())
		defer tx.Rollback()
		must(tx.Exec("create table orders(id integer primary key, customer text, cents int); create index by_customer on orders(customer)"))
		insert := must(tx.Prepare("insert into orders(customer, cents) values(?, ?)"))
		for i := range 1500 {
			must(insert.Exec(fmt.Sprint("customer ", i*i%211), i*37%1000))
		}
		rows := must(tx.Query("select a.customer, sum(b.cents) from orders a join orders b using(customer) group by 1 order by 2, 1"))
		for rows.Next() {
			var customer, cents string
			check(rows.Scan(&customer, &cents))
			report = fmt.Appendln(report, customer, cents)
		}
		return report
	}
}

func protobuf() func() []byte {
	message := protodesc.ToFileDescriptorProto(descriptorpb.File_google_protobuf_descriptor_proto)
	return func() (wire []byte) {
		var decoded descriptorpb.FileDescriptorProto
		check(protojson.Unmarshal(must(protojson.Marshal(message)), &decoded))
		for range 10 {
			wire = must(proto.MarshalOptions{Deterministic: true}.Marshal(&decoded))
			check(proto.Unmarshal(wire, &decoded))
		}
		return wire
	}
}
