//! Damaged copies of real source must be accepted or refused, without a panic and without a hang.
//!
//! `GOBEAST_MUTATIONS` sets how many are tried, and `GOBEAST_MUTATION_SEED` the number of the first.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use gobeast_check::{Config, Origin, check};
use support::Packages;
use syntax::GoVersion;

/// A healthy check takes milliseconds.
const HANG: Duration = Duration::from_secs(120);

/// Folders whose files each make sense alone, or nearly. The last three are dense with rare constructs.
const SOURCES: &[&str] = &[
    "container/list",
    "container/ring",
    "iter",
    "maps",
    "slices",
    "text/tabwriter",
    "internal/types/testdata/examples",
    "internal/types/testdata/fixedbugs",
    "internal/types/testdata/spec",
];

const INSERTS: &str = "* & [] [...] ... ~ | . , ; : := = ( ) [ ] { } <- << - ! _ nil iota any comparable func() struct{} \
                       interface{} chan map type const var range 0 -1 1e999 1<<64 0i 'a' \"\" ` /* \\ \u{0} \u{feff} é";

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % limit
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Cuts source into words and single characters, leaving out the lines that are comments.
fn pieces(source: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    for mut line in source.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("// ")) {
        while let Some(first) = line.chars().next() {
            let end = if is_word(first) { line.find(|c| !is_word(c)).unwrap_or(line.len()) } else { first.len_utf8() };
            pieces.push(&line[..end]);
            line = &line[end..];
        }
    }
    pieces
}

/// Most changes put one name in the place of another, because the result then gets past the parser.
fn mutate(source: &str, random: &mut Random) -> String {
    let mut pieces = pieces(source);
    let is_keyword = |word| {
        let keywords = "break case chan const continue default defer else for func go goto if import interface map \
                        package range return select struct switch type var";
        keywords.split(' ').any(|keyword| keyword == word)
    };
    let names: Vec<_> =
        (0..pieces.len()).filter(|&index| pieces[index].starts_with(is_word) && !is_keyword(pieces[index])).collect();
    let inserts: Vec<_> = INSERTS.split(' ').collect();
    for _ in 0..1 + random.below(6) {
        let (name, anywhere) = (random.below(names.len()), random.below(pieces.len()));
        let nearby = names[(name + random.below(40)).saturating_sub(20).min(names.len() - 1)];
        match random.below(20) {
            0 => pieces[anywhere] = "",
            1 => pieces[anywhere] = random.pick(&inserts),
            2 => pieces.swap(anywhere, names[name]),
            3 | 4 => pieces[names[name]] = random.pick(&inserts),
            5..=9 => pieces[names[name]] = pieces[random.pick(&names)],
            _ => pieces[names[name]] = pieces[nearby],
        }
    }
    pieces.concat()
}

/// Returns whether the source got as far as the type checker.
fn run_front_end(source: String, packages: &Packages) -> bool {
    let mut syntax = syntax::Package::default();
    if syntax.parse_file("mutant.go", source.into()).is_err() {
        return false;
    }
    let importer = &mut |path: &str| packages.get(path).copied().ok_or_else(|| "not found".to_owned());
    let config = Config { path: "p".into(), lang: GoVersion::LATEST, complete: false, origin: Origin::Std, importer };
    let _ = check(&syntax, config);
    true
}

fn go_files(dir: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "go"));
    files.sort();
    files
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("the setting is a number"))
}

#[test]
fn mutated_source_never_panics_or_hangs() {
    let (first, count) = (setting("GOBEAST_MUTATION_SEED", 0), setting("GOBEAST_MUTATIONS", 2000));
    let root = Path::new(support::go(&["env", "GOROOT"]).trim()).join("src");
    let files: Vec<_> = SOURCES.iter().flat_map(|dir| go_files(&root.join(dir))).collect();
    // The mutant is on disk while it is checked, so even a stack overflow leaves it there.
    let saved = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mutant.go");
    let (progress, started) = mpsc::channel();
    let path = saved.clone();
    let worker = std::thread::spawn(move || {
        support::on_big_stack(move || {
            let packages = support::check_listed(&["fmt", "testing"], |_, _| {});
            let mut parsed = 0;
            for seed in first..first + count {
                let random = &mut Random(seed);
                let mutant = mutate(&fs::read_to_string(random.pick(&files)).unwrap(), random);
                fs::write(&path, &mutant).unwrap();
                progress.send(seed).unwrap();
                parsed += u64::from(run_front_end(mutant, &packages));
            }
            assert!(parsed >= count / 10, "only {parsed} mutants reached the type checker");
        });
    });
    let mut seed = first;
    loop {
        match started.recv_timeout(HANG) {
            Ok(next) => seed = next,
            Err(RecvTimeoutError::Timeout) => panic!("mutant {seed} hangs: {}", saved.display()),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    assert!(worker.join().is_ok(), "failed at mutant {seed}: {}", saved.display());
}
