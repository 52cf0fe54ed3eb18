//! Go source of our own that is compiled with two packages of the runtime, whose private structures it uses.
//! [`world::World::fast_path`] says which calls lead to it.

const FILES: [(&str, &str, &str); 2] = [
    ("runtime", "allocate.go", include_str!("allocate.go")),
    ("internal/runtime/maps", "maps.go", include_str!("maps.go")),
];

/// The name and text of each file that a standard package gains.
pub(super) fn files(package: &str) -> impl Iterator<Item = (String, Vec<u8>)> {
    let own = FILES.into_iter().filter(move |file| file.0 == package);
    own.map(|(_, name, text)| (format!("{}{name}", archive::FAST_PATHS), text.into()))
}
