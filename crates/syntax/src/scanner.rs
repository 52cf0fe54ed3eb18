//! Splits a file into tokens, inserting semicolons and applying line directives.

use base::{Diagnostic, HashMap, Name, Pos};
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::ast::{BinaryOp, LiteralKind};
use crate::token::{KEYWORDS, Kind, Token};
use crate::{FileName, directive, literal};

const BOM: char = '\u{feff}';

pub(crate) struct Scanned {
    pub(crate) file: u32,
    pub(crate) source: &'static str,
    /// Ends with [`Kind::Eof`].
    pub(crate) tokens: Vec<Token>,
    pub(crate) directives: Vec<Directive>,
    /// The `//gobeast:` comments.
    pub(crate) demands: Vec<Directive>,
    pub(crate) disabled_directives: Vec<(Pos, Name)>,
    /// With their offsets in the source.
    pub(crate) errors: Vec<(u32, Diagnostic)>,
}

/// A `//go:` or `//gobeast:` comment.
#[derive(Clone, Copy)]
pub(crate) struct Directive {
    pub(crate) pos: Pos,
    /// What follows the colon.
    pub(crate) text: &'static str,
    pub(crate) next_token: usize,
    pub(crate) alone_on_line: bool,
}

/// Maps physical positions to the ones users see: `line` and `col` stand for `shown`.
struct LineBase {
    line: u32,
    col: u32,
    shown: Pos,
}

struct Scanner<'a> {
    path: &'a str,
    file_table: &'a mut Vec<FileName>,
    directive_files: HashMap<&'static str, u32>,
    bytes: &'static [u8],
    offset: usize,
    line: u32,
    line_start: usize,
    base: LineBase,
    words: HashMap<&'static str, (Kind, Name)>,
    no_name: Name,
    /// A newline here ends a statement.
    wants_semi: bool,
    out: Scanned,
}

pub(crate) fn scan(path: &str, bytes: &'static [u8], file_table: &mut Vec<FileName>) -> Result<Scanned, Diagnostic> {
    let file = file_table.len() as u32;
    file_table.push(FileName { path: Name::new(path), from_directive: false });
    let source = decode(bytes).map_err(|(offset, message)| {
        let lines = bytes[..offset].split(|&byte| byte == b'\n');
        let (line, col) = lines.fold((0, 0), |(line, _), text| (line + 1, text.len() as u32 + 1));
        Diagnostic { pos: Pos { file, line, col }, message: message.into() }
    })?;
    let no_name = Name::default();
    let mut words = HashMap::with_capacity_and_hasher((bytes.len() / 64).min(4096), Default::default());
    words.extend(KEYWORDS.map(|(text, kind)| (text, (kind, no_name))));
    let tokens = Vec::with_capacity(bytes.len() / 5);
    let mut scanner = Scanner {
        path,
        file_table,
        directive_files: HashMap::default(),
        bytes,
        offset: if source.starts_with(BOM) { BOM.len_utf8() } else { 0 },
        line: 1,
        line_start: 0,
        base: LineBase { line: 1, col: 1, shown: Pos { file, line: 1, col: 1 } },
        words,
        no_name,
        wants_semi: false,
        out: Scanned {
            file,
            source,
            tokens,
            directives: Vec::new(),
            demands: Vec::new(),
            disabled_directives: Vec::new(),
            errors: Vec::new(),
        },
    };
    scanner.run();
    Ok(scanner.out)
}

fn decode(bytes: &[u8]) -> Result<&str, (usize, &'static str)> {
    if bytes.len() > 1 << 30 {
        return Err((0, "source file is larger than 1 GiB"));
    }
    let source = str::from_utf8(bytes).map_err(|error| (error.valid_up_to(), "invalid UTF-8 encoding"))?;
    if let Some(offset) = source.find('\0') {
        return Err((offset, "invalid NUL character"));
    }
    match source.rfind(BOM) {
        Some(offset) if offset > 0 => Err((offset, "invalid BOM in the middle of the file")),
        _ => Ok(source),
    }
}

impl Scanner<'_> {
    /// The byte at `offset`; 0, which no source holds, past the end.
    fn at(&self, offset: usize) -> u8 {
        self.bytes.get(offset).copied().unwrap_or(0)
    }

    /// The position of an offset on the current line.
    fn pos(&self, offset: usize) -> Pos {
        let LineBase { line, col, shown } = self.base;
        let physical = (offset - self.line_start) as u32 + 1;
        let col = match shown.col {
            0 => 0,
            first if self.line == line => first + physical.saturating_sub(col),
            _ => physical,
        };
        Pos { file: shown.file, line: shown.line + self.line.saturating_sub(line), col }
    }

    fn error(&mut self, offset: usize, message: impl Into<String>) {
        self.out.errors.push((offset as u32, Diagnostic { pos: self.pos(offset), message: message.into() }));
    }

    fn push(&mut self, kind: Kind, end: usize, name: Name) {
        let start = self.offset;
        self.out.tokens.push(Token { kind, pos: self.pos(start), start: start as u32, end: end as u32, name });
        self.wants_semi = kind.ends_statement();
        self.offset = end;
    }

    fn end_line(&mut self) {
        if self.wants_semi {
            self.push(Kind::Semi, self.offset, self.no_name);
        }
    }

    /// Counts the lines of a comment or raw string that spans `start..end`.
    fn count_lines(&mut self, start: usize, end: usize) {
        for (index, _) in self.out.source[start..end].match_indices('\n') {
            self.line += 1;
            self.line_start = start + index + 1;
        }
    }

    fn run(&mut self) {
        loop {
            let start = self.offset;
            match self.at(start) {
                b' ' | b'\t' | b'\r' => self.offset += 1,
                b'\n' => {
                    self.end_line();
                    self.offset += 1;
                    self.line += 1;
                    self.line_start = self.offset;
                }
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.. => self.word(),
                b'0'..=b'9' => self.number(),
                b'.' if self.at(start + 1).is_ascii_digit() => self.number(),
                quote @ (b'"' | b'\'') => self.quoted(quote),
                b'`' => self.raw_string(),
                b'/' if self.at(start + 1) == b'/' => self.line_comment(),
                b'/' if self.at(start + 1) == b'*' => self.block_comment(),
                0 => {
                    self.end_line();
                    return self.push(Kind::Eof, start, self.no_name);
                }
                byte => match self.operator(byte) {
                    Some((kind, len)) => self.push(kind, start + len, self.no_name),
                    None => {
                        self.error(start, format!("invalid character U+{byte:04X} {:?}", char::from(byte)));
                        self.offset += 1;
                    }
                },
            }
        }
    }

    fn operator(&self, first: u8) -> Option<(Kind, usize)> {
        let arithmetic = |op, len| match self.at(self.offset + len) {
            b'=' => (Kind::OpAssign(op), len + 1),
            _ => (Kind::Binary(op), len),
        };
        Some(match (first, self.at(self.offset + 1)) {
            (b'(', _) => (Kind::OpenParen, 1),
            (b')', _) => (Kind::CloseParen, 1),
            (b'[', _) => (Kind::OpenBracket, 1),
            (b']', _) => (Kind::CloseBracket, 1),
            (b'{', _) => (Kind::OpenBrace, 1),
            (b'}', _) => (Kind::CloseBrace, 1),
            (b',', _) => (Kind::Comma, 1),
            (b';', _) => (Kind::Semi, 1),
            (b'~', _) => (Kind::Tilde, 1),
            (b':', b'=') => (Kind::Define, 2),
            (b':', _) => (Kind::Colon, 1),
            (b'.', b'.') if self.at(self.offset + 2) == b'.' => (Kind::Dots, 3),
            (b'.', _) => (Kind::Dot, 1),
            (b'=', b'=') => (Kind::Binary(BinaryOp::Eq), 2),
            (b'=', _) => (Kind::Assign, 1),
            (b'!', b'=') => (Kind::Binary(BinaryOp::Ne), 2),
            (b'!', _) => (Kind::Not, 1),
            (b'<', b'-') => (Kind::Arrow, 2),
            (b'<', b'=') => (Kind::Binary(BinaryOp::Le), 2),
            (b'<', b'<') => arithmetic(BinaryOp::Shl, 2),
            (b'<', _) => (Kind::Binary(BinaryOp::Lt), 1),
            (b'>', b'=') => (Kind::Binary(BinaryOp::Ge), 2),
            (b'>', b'>') => arithmetic(BinaryOp::Shr, 2),
            (b'>', _) => (Kind::Binary(BinaryOp::Gt), 1),
            (b'+', b'+') => (Kind::IncDec(BinaryOp::Add), 2),
            (b'+', _) => arithmetic(BinaryOp::Add, 1),
            (b'-', b'-') => (Kind::IncDec(BinaryOp::Sub), 2),
            (b'-', _) => arithmetic(BinaryOp::Sub, 1),
            (b'&', b'&') => (Kind::Binary(BinaryOp::AndAnd), 2),
            (b'&', b'^') => arithmetic(BinaryOp::AndNot, 2),
            (b'&', _) => arithmetic(BinaryOp::And, 1),
            (b'|', b'|') => (Kind::Binary(BinaryOp::OrOr), 2),
            (b'|', _) => arithmetic(BinaryOp::Or, 1),
            (b'*', _) => arithmetic(BinaryOp::Mul, 1),
            (b'/', _) => arithmetic(BinaryOp::Div, 1),
            (b'%', _) => arithmetic(BinaryOp::Rem, 1),
            (b'^', _) => arithmetic(BinaryOp::Xor, 1),
            _ => return None,
        })
    }

    fn word(&mut self) {
        let source = self.out.source;
        let mut end = self.offset;
        loop {
            end += self.bytes[end..].iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
            let Some(c) = source[end..].chars().next().filter(|c| !c.is_ascii()) else { break };
            if c.general_category() == GeneralCategory::DecimalNumber {
                if end == self.offset {
                    self.error(end, format!("identifier cannot begin with digit U+{:04X} {c:?}", u32::from(c)));
                }
            } else if c.general_category_group() != GeneralCategoryGroup::Letter {
                self.error(end, format!("invalid character U+{:04X} {c:?} in identifier", u32::from(c)));
            }
            end += c.len_utf8();
        }
        let text = &source[self.offset..end];
        let (kind, name) = *self.words.entry(text).or_insert_with(|| (Kind::Name, Name::new(text)));
        self.push(kind, end, name);
    }

    fn number(&mut self) {
        let number = literal::number(&self.bytes[self.offset..]);
        if let Some((index, message)) = number.error {
            self.error(self.offset + index, message);
        }
        self.push(Kind::Literal(number.kind), self.offset + number.len, self.no_name);
    }

    fn quoted(&mut self, quote: u8) {
        let (kind, what) =
            if quote == b'"' { (LiteralKind::String, "string") } else { (LiteralKind::Rune, "rune literal") };
        let start = self.offset;
        let mut end = start + 1;
        let mut chars = 0;
        let closed = loop {
            match self.at(end) {
                byte if byte == quote => break true,
                b'\n' | 0 => break false,
                b'\\' => match literal::escape(&self.bytes[end + 1..], quote) {
                    Ok((_, len)) => end += len,
                    Err(message) => self.error(end + 1, message),
                },
                0x80..0xc0 => chars -= 1,
                _ => {}
            }
            chars += 1;
            end += 1;
        };
        match (closed, kind, chars) {
            (false, ..) if self.at(end) == 0 => self.error(start, format!("{what} not terminated")),
            (false, ..) => self.error(end, format!("newline in {what}")),
            (_, LiteralKind::Rune, 0) => self.error(end, "empty rune literal or unescaped ' in rune literal"),
            (_, LiteralKind::Rune, 2..) => self.error(start, "more than one character in rune literal"),
            _ => {}
        }
        // An open literal stands in as a number, so that nothing tries to decode it.
        let kind = if closed { kind } else { LiteralKind::Int };
        self.push(Kind::Literal(kind), end + usize::from(closed), self.no_name);
    }

    fn raw_string(&mut self) {
        let start = self.offset;
        let (kind, end) = match self.out.source[start + 1..].find('`') {
            Some(len) => (LiteralKind::String, start + len + 2),
            None => {
                self.error(start, "string not terminated");
                (LiteralKind::Int, self.bytes.len())
            }
        };
        self.push(Kind::Literal(kind), end, self.no_name);
        self.count_lines(start, end);
    }

    fn line_comment(&mut self) {
        self.end_line();
        let (source, start) = (self.out.source, self.offset);
        self.offset = source[start..].find('\n').map_or(source.len(), |len| start + len);
        let text = &source[start + 2..self.offset];
        let text = text.strip_suffix('\r').unwrap_or(text);
        let is_demand = text.starts_with("gobeast:");
        if let Some(text) = text.strip_prefix(if is_demand { "gobeast:" } else { "go:" }) {
            let alone_on_line = source[self.line_start..start].trim_start_matches([' ', '\t', '\r', BOM]).is_empty();
            let next_token = self.out.tokens.len();
            let directive = Directive { pos: self.pos(start + 2), text, next_token, alone_on_line };
            if is_demand { &mut self.out.demands } else { &mut self.out.directives }.push(directive);
        } else if directive::is_disabled(text) {
            let pos = self.pos(start);
            self.out.disabled_directives.push((pos, text.trim().into()));
        } else if let Some(text) = text.strip_prefix("line ").filter(|_| start == self.line_start) {
            self.line_directive(text, start, self.line + 1, 1);
        }
    }

    fn block_comment(&mut self) {
        let (source, start) = (self.out.source, self.offset);
        let Some(len) = source[start + 2..].find("*/") else {
            self.error(start, "comment not terminated");
            self.offset = source.len();
            return;
        };
        let text = &source[start + 2..][..len];
        if text.contains('\n') {
            self.end_line();
        }
        self.offset = start + len + 4;
        self.count_lines(start, self.offset);
        if let Some(text) = text.strip_prefix("line ") {
            let col = (self.offset - self.line_start) as u32 + 1;
            self.line_directive(text, start.max(self.line_start), self.line, col);
        }
    }

    /// Applies the directive found at `offset` from the physical `line` and `col` on.
    fn line_directive(&mut self, text: &'static str, offset: usize, line: u32, col: u32) {
        let found = match directive::line_directive(text) {
            Ok(Some(found)) => found,
            Ok(None) => return,
            Err(message) => return self.error(offset, message),
        };
        let file = found.path.map_or(self.base.shown.file, |path| {
            *self.directive_files.entry(path).or_insert_with(|| {
                let path = directive::resolve_path(self.path, path).into();
                self.file_table.push(FileName { path, from_directive: true });
                self.file_table.len() as u32 - 1
            })
        });
        self.base = LineBase { line, col, shown: Pos { file, line: found.line, col: found.col } };
    }
}
