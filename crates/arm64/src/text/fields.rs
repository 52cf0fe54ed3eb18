//! Spells a word by the table of forms.

use std::cell::Cell;
use std::sync::LazyLock;

use super::integer_register;
use crate::isa::{FIELDS, WIDE, forms, immediate};
use crate::registers::Reg;

const CONDITIONS: [&str; 16] =
    ["EQ", "NE", "HS", "LO", "MI", "PL", "VS", "VC", "HI", "LS", "GE", "LT", "GT", "LE", "AL", "NV"];
const EXTENSIONS: [&str; 8] = ["UXTB", "UXTH", "UXTW", "UXTX", "SXTB", "SXTH", "SXTW", "SXTX"];
const LANES: [char; 5] = ['B', 'H', 'S', 'D', 'Q'];

/// The bits that each form fixes: those that its text does not read.
static MASKS: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let mask = |&(bits, syntax): &(u32, &str)| {
        let word = Word::new(bits, None, [None; 4]);
        word.spell(syntax);
        !word.read.get()
    };
    forms::ALL.iter().map(mask).collect()
});

pub(super) struct Word<'a> {
    bits: u32,
    /// None before the code is laid out.
    pc: Option<u32>,
    /// For the registers that have no number yet, by field.
    names: [Option<&'a str>; 4],
    read: Cell<u32>,
}

impl<'a> Word<'a> {
    pub(super) fn new(bits: u32, pc: Option<u32>, names: [Option<&'a str>; 4]) -> Self {
        Self { bits, pc, names, read: Cell::new(0) }
    }

    /// None if it is of no form in the table.
    pub(super) fn text(&self) -> Option<String> {
        let (form, _) = forms::ALL.iter().zip(&*MASKS).find(|&(form, mask)| self.bits & mask == form.0)?;
        Some(self.spell(form.1))
    }

    fn spell(&self, syntax: &str) -> String {
        let pieces = syntax.split(['{', '}']).enumerate();
        pieces.map(|(index, piece)| if index % 2 == 0 { piece.to_owned() } else { self.placeholder(piece) }).collect()
    }

    pub(super) fn field(&self, lowest: u32, width: u32) -> u32 {
        let mask = (1 << width) - 1;
        self.read.set(self.read.get() | mask << lowest);
        self.bits >> lowest & mask
    }

    pub(super) fn signed_field(&self, lowest: u32, width: u32) -> i64 {
        i64::from(self.field(lowest, width)) << (64 - width) >> (64 - width)
    }

    /// `name` is the letter of a field, after `f` or `v` for a vector register, and before `|sp` for the stack pointer.
    pub(super) fn register(&self, name: &str) -> String {
        let (letters, may_be_stack) = name.strip_suffix("|sp").map_or((name, false), |letters| (letters, true));
        let (class, letter) = letters.split_at(letters.len() - 1);
        let place = "dnma".find(letter).expect("the table names only these fields");
        let number = self.field(FIELDS[place], 5);
        match (self.names[place], class) {
            (Some(name), "v") => name.replacen('F', "V", 1),
            (Some(name), _) => name.to_owned(),
            (_, "") => integer_register(Reg(number), may_be_stack),
            _ => format!("{}{number}", class.to_uppercase()),
        }
    }

    fn placeholder(&self, name: &str) -> String {
        let pick = |lowest, choices: &[&str]| choices[self.field(lowest, choices.len().ilog2()) as usize].to_owned();
        let constant = |number: i64| format!("${number}");
        let piece = || u64::from(self.field(5, 16)) << (16 * self.field(21, 2));
        let in_size = |bits: u64| if self.bits & WIDE != 0 { bits as i64 } else { (bits as u32).into() };
        let target = |lowest, width| {
            let distance = 4 * self.signed_field(lowest, width);
            self.pc.map_or(String::new(), |pc| (i64::from(pc) + distance).to_string())
        };
        match name {
            "w" => pick(31, &["W", ""]),
            "W|D" => pick(31, &["W", "D"]),
            "p" => pick(22, &["S", "D"]),
            "both" => ["S", "D"][(self.field(31, 1) & self.field(22, 1)) as usize].to_owned(),
            "size" => pick(30, &["B", "H", "W", ""]),
            "size|D" => pick(30, &["B", "H", "W", "D"]),
            "if" => pick(12, &CONDITIONS),
            "unless" => CONDITIONS[self.field(12, 4) as usize ^ 1].to_owned(),
            "branch if" => pick(0, &CONDITIONS),
            "shifted" => match (self.register("m"), pick(22, &["<<", ">>", "->", "@>"]), self.field(10, 6)) {
                (reg, _, 0) => reg,
                (reg, kind, count) => format!("{reg}{kind}{count}"),
            },
            "extended" => match (self.register("m"), pick(13, &EXTENSIONS), self.field(10, 3)) {
                (reg, kind, 0) if kind == "UXTX" && [0, 5].iter().any(|at| self.bits >> at & 31 == 31) => reg,
                (reg, kind, 0) => format!("{reg}.{kind}"),
                (reg, kind, count) => format!("{reg}.{kind}<<{count}"),
            },
            "imm12" => constant((self.field(10, 12) << (12 * self.field(22, 1))).into()),
            "imm5" => constant(self.field(16, 5).into()),
            "flags" => constant(self.field(0, 4).into()),
            "mask" => constant(immediate::mask_in(self.bits & WIDE | self.field(10, 13) << 10) as i64),
            "piece" => constant(in_size(piece())),
            "inverted piece" => constant(in_size(!piece())),
            "shifted piece" => format!("$({}<<{})", self.field(5, 16), 16 * self.field(21, 2)),
            "float" => format!("$({:?})", immediate::float_in(self.field(13, 8) << 13)),
            "bit" => constant((self.field(31, 1) << 5 | self.field(19, 5)).into()),
            "bit field" => self.bit_field(),
            "lowest" => {
                self.field(22, 1);
                constant(self.field(10, 6).into())
            }
            "target14" => target(5, 14),
            "target19" => target(5, 19),
            "target26" => target(0, 26),
            _ => self.vector_placeholder(name).unwrap_or_else(|| self.register(name)),
        }
    }

    fn vector_placeholder(&self, name: &str) -> Option<String> {
        let arrangement = |shift: u32, bytes: u32| format!("{}{}", LANES[shift as usize], bytes >> shift);
        // The highest bit of a shift's field gives the size of its lanes, and the lowest that of a copy's.
        let shift_size = || (self.field(16, 7) >> 3).max(1).ilog2();
        let copy_size = || self.field(16, 5).trailing_zeros().min(3);
        Some(match name {
            "lanes" => arrangement(self.field(22, 2), 16),
            "half" => arrangement(self.field(22, 2), 8),
            "doubled" => arrangement(self.field(22, 2) + 1, 16),
            "floats" => arrangement(self.field(22, 1) + 2, 16),
            "shift lanes" => arrangement(shift_size(), 16),
            "shift half" => arrangement(shift_size(), 8),
            "shift doubled" => arrangement(shift_size() + 1, 16),
            "left" => format!("${}", self.field(16, 7) % (8 << shift_size())),
            "right" => format!("${}", (16 << shift_size()) - self.field(16, 7)),
            "copies" => arrangement(copy_size(), 16),
            "first" => format!("{}[0]", LANES[copy_size() as usize]),
            "byte index" => format!("${}", self.field(11, 4)),
            "byte" => format!("${}", self.field(16, 3) << 5 | self.field(5, 5)),
            _ => return None,
        })
    }

    /// The alias of `SBFM`, `BFM` or `UBFM` that says what it does, up to its destination.
    fn bit_field(&self) -> String {
        let (rotation, highest, source) = (self.field(16, 6), self.field(10, 6), self.register("n"));
        let (bits, suffix) = if self.field(31, 1) & self.field(22, 1) != 0 { (64, "") } else { (32, "W") };
        let kind = (self.bits >> 29 & 3) as usize;
        let (raise, lower) = [("SBFIZ", "SBFX"), ("BFI", "BFXIL"), ("UBFIZ", "UBFX")][kind];
        match (lower, highest + 1) {
            ("SBFX", end) if end == bits => format!("ASR{suffix} ${rotation}, {source}"),
            ("UBFX", end) if end == bits => format!("LSR{suffix} ${rotation}, {source}"),
            ("UBFX", end) if end == rotation => format!("LSL{suffix} ${}, {source}", bits - rotation),
            (_, end) if end <= rotation => format!("{raise}{suffix} ${}, {source}, ${end}", bits - rotation),
            (_, end) => format!("{lower}{suffix} ${rotation}, {source}, ${}", end - rotation),
        }
    }
}
