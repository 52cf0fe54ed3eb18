//! Writes the `_go_.o` member of an archive.
//!
//! Every symbol is defined and looked up by name. A function's tables become nameless symbols, and equal ones are
//! shared.

use std::borrow::Borrow;
use std::sync::Arc;

use base::{HashMap, Name};

use crate::dwarf::{Link, Piece, entries, lines};
use crate::format::{self, Aux, BLOCK_COUNT, BLOCK_TABLE, BY_NAME, Block, DwarfKind, MAGIC};
use crate::{Flags, Func, FuncData, PcTable, Reloc, RelocKind, Section, SymRef, Symbol};

#[derive(Clone, Debug, Default)]
pub struct ObjectHeader {
    /// The `go object ...` line, which must be the linker's own. Its newline is optional.
    pub header_line: String,
    pub is_main: bool,
    pub cgo_pragmas: Vec<Vec<String>>,
    /// The paths of the packages that the linker must load too.
    pub imports: Vec<String>,
    /// With it, the symbols are described to debuggers. A link without `-w` needs that of every function.
    pub unit: Option<CompileUnit>,
}

#[derive(Clone, Debug)]
pub struct CompileUnit {
    /// The functions that are inlined anywhere in the program, with the lines of their declarations.
    pub inlined: Arc<HashMap<SymRef, u32>>,
    /// Only a package's first object has it.
    pub package: Option<PackageDetails>,
}

#[derive(Clone, Debug)]
pub struct PackageDetails {
    pub package_path: Name,
    pub package_name: Name,
    /// What follows the compiler's version in the producer attribute.
    pub flags: String,
    /// The name, the descriptor of the type, and the bits of each integer constant.
    pub constants: Vec<(String, SymRef, i64)>,
}

/// No two symbols may have the same `id`. Targets that are not among them become references.
pub fn write_object(header: &ObjectHeader, symbols: &[impl Borrow<Symbol>]) -> Vec<u8> {
    let symbols: Vec<&Symbol> = symbols.iter().map(Borrow::borrow).collect();
    let mut out = format!("{}\n{}\n", header.header_line.trim_end(), if header.is_main { "main\n" } else { "" });
    if !header.cgo_pragmas.is_empty() {
        let pragmas = serde_json::Value::from(header.cgo_pragmas.clone());
        out += &format!("\n$$\n\n$$\n\n\n$$  // cgo\n{pragmas}\n\n$$\n\n");
    }
    out += "\n!\n";

    let mut writer = Writer { dwarf: header.unit.is_some(), ..Writer::default() };
    for path in &header.imports {
        writer.string(Block::Imports, path);
        writer.put(Block::Imports, &[0; 8]);
    }
    writer.indices.reserve(symbols.len());
    writer.indices.extend(symbols.iter().zip(0..).map(|(symbol, index)| (symbol.id, Target::Defined(index))));
    writer.named = symbols.len() as u32;
    if let Some(unit) = &header.unit {
        writer.abstract_functions(&symbols, &unit.inlined);
    }
    if let Some(unit) = header.unit.as_ref().and_then(|unit| unit.package.as_ref()) {
        writer.unit_detail("packagename", unit.package_path, &unit.package_name);
        writer.unit_detail("producer", unit.package_path, &unit.flags);
        if !unit.constants.is_empty() {
            let id = SymRef::data(format!("go:constinfo.{}", unit.package_path));
            writer.part(Part::Constants(id, entries::constants(&unit.constants)));
        }
    }
    for (symbol, index) in symbols.iter().zip(0..) {
        writer.symbol(symbol, index);
    }
    writer.finish(out.into_bytes())
}

#[derive(Clone, Copy, Default)]
enum Target {
    #[default]
    Nothing,
    Defined(u32),
    /// Numbered after all definitions, whose count is known last.
    Undefined(u32),
}

#[derive(Default)]
struct Writer<'a> {
    strings: Vec<u8>,
    blocks: [Vec<u8>; BLOCK_COUNT],
    indices: HashMap<SymRef, Target>,
    named: u32,
    undefined: u32,
    /// The places that hold the number of a [`Target::Undefined`].
    fixups: Vec<(Block, usize)>,
    files: HashMap<Name, u32>,
    /// The symbols that nothing here refers to by name, which follow the others.
    parts: Vec<Part<'a>>,
    tables: HashMap<Vec<u8>, Target>,
    funcdata: HashMap<&'a FuncData, Target>,
    dwarf: bool,
    /// The abstract entry of each function that is inlined somewhere.
    origins: HashMap<SymRef, Target>,
}

enum Part<'a> {
    Table(Vec<u8>),
    Info(FuncInfo),
    FuncData(&'a FuncData),
    Dwarf(DwarfKind, Piece, Owner),
    UnitDetail(SymRef, &'a str),
    Constants(SymRef, Piece),
    AbstractFunction(SymRef, Piece),
}

/// The symbol that a piece of DWARF describes, and its lists.
#[derive(Clone, Copy, Default)]
struct Owner {
    symbol: Target,
    ranges: Target,
    locations: Target,
}

/// The fixed fields, then for each inlined call the fields before its callee, the callee and the parent pc.
struct FuncInfo(Vec<u8>, Vec<([u32; 3], Target, u32)>);

const STRINGS_START: usize = BLOCK_TABLE + 4 * BLOCK_COUNT;

impl<'a> Writer<'a> {
    fn symbol(&mut self, symbol: &'a Symbol, index: u32) {
        // The linker refuses anything near this size.
        let size = u32::try_from(symbol.size).unwrap_or(u32::MAX);
        self.entry(
            Block::NamedDefs,
            Some(symbol.id),
            symbol.section.number(),
            symbol.flags.bytes(),
            size,
            symbol.align,
        );
        self.mark_start();
        self.put(Block::Data, &symbol.data);
        self.relocs(&symbol.relocs);
        if let Some(go_type) = symbol.go_type {
            let target = self.target(go_type);
            self.aux(Aux::GoType, target);
            if self.dwarf && symbol.flags.described {
                let owner = Owner { symbol: Target::Defined(index), ..Owner::default() };
                self.attach(Aux::DwarfInfo, DwarfKind::Variable, entries::global(symbol.id.name, go_type), owner);
            }
        }
        if let Some(func) = &symbol.func {
            self.function(symbol.id, func, size, index);
        }
    }

    fn function(&mut self, id: SymRef, func: &'a Func, size: u32, index: u32) {
        let info = self.func_info(func);
        let info = self.part(Part::Info(info));
        self.aux(Aux::FuncInfo, info);
        for data in &func.funcdata {
            let target = data.as_ref().map_or(Target::Nothing, |data| {
                self.funcdata.get(data).copied().unwrap_or_else(|| {
                    let new = self.part(Part::FuncData(data));
                    self.funcdata.insert(data, new);
                    new
                })
            });
            self.aux(Aux::FuncData, target);
        }
        if size == 0 {
            return;
        }
        if self.dwarf {
            self.describe_function(id, func, size, index);
        }
        let plain = |table: &PcTable<i32>| table.encode(size, func.pc_shift, |value| value);
        self.table(Aux::StackDepths, plain(&func.stack_depths));
        let files = func.files.encode(size, func.pc_shift, |file| self.file(file) as i32);
        self.table(Aux::Files, files);
        self.table(Aux::Lines, plain(&func.lines));
        if !func.inline_tree.is_empty() {
            self.table(Aux::Inlines, plain(&func.inlines));
        }
        func.pcdata.iter().for_each(|table| self.table(Aux::PcData, plain(table)));
    }

    fn unit_detail(&mut self, detail: &str, package: Name, text: &'a str) {
        self.part(Part::UnitDetail(SymRef::data(format!("go:cuinfo.{detail}.{package}")), text));
    }

    /// Objects that need the same one share it by name.
    fn abstract_functions(&mut self, symbols: &[&Symbol], inlined: &HashMap<SymRef, u32>) {
        for (symbol, func) in
            symbols.iter().filter(|symbol| symbol.size > 0).filter_map(|symbol| Some((symbol, symbol.func.as_ref()?)))
        {
            for id in func.inline_tree.iter().map(|call| call.callee).chain([symbol.id]) {
                if !self.origins.contains_key(&id)
                    && let Some(&line) = inlined.get(&id)
                {
                    let name = SymRef::data(format!("go:info.{}$abstract", id.name));
                    let origin = self.part(Part::AbstractFunction(name, entries::abstract_function(id.name, line)));
                    self.origins.insert(id, origin);
                }
            }
        }
    }

    fn describe_function(&mut self, id: SymRef, func: &Func, size: u32, index: u32) {
        let has_origin = self.origins.contains_key(&id);
        let described = entries::function(id, func, size, has_origin, |file| self.file(file));
        let mut owner = Owner { symbol: Target::Defined(index), ..Owner::default() };
        owner.ranges = self.attach(Aux::DwarfRanges, DwarfKind::Ranges, described.ranges, owner);
        owner.locations = self.attach(Aux::DwarfLocations, DwarfKind::Locations, described.locations, owner);
        self.attach(Aux::DwarfInfo, DwarfKind::Function, described.entry, owner);
        let lines = lines::program(func, size, |file| self.file(file));
        self.attach(Aux::DwarfLines, DwarfKind::Lines, lines, owner);
    }

    /// Gives the current symbol a piece of DWARF, unless it is empty.
    fn attach(&mut self, role: Aux, kind: DwarfKind, piece: Piece, owner: Owner) -> Target {
        if piece.bytes.is_empty() {
            return Target::Nothing;
        }
        let target = self.part(Part::Dwarf(kind, piece, owner));
        self.aux(role, target);
        target
    }

    fn piece(&mut self, piece: &Piece, owner: Owner) {
        self.put(Block::Data, &piece.bytes);
        piece.links.iter().for_each(|&(offset, link)| self.dwarf_link(offset, link, owner));
    }

    fn dwarf_link(&mut self, offset: u32, link: Link, owner: Owner) {
        let (kind, target, addend) = match link {
            Link::OwnerAddress => (RelocKind::Addr.number(), owner.symbol, 0),
            Link::OwnerIndex => (format::RELOC_DWARF_TEXT_INDEX, owner.symbol, 0),
            Link::Ranges(start) => (format::RELOC_DWARF_OFFSET, owner.ranges, start),
            Link::Locations(start) => (format::RELOC_DWARF_OFFSET, owner.locations, start),
            Link::Origin(func) => (format::RELOC_DWARF_OFFSET, self.origins[&func], 0),
            Link::Type(descriptor) => {
                let entry = SymRef::data(descriptor.name.replacen("type:", "go:info.", 1));
                (format::RELOC_DWARF_OFFSET, self.target(entry), 0)
            }
            Link::UsesType(descriptor) => (format::RELOC_USES_TYPE, self.target(descriptor), 0),
        };
        self.reloc(offset, link.size(), kind, addend.into(), target);
    }

    fn func_info(&mut self, func: &Func) -> FuncInfo {
        let mut files: Vec<u32> = func.files.runs().iter().map(|run| self.file(run.1)).collect();
        files.sort_unstable();
        files.dedup();
        let head = [func.args, func.locals, func.id.into(), func.line, files.len() as u32];
        let fields = head.into_iter().chain(files).chain([func.inline_tree.len() as u32]);
        let calls = (func.inline_tree.iter()).map(|call| {
            ([call.parent as u32, self.file(call.file), call.line], self.target(call.callee), call.parent_pc)
        });
        FuncInfo(fields.flat_map(u32::to_le_bytes).collect(), calls.collect())
    }

    fn table(&mut self, role: Aux, bytes: Vec<u8>) {
        let target = self.tables.get(&bytes).copied().unwrap_or_else(|| {
            let new = self.part(Part::Table(bytes.clone()));
            self.tables.insert(bytes, new);
            new
        });
        self.aux(role, target);
    }

    fn part(&mut self, part: Part<'a>) -> Target {
        self.parts.push(part);
        Target::Defined(self.named + self.parts.len() as u32 - 1)
    }

    fn write_part(&mut self, part: &Part<'_>) {
        self.mark_start();
        let start = self.blocks[Block::Data as usize].len();
        let (kind, align) = match part {
            Part::Table(bytes) => {
                self.put(Block::Data, bytes);
                (Section::ReadOnly.number(), 1)
            }
            Part::Info(FuncInfo(fixed, calls)) => {
                self.put(Block::Data, fixed);
                for &(fields, callee, parent_pc) in calls {
                    fields.into_iter().for_each(|field| self.word(Block::Data, field));
                    self.reference(Block::Data, callee);
                    self.word(Block::Data, parent_pc);
                }
                (Section::Data.number(), 1)
            }
            Part::FuncData(data) => {
                self.put(Block::Data, &data.bytes);
                self.relocs(&data.relocs);
                (Section::ReadOnly.number(), data.align)
            }
            &Part::Dwarf(kind, ref piece, owner) => {
                self.piece(piece, owner);
                (kind as u8, 0)
            }
            Part::Constants(_, piece) => {
                self.piece(piece, Owner::default());
                (DwarfKind::Constants as u8, 0)
            }
            Part::AbstractFunction(_, piece) => {
                self.piece(piece, Owner::default());
                (DwarfKind::AbstractFunction as u8, 0)
            }
            Part::UnitDetail(_, text) => {
                self.put(Block::Data, text.as_bytes());
                (DwarfKind::UnitDetail as u8, 0)
            }
        };
        let size = self.blocks[Block::Data as usize].len() - start;
        let id = if let Part::UnitDetail(id, _) | Part::Constants(id, _) | Part::AbstractFunction(id, _) = *part {
            Some(id)
        } else {
            None
        };
        let flags = Flags { dupok: matches!(part, Part::AbstractFunction(..)), ..Flags::default() };
        self.entry(Block::NamedDefs, id, kind, flags.bytes(), size as u32, align);
    }

    fn finish(mut self, mut out: Vec<u8>) -> Vec<u8> {
        let parts = std::mem::take(&mut self.parts);
        parts.iter().for_each(|part| self.write_part(part));
        self.mark_start();
        for &(block, place) in &self.fixups {
            if let Some(field) = self.blocks[block as usize][place..].first_chunk_mut() {
                *field = (u32::from_le_bytes(*field) + self.named + parts.len() as u32).to_le_bytes();
            }
        }
        let mut offset = STRINGS_START + self.strings.len();
        out.reserve(offset + self.blocks.iter().map(Vec::len).sum::<usize>());
        out.extend(MAGIC);
        out.extend([0; BLOCK_TABLE - MAGIC.len()]);
        for block in &self.blocks {
            out.extend((offset as u32).to_le_bytes());
            offset += block.len();
        }
        out.extend(&self.strings);
        self.blocks.iter().for_each(|block| out.extend(block));
        out
    }

    fn target(&mut self, id: SymRef) -> Target {
        if let Some(&known) = self.indices.get(&id) {
            return known;
        }
        let new = Target::Undefined(self.undefined);
        self.undefined += 1;
        self.indices.insert(id, new);
        self.entry(Block::NamedRefs, Some(id), 0, [0; 2], 0, 0);
        new
    }

    fn file(&mut self, name: Name) -> u32 {
        let next = self.files.len() as u32;
        let index = *self.files.entry(name).or_insert(next);
        if index == next {
            self.string(Block::Files, &name);
        }
        index
    }

    fn entry(&mut self, block: Block, id: Option<SymRef>, kind: u8, flags: [u8; 2], size: u32, align: u32) {
        self.string(block, id.map_or("", |id| id.name.as_str()));
        self.put(block, &[id.is_some_and(|id| id.internal).into(), 0, kind, flags[0], flags[1]]);
        self.word(block, size);
        self.word(block, align);
    }

    /// Records where the relocations, auxiliary symbols and data of the next symbol begin.
    fn mark_start(&mut self) {
        let lists = [
            (Block::RelocIndex, Block::Relocs, format::RELOC_SIZE),
            (Block::AuxIndex, Block::Aux, format::AUX_SIZE),
            (Block::DataIndex, Block::Data, 1),
        ];
        for (index, list, entry_size) in lists {
            self.word(index, (self.blocks[list as usize].len() / entry_size) as u32);
        }
    }

    /// The linker expects them in order.
    fn relocs(&mut self, relocs: &[Reloc]) {
        if !relocs.is_sorted_by_key(|reloc| reloc.offset) {
            let mut sorted = relocs.to_vec();
            sorted.sort_by_key(|reloc| reloc.offset);
            return self.relocs(&sorted);
        }
        for reloc in relocs {
            let target = reloc.target.map_or(Target::Nothing, |id| self.target(id));
            self.reloc(reloc.offset, reloc.size, reloc.kind.number(), reloc.addend, target);
        }
    }

    fn reloc(&mut self, offset: u32, size: u8, kind: u16, addend: i64, target: Target) {
        self.word(Block::Relocs, offset);
        self.put(Block::Relocs, &[size]);
        self.put(Block::Relocs, &kind.to_le_bytes());
        self.put(Block::Relocs, &addend.to_le_bytes());
        self.reference(Block::Relocs, target);
    }

    fn aux(&mut self, role: Aux, target: Target) {
        self.put(Block::Aux, &[role as u8]);
        self.reference(Block::Aux, target);
    }

    fn reference(&mut self, block: Block, target: Target) {
        let (table, index) = match target {
            Target::Nothing => (0, 0),
            Target::Defined(index) => (BY_NAME, index),
            Target::Undefined(index) => {
                self.fixups.push((block, self.blocks[block as usize].len() + 4));
                (BY_NAME, index)
            }
        };
        self.word(block, table);
        self.word(block, index);
    }

    fn string(&mut self, block: Block, text: &str) {
        self.word(block, text.len() as u32);
        self.word(block, (STRINGS_START + self.strings.len()) as u32);
        self.strings.extend(text.bytes());
    }

    fn word(&mut self, block: Block, value: u32) {
        self.put(block, &value.to_le_bytes());
    }

    fn put(&mut self, block: Block, bytes: &[u8]) {
        self.blocks[block as usize].extend_from_slice(bytes);
    }
}
