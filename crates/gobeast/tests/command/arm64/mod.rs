//! Compares code for arm64 with what gc and Go's assembler make. None of it is run, so no emulator is needed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::assembly::instructions;
use crate::support::{gobeast, output, repository};
use crate::{go, goroot, module};

/// `gobeast build` and `go build`.
fn compilers(dir: &Path, os: &str) -> [Command; 2] {
    [gobeast(dir), go(&goroot(), dir)].map(|mut command| {
        command.arg("build").envs([("GOOS", os), ("GOARCH", "arm64"), ("CGO_ENABLED", "0")]);
        command
    })
}

fn listing(compiler: &mut Command, packages: &str) -> String {
    output(compiler.args(["-o", "/dev/null", &format!("-gcflags={packages}=-S")]))
}

fn mnemonic(instruction: &str) -> &str {
    instruction.split('\t').next().unwrap_or_default()
}

/// Each function whose name starts with `prefix` must give the same summary under both compilers.
fn compare(source: &str, version: &str, prefix: &str, summary: fn(Vec<&str>) -> Vec<&str>) {
    let dir = module(&[("main.go", source)]);
    let [ours, gcs] = compilers(dir.path(), "linux").map(|mut each| listing(each.env("GOARM64", version), "."));
    let names = source.lines().filter_map(|line| Some(line.strip_prefix("func ")?.split_once('(')?.0));
    let summaries = |listing| {
        let of = |name| (name, summary(instructions(listing, &format!("main.{name}"))));
        Vec::from_iter(names.clone().filter(|name| name.starts_with(prefix)).map(of))
    };
    let (ours, gcs) = (summaries(&ours), summaries(&gcs));
    assert!(!gcs.is_empty() && gcs.iter().all(|each| !each.1.is_empty()), "{gcs:?}");
    let differences = Vec::from_iter(ours.iter().zip(&gcs).filter(|(ours, gcs)| ours != gcs));
    assert!(differences.is_empty(), "with GOARM64={version}, ours and gc's: {differences:?}");
}

/// The mnemonics of the barriers and of the accesses through pointers, but for checks for nil.
fn accesses(code: Vec<&str>) -> Vec<&str> {
    let is_through_pointer = |text: &str| text.contains("(R") && !text.contains("SP)") && mnemonic(text) != "RET";
    let is_nil_check = |text: &str| text.starts_with("MOVB") && (text.ends_with("ZR") || text.ends_with("R27"));
    let counts = |text: &&str| text.starts_with("DMB") || (is_through_pointer(text) && !is_nil_check(text));
    code.into_iter().filter(counts).map(mnemonic).collect()
}

/// Without LSE the two compilers lay the alternatives out in different orders.
#[test]
fn atomics_are_gcs_instructions() {
    let source = include_str!("atomics.go");
    compare(source, "v8.1", "one", accesses);
    compare(source, "v8.0", "one", |code| Vec::from_iter(BTreeSet::from_iter(accesses(code))));
}

#[test]
fn no_access_crosses_an_atomic_operation() {
    compare(include_str!("atomics.go"), "v8.1", "around", accesses);
}

#[test]
fn new_objects_are_published_behind_gcs_barrier() {
    let source = "package main\nvar p *[4]*int\nvar q *[4]int\nfunc main() { p, q = new([4]*int), new([4]int); println(p, q) }\n";
    let dir = module(&[("main.go", source)]);
    let [ours, gcs] = compilers(dir.path(), "linux").map(|mut compiler| listing(&mut compiler, "runtime"));
    // Inlining differs, so a barrier is known by its place in the source.
    let barriers = |listing: &'_ str| {
        let places = listing.lines().filter_map(|line| line.rsplit_once('/')?.1.split_once(")\tDMB\t"));
        BTreeMap::from_iter(places.map(|(place, kind)| (place.to_owned(), kind.to_owned())))
    };
    let (our_barriers, gcs_barriers) = (barriers(&ours), barriers(&gcs));
    assert!(gcs_barriers.keys().any(|place| place.starts_with("malloc.go")), "{gcs_barriers:?}");
    assert!(
        gcs_barriers.iter().all(|(place, kind)| our_barriers.get(place) == Some(kind)),
        "{our_barriers:?}\n{gcs_barriers:?}"
    );

    for allocator in ["runtime.mallocgcObject[", "runtime.mallocgcData["] {
        let header = ours.lines().find(|line| line.starts_with(allocator)).expect(allocator);
        let code = instructions(&ours, header.split_once(" STEXT").expect("a header").0);
        assert!(code.contains(&"DMB\t$14"), "{allocator} {code:?}");
    }
}

#[test]
fn multiplications_are_fused_where_gc_fuses_them() {
    compare(include_str!("fusion.go"), "v8.0", "f", |code| {
        let is_arithmetic =
            |name: &&str| name.starts_with('F') && ["ADD", "SUB", "MUL"].iter().any(|op| name.contains(op));
        let mut names = Vec::from_iter(code.into_iter().map(mnemonic).filter(is_arithmetic));
        names.sort_unstable();
        names
    });
}

/// Each instruction in a listing, with its word.
fn encodings(listing: &str) -> BTreeMap<&str, [u8; 4]> {
    let mut all = BTreeMap::new();
    for function in listing.split(" STEXT").skip(1) {
        let rows =
            function.lines().map_while(|line| (!line.contains(" size=") || line.starts_with(' ')).then_some(line));
        let (mut texts, mut bytes) = (Vec::new(), Vec::new());
        for (pc, rest) in rows.filter_map(|row| row.strip_prefix("\t0x")?.split_once(' ')) {
            match rest.split_once(")\t") {
                Some((_, text)) => texts.push((usize::from_str_radix(pc, 16).expect("an offset"), text)),
                None => bytes.extend(rest.split(' ').map_while(|byte| u8::from_str_radix(byte, 16).ok())),
            }
        }
        all.extend(texts.into_iter().filter_map(|(pc, text)| Some((text, bytes.get(pc..pc + 4)?.try_into().ok()?))));
    }
    all
}

/// Whether the assembler has exactly one encoding for an instruction, whatever is around it.
fn stands_alone(text: &str) -> bool {
    let name = mnemonic(text);
    let is_branch = ["JMP", "CALL", "RET", "CB", "TB"].iter().any(|start| name.starts_with(start))
        || (name.starts_with('B') && !text.contains(','));
    let is_constant =
        text.contains("\t$(0<<") || (["MOVD", "MOVW", "FMOVD", "FMOVS"].contains(&name) && text.contains('$'));
    let moves_stack = text.ends_with(", RSP") || (name.contains('.') && text.contains("RSP"));
    let is_unknown_to_it = name == "VSADDW" || (name == "FMOVQ" && text.contains(")("));
    !(is_branch || is_constant || moves_stack || is_unknown_to_it || text.contains("(SB)") || name.ends_with("DATA"))
}

#[test]
fn the_assembler_makes_the_same_bits_from_the_listing() {
    let list = |(program, packages)| listing(&mut compilers(&repository().join(program), "linux")[0], packages);
    let programs = [
        ("tests/programs/arm64", "all"),
        ("tests/programs/passes", "."),
        ("tests/programs/traps/vector_arithmetic", "."),
    ];
    let listings = String::from_iter(programs.map(list));
    let ours = Vec::from_iter(encodings(&listings).into_iter().filter(|each| stands_alone(each.0)));
    assert!(ours.len() > 10_000 && !listings.contains("\tWORD\t"), "{}", ours.len());

    let body = String::from_iter(ours.iter().map(|each| format!("\t{}\n", each.0)));
    let dir = module(&[("all.s", &format!("TEXT all(SB), 516, $0\n{body}"))]);
    let assembled = output(
        go(&goroot(), dir.path()).args(["tool", "asm", "-e", "-S", "-p", "demo", "all.s"]).env("GOARCH", "arm64"),
    );
    let (theirs, lines) = (encodings(&assembled), assembled.lines().filter(|line| line.contains("all.s:")));
    let mut wrong = BTreeMap::new();
    for (place, text) in lines.filter_map(|line| line.split_once("all.s:")?.1.split_once(")\t")) {
        let index = place.parse::<usize>().expect("a line").checked_sub(2);
        if let Some((our_text, bits)) = index.map(|index| ours[index]).filter(|each| theirs[text] != each.1) {
            wrong.insert(mnemonic(our_text), format!("{our_text}: {bits:02x?}, not {:02x?}", theirs[text]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_executable_for_darwin_is_laid_out_as_gcs() {
    let describer = module(&[("main.go", include_str!("macho.go"))]);
    let (scratch, source) = (describer.path(), repository().join("examples/server"));
    let [ours, gcs] = compilers(&source, "darwin").map(|mut compiler| {
        let _ = fs::remove_file(scratch.join("program"));
        let listing = output(compiler.args(["-ldflags=-w", "-gcflags=-S", "-o"]).arg(scratch.join("program")));
        let kinds = listing.lines().filter_map(|line| line.strip_prefix("\trel ")?.split(' ').nth(1));
        let described =
            output(go(&goroot(), scratch).args(["run", ".", "program"]).env_remove("GOARCH").env("CGO_ENABLED", "0"));
        (described, BTreeSet::from_iter(kinds.map(str::to_owned)))
    });
    assert!(gcs.0.contains("CpuArm64 Exec") && gcs.0.contains("rebased in __DATA_CONST"), "{}", gcs.0);
    assert_eq!(ours.0, gcs.0);
    let is_for_code = |kind: &&String| kind.contains("ARM64");
    assert!(ours.1.contains("t=R_CALLARM64"), "{:?}", ours.1);
    assert_eq!(
        Vec::from_iter(ours.1.difference(&gcs.1).filter(is_for_code).filter(|kind| !kind.contains("LDST"))),
        [""; 0]
    );
}

#[test]
fn reports_describe_the_code_for_arm64() {
    let source = "package main
var all []int32
//go:noinline
func total(s []int32) (sum int32) {
	for _, v := range s { sum += v }
	return sum + s[7]
}
func main() { println(total(all)) }
";
    let dir = module(&[("main.go", source)]);
    output(compilers(dir.path(), "linux")[0].env("GOSSAFUNC", "total"));
    let page = fs::read_to_string(dir.path().join("ssa.html")).expect("the page");
    for pass in ["lower", "regalloc", "genssa"] {
        let column = page.split("<h2>").find(|column| column.starts_with(pass)).expect(pass);
        assert!(column.contains("VADD") && column.contains("ADDW"), "{column}");
    }
    let findings = output(gobeast(dir.path()).arg("explain").envs([("GOOS", "linux"), ("GOARCH", "arm64")]));
    assert!(
        findings.contains("./main.go:6:16: index is checked") && !findings.contains("not vectorized"),
        "{findings}"
    );
}
