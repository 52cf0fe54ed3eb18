//! Writes objects and reads them back.

use gobeast_goobj::{
    Func, ObjectHeader, PcTable, Reloc, RelocKind, Section, SymRef, Symbol, read_references, write_object,
};

fn header() -> ObjectHeader {
    ObjectHeader { header_line: "go object linux amd64".into(), ..ObjectHeader::default() }
}

fn function(name: &str, callee: SymRef, line: i32) -> Symbol {
    let mut symbol = Symbol::new(SymRef::code(name), Section::Text, 32, vec![0xe8, 0, 0, 0, 0]);
    symbol.relocs.push(Reloc { offset: 1, size: 4, kind: RelocKind::Call, target: Some(callee), addend: 0 });
    symbol.func = Some(Box::new(Func { lines: PcTable::starting_with(line), ..Func::default() }));
    symbol
}

#[test]
fn targets_that_are_not_defined_become_references() {
    let symbols = [function("f", SymRef::code("g"), 1), function("g", SymRef::data("g"), 1)];
    let references = read_references(&write_object(&header(), &symbols)).unwrap();
    assert_eq!(references.defined, [SymRef::code("f"), SymRef::code("g")]);
    assert_eq!(references.referenced, [SymRef::data("g")]);
}

#[test]
fn equal_tables_are_written_once() {
    let size = |line| write_object(&header(), &[1, line].map(|line| function("f", SymRef::code("g"), line))).len();
    assert!(size(1) < size(2));
}

#[test]
fn the_header_names_main_and_the_cgo_pragmas() {
    let cgo_pragmas = vec![vec!["cgo_ldflag".to_owned(), "-L\"a b\"".to_owned()]];
    let object = write_object(&ObjectHeader { is_main: true, cgo_pragmas, ..header() }, &[] as &[Symbol]);
    let text = String::from_utf8_lossy(&object);
    assert!(text.starts_with("go object linux amd64\nmain\n\n"));
    assert!(text.contains("\n$$  // cgo\n[[\"cgo_ldflag\",\"-L\\\"a b\\\"\"]]\n"));
}

#[test]
fn other_files_are_not_read() {
    let object = write_object(&header(), &[function("f", SymRef::code("g"), 1)]);
    assert!(read_references(b"\x7fELF").is_none());
    assert!(read_references(&object[..object.len() / 2]).is_none());
}

#[test]
fn a_table_keeps_the_last_value_set_at_an_offset() {
    let mut table = PcTable::starting_with(-1);
    [(4, 1), (4, -1), (6, 2), (9, 2)].into_iter().for_each(|(pc, value)| table.set(pc, value));
    assert_eq!(table.runs(), [(0, -1), (6, 2)]);
    assert_eq!([5, 6].map(|pc| table.at(pc)), [Some(-1), Some(2)]);
}
