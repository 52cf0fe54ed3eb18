//! The pieces of DWARF that the linker wants for each function: its entry, and its part of the line table.

use base::Name;

use crate::{Func, push_varint};

/// The linker's abbreviation for a function with a name, a range, a frame base, a position and an external flag.
const FUNCTION_ABBREVIATION: u8 = 3;
const OP_CALL_FRAME_CFA: u8 = 0x9c;

const LINE_BASE: i32 = -4;
const LINE_RANGE: i32 = 10;
const OPCODE_BASE: i32 = 11;
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_PROLOGUE_END: u8 = 10;
const SET_ADDRESS: [u8; 3] = [0, 9, 2];
const END_SEQUENCE: [u8; 3] = [0, 1, 1];

/// Bytes, and the offset in them of a reference to the function.
pub(crate) type Piece = (Vec<u8>, u32);

/// `file` is the declaration's index in the object's file table.
pub(crate) fn function_entry(name: Name, func: &Func, size: u32, file: u32) -> Piece {
    let mut out = vec![FUNCTION_ABBREVIATION];
    out.extend(name.bytes().chain([0]));
    let address = out.len() as u32;
    out.extend([0; 4]);
    push_varint(&mut out, size);
    out.extend([1, OP_CALL_FRAME_CFA]);
    out.extend((file + 1).to_le_bytes());
    push_varint(&mut out, func.line);
    out.extend([1, 0]);
    (out, address)
}

pub(crate) fn line_program(func: &Func, size: u32, mut file_index: impl FnMut(Name) -> u32) -> Piece {
    let mut out = SET_ADDRESS.to_vec();
    out.extend([0; 8]);
    // Breakpoints on the function go after the stack check, which can run twice.
    let body = func.stack_depths.runs().iter().find(|run| run.1 == func.locals as i32).map_or(0, |run| run.0);
    let changes = func.lines.runs().iter().map(|run| run.0).chain(func.files.runs().iter().map(|run| run.0));
    let mut rows: Vec<u32> = changes.chain([body]).filter(|&pc| pc < size).collect();
    rows.sort();
    rows.dedup();
    let (mut pc, mut line, mut file) = (0, 1, None);
    for row in rows {
        let (Some(new_file), Some(new_line)) = (func.files.at(row), func.lines.at(row)) else { continue };
        if file.replace(new_file) != Some(new_file) {
            out.push(SET_FILE);
            push_varint(&mut out, file_index(new_file) + 1);
        }
        if row == body {
            out.push(SET_PROLOGUE_END);
        }
        push_row(&mut out, row - pc, new_line - line);
        (pc, line) = (row, new_line);
    }
    out.push(ADVANCE_PC);
    push_varint(&mut out, size - pc);
    out.extend(END_SEQUENCE);
    (out, SET_ADDRESS.len() as u32)
}

/// Ends with a special opcode, which takes the steps that are small enough for it.
fn push_row(out: &mut Vec<u8>, mut bytes: u32, mut lines: i32) {
    if !(LINE_BASE..LINE_BASE + LINE_RANGE).contains(&lines) {
        out.push(ADVANCE_LINE);
        while !(-64..64).contains(&lines) {
            out.push(lines as u8 | 0x80);
            lines >>= 7;
        }
        out.push(std::mem::take(&mut lines) as u8 & 0x7f);
    }
    if bytes >= ((256 - OPCODE_BASE) / LINE_RANGE) as u32 {
        out.push(ADVANCE_PC);
        push_varint(out, std::mem::take(&mut bytes));
    }
    out.push((OPCODE_BASE + lines - LINE_BASE + LINE_RANGE * bytes as i32) as u8);
}
