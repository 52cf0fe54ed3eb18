//! The container of the export format: sections of numbered elements, which refer to each other through tables at
//! their heads.

use base::HashMap;

const VERSION: u32 = 5;
const SECTION_COUNT: usize = 10;

#[derive(Clone, Copy)]
pub(super) enum Section {
    String = 0,
    Root = 1,
    File = 2,
    Package = 3,
    /// This and the three below have an element for each object.
    Name = 4,
    Object = 6,
    Extension = 7,
    Dictionary = 8,
    Type = 5,
}

#[derive(Default)]
pub(super) struct Element {
    references: Vec<(Section, u32)>,
    data: Vec<u8>,
}

impl Element {
    pub(super) fn number(&mut self, value: u64) -> &mut Self {
        varint(&mut self.data, value);
        self
    }

    pub(super) fn count(&mut self, value: usize) -> &mut Self {
        self.number(value as u64)
    }

    pub(super) fn flag(&mut self, value: bool) -> &mut Self {
        self.number(value.into())
    }

    pub(super) fn refer(&mut self, section: Section, index: u32) -> &mut Self {
        self.references.push((section, index));
        self.count(self.references.len() - 1)
    }
}

#[derive(Default)]
pub(super) struct Sections {
    elements: [Vec<Vec<u8>>; SECTION_COUNT],
    strings: HashMap<Vec<u8>, u32>,
}

impl Sections {
    pub(super) fn string(&mut self, element: &mut Element, bytes: &[u8]) {
        let index = self.strings.get(bytes).copied().unwrap_or_else(|| {
            let strings = &mut self.elements[Section::String as usize];
            strings.push(bytes.to_vec());
            self.strings.insert(bytes.to_vec(), strings.len() as u32 - 1);
            strings.len() as u32 - 1
        });
        element.refer(Section::String, index);
    }

    pub(super) fn add(&mut self, section: Section, element: Element) -> u32 {
        self.elements[section as usize].push(Vec::new());
        let index = self.elements[section as usize].len() as u32 - 1;
        self.set(section, index, element);
        index
    }

    pub(super) fn set(&mut self, section: Section, index: u32, element: Element) {
        let mut bytes = Vec::with_capacity(1 + 3 * element.references.len() + element.data.len());
        varint(&mut bytes, element.references.len() as u64);
        for (section, index) in element.references {
            bytes.push(section as u8);
            varint(&mut bytes, index.into());
        }
        bytes.extend(element.data);
        self.elements[section as usize][index as usize] = bytes;
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let running_total = |total: &mut u32, len: usize| {
            *total += len as u32;
            Some(*total)
        };
        let section_ends = self.elements.iter().map(Vec::len).scan(0, running_total);
        let element_ends = self.elements.iter().flatten().map(Vec::len).scan(0, running_total);
        let no_flags = 0;
        out.extend([VERSION, no_flags].into_iter().chain(section_ends).chain(element_ends).flat_map(u32::to_le_bytes));
        self.elements.iter().flatten().for_each(|element| out.extend_from_slice(element));
        // The fingerprint, which only gc's objects use.
        out.extend([0; 8]);
    }
}

fn varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
