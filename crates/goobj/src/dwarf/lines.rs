//! A function's part of the line table.

use base::{HashSet, Name};

use super::{Link, Piece, prologue_end};
use crate::Func;

const LINE_BASE: i32 = -4;
const LINE_RANGE: i32 = 10;
const OPCODE_BASE: i32 = 11;
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const NEGATE_STATEMENT: u8 = 6;
const SET_PROLOGUE_END: u8 = 10;
const SET_ADDRESS: [u8; 3] = [0, 9, 2];
const END_SEQUENCE: [u8; 3] = [0, 1, 1];

pub(crate) fn program(func: &Func, size: u32, mut file_index: impl FnMut(Name) -> u32) -> Piece {
    let mut out = Piece::default();
    out.put(&SET_ADDRESS);
    out.link(Link::OwnerAddress);
    let body = prologue_end(func);
    let statements = func.source.as_ref().map_or(&[][..], |source| &source.statements);
    let changes = func.lines.runs().iter().map(|run| run.0).chain(func.files.runs().iter().map(|run| run.0));
    let mut rows: Vec<u32> =
        changes.chain(statements.iter().copied()).chain([body, func.stubs]).filter(|&pc| pc < size).collect();
    rows.sort();
    rows.dedup();

    // Debuggers stop wherever optimized code comes to a line. In other code they stop where a statement begins, and
    // once on each line that has only a part of one.
    let mut has_stop: HashSet<_> = statements.iter().map(|&pc| func.lines.at(pc)).collect();
    let mut is_stop = |pc: u32| match func.source {
        _ if pc == 0 || pc == body => true,
        _ if pc >= func.stubs => false,
        None => true,
        Some(_) => statements.binary_search(&pc).is_ok() || has_stop.insert(func.lines.at(pc)),
    };
    let (mut pc, mut line, mut file, mut stops) = (0, 1, None, true);
    for row in rows {
        let (Some(new_file), Some(new_line)) = (func.files.at(row), func.lines.at(row)) else { continue };
        if file.replace(new_file) != Some(new_file) {
            out.put(&[SET_FILE]);
            out.unsigned(file_index(new_file) + 1);
        }
        if is_stop(row) != stops {
            stops = !stops;
            out.put(&[NEGATE_STATEMENT]);
        }
        if row == body {
            out.put(&[SET_PROLOGUE_END]);
        }
        push_row(&mut out, row - pc, new_line - line);
        (pc, line) = (row, new_line);
    }
    out.put(&[ADVANCE_PC]);
    out.unsigned(size - pc);
    out.put(&END_SEQUENCE);
    out
}

/// Ends with a special opcode, which takes the steps that are small enough for it.
fn push_row(out: &mut Piece, mut bytes: u32, mut lines: i32) {
    if !(LINE_BASE..LINE_BASE + LINE_RANGE).contains(&lines) {
        out.put(&[ADVANCE_LINE]);
        out.signed(std::mem::take(&mut lines));
    }
    if bytes >= ((256 - OPCODE_BASE) / LINE_RANGE) as u32 {
        out.put(&[ADVANCE_PC]);
        out.unsigned(std::mem::take(&mut bytes));
    }
    out.put(&[(OPCODE_BASE + lines - LINE_BASE + LINE_RANGE * bytes as i32) as u8]);
}
