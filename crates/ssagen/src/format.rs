//! Calls of `fmt` with a constant format: nothing is boxed, and no format is parsed at run time.

use ir::{Callee, Helper, Op, Sym, Ty, Values};
use tree::{Const, DeclName, Expr, ExprKind};
use types::Basic;

use crate::operator::STRING_BUFFER;
use crate::{Builder, Val};

/// Of a 64-bit number in decimal, with its sign.
const MAX_DIGITS: u64 = 20;
/// A longer call is smaller as it is.
const MAX_OPERANDS: u64 = 8;

enum Piece<'a> {
    Text(Vec<u8>),
    String(&'a Expr),
    Integer(&'a Expr),
}

impl<'a> Builder<'a> {
    /// None, with nothing emitted, unless every verb is a plain `%s`, `%d` or `%v` of a string or an integer.
    pub(crate) fn constant_format(&mut self, function: &str, args: &'a [Expr]) -> Option<Val> {
        match function {
            _ if !self.options.specializes || self.c.func.attrs.unoptimized => None,
            "Sprintf" => self.concatenate(&self.pieces(args)?),
            "Fprintf" => self.write_to_builder(&args[0], &self.pieces(&args[1..])?),
            _ => None,
        }
    }

    /// Other writers can tell how many writes there were, or may overwrite what an operand points at.
    fn write_to_builder(&mut self, writer: &'a Expr, pieces: &[Piece<'a>]) -> Option<Val> {
        let ExprKind::Convert(builder) = &writer.kind else { return None };
        if pieces.is_empty() || !self.ty(builder.ty).pointee()?.is_named("strings", "Builder") {
            return None;
        }
        let (builder, parts) = (self.eval(builder)[0], self.evaluate_pieces(pieces));
        let write = DeclName { pkg: "strings".into(), name: "(*Builder).WriteString".into() };
        let (callee, sig) = (Callee::Static(self.world.func(write, &[])), self.world.func_type(write));
        let mut written = self.c.word(0);
        for part in parts {
            self.c.call(callee, sig, &[builder, part[0], part[1]]);
            written = self.c.binary(Op::Add, written, part[1]);
        }
        Some([written, self.c.word(0), self.c.nil()][..].into())
    }

    fn concatenate(&mut self, pieces: &[Piece<'a>]) -> Option<Val> {
        if let [Piece::Integer(number)] = pieces[..] {
            let (digits, buffer) = (self.digits(number), self.scratch(Basic::Uint8.ty().array(STRING_BUFFER)));
            return Some(self.helper(Helper::BytesToString, &[buffer, digits[0], digits[1]], &[Ty::Ptr, Ty::I64]));
        }
        // Without any text, a concatenation may give one of its operands, where `Sprintf` gives a copy.
        if pieces.len() < 2 || !pieces.iter().any(|piece| matches!(piece, Piece::Text(_))) {
            return None;
        }
        let parts = self.evaluate_pieces(pieces);
        Some(self.concat(&parts, false))
    }

    fn evaluate_pieces(&mut self, pieces: &[Piece<'a>]) -> Vec<Val> {
        Vec::from_iter(pieces.iter().map(|piece| match piece {
            Piece::Text(text) => [self.c.address(Sym::string(text)), self.c.word(text.len() as i64)][..].into(),
            Piece::String(text) => self.eval_borrowed(text),
            Piece::Integer(number) => self.digits(number),
        }))
    }

    fn pieces(&self, args: &'a [Expr]) -> Option<Vec<Piece<'a>>> {
        let (ExprKind::Const(Const::String(format)), ExprKind::SliceLit(count @ ..=MAX_OPERANDS, operands)) =
            (&args[0].kind, &args[1].kind)
        else {
            return None;
        };
        if !operands.iter().map(|operand| operand.0).eq(0..*count) {
            return None;
        }
        let (mut pieces, mut bytes, mut operands) = (Vec::new(), format.iter().copied(), operands.iter());
        while let Some(byte) = bytes.next() {
            let verb = if byte == b'%' { bytes.next()? } else { b'%' };
            if verb == b'%' {
                match pieces.last_mut() {
                    Some(Piece::Text(text)) => text.push(byte),
                    _ => pieces.push(Piece::Text(vec![byte])),
                }
                continue;
            }
            let ExprKind::Convert(value) = &operands.next()?.1.kind else { return None };
            // A method could change how the value is printed.
            let ty = Some(self.ty(value.ty)).filter(|ty| ty.method_set().is_empty())?;
            pieces.push(match verb {
                b's' | b'v' if ty.is(Basic::is_string) => Piece::String(value),
                b'd' | b'v' if ty.is(Basic::is_integer) => Piece::Integer(value),
                _ => return None,
            });
        }
        operands.next().is_none().then_some(pieces)
    }

    /// A string in the frame.
    fn digits(&mut self, number: &'a Expr) -> Val {
        let (value, signed) = (self.eval(number)[0], !self.ty(number.ty).is(Basic::is_unsigned));
        let append = DeclName { pkg: "strconv".into(), name: if signed { "AppendInt" } else { "AppendUint" }.into() };
        let buffer = self.temporary(Basic::Uint8.ty().array(MAX_DIGITS));
        let [len, cap, base] = [0, MAX_DIGITS as i64, 10].map(|constant| self.c.word(constant));
        let operands = [buffer, len, cap, self.c.resize(value, Ty::I64, signed), base];
        let digits = self.c.call(Callee::Static(self.world.func(append, &[])), self.world.func_type(append), &operands);
        Values::from(&digits[..2])
    }
}
