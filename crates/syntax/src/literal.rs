//! Validates and decodes literals.

use crate::ast::LiteralKind;

/// The bytes of a string literal that the scanner accepted, given with its quotes.
pub fn string_value(text: &str) -> Vec<u8> {
    let mut rest = &text[1..text.len() - 1];
    if text.starts_with('`') {
        return rest.bytes().filter(|&byte| byte != b'\r').collect();
    }
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some((plain, tail)) = rest.split_once('\\') {
        bytes.extend_from_slice(plain.as_bytes());
        let Ok((value, len)) = escape(tail.as_bytes(), b'"') else { return bytes };
        match value {
            Escape::Byte(byte) => bytes.push(byte),
            Escape::Char(c) => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
        rest = &tail[len..];
    }
    bytes.extend_from_slice(rest.as_bytes());
    bytes
}

/// The value of a rune literal that the scanner accepted, given with its quotes.
pub fn rune_value(text: &str) -> u32 {
    match text[1..].strip_prefix('\\').map(|tail| escape(tail.as_bytes(), b'\'')) {
        Some(Ok((Escape::Byte(byte), _))) => byte.into(),
        Some(Ok((Escape::Char(c), _))) => c.into(),
        _ => text[1..].chars().next().map_or(0, u32::from),
    }
}

pub(crate) enum Escape {
    Byte(u8),
    Char(char),
}

/// Decodes what follows a backslash, and says how many bytes that took.
pub(crate) fn escape(text: &[u8], quote: u8) -> Result<(Escape, usize), String> {
    let simple = |byte| Ok((Escape::Byte(byte), 1));
    let (skip, digits, radix) = match text.first().copied().unwrap_or(0) {
        b'a' => return simple(7),
        b'b' => return simple(8),
        b'f' => return simple(12),
        b'n' => return simple(b'\n'),
        b'r' => return simple(b'\r'),
        b't' => return simple(b'\t'),
        b'v' => return simple(11),
        byte if byte == b'\\' || byte == quote => return simple(byte),
        b'0'..=b'7' => (0, 3, 8),
        b'x' => (1, 2, 16),
        b'u' => (1, 4, 16),
        b'U' => (1, 8, 16),
        _ => return Err("unknown escape".into()),
    };
    let mut value = 0;
    for index in skip..skip + digits {
        let c = text.get(index).map_or('\n', |&byte| char::from(byte));
        let digit = c.to_digit(radix);
        value =
            value * radix + digit.ok_or_else(|| format!("invalid character {c:?} in {} escape", radix_name(radix)))?;
    }
    let decoded = if digits > 3 {
        Escape::Char(
            char::from_u32(value).ok_or_else(|| format!("escape is invalid Unicode code point U+{value:04X}"))?,
        )
    } else {
        Escape::Byte(u8::try_from(value).map_err(|_| format!("octal escape value {value} > 255"))?)
    };
    Ok((decoded, skip + digits))
}

fn radix_name(radix: u32) -> &'static str {
    match radix {
        2 => "binary",
        8 => "octal",
        10 => "decimal",
        _ => "hexadecimal",
    }
}

pub(crate) struct Number {
    pub(crate) kind: LiteralKind,
    pub(crate) len: usize,
    /// An offset into the literal and what is wrong there.
    pub(crate) error: Option<(usize, String)>,
}

/// Measures the number at the start of `text`.
pub(crate) fn number(text: &[u8]) -> Number {
    let at = |index: usize| text.get(index).map_or(0, u8::to_ascii_lowercase);
    let (radix, prefix) = match (at(0), at(1)) {
        (b'0', b'x') => (16, 2),
        (b'0', b'o') => (8, 2),
        (b'0', b'b') => (2, 2),
        _ => (10, 0),
    };
    let is_digit = |byte: u8, hex: bool| if hex { byte.is_ascii_hexdigit() } else { byte.is_ascii_digit() };
    let skip_digits = |from: usize, hex: bool| {
        from + text[from..].iter().take_while(|&&byte| byte == b'_' || is_digit(byte, hex)).count()
    };
    let hex = radix == 16;
    let mut problems = Vec::new();
    let mut kind = LiteralKind::Int;
    let mut len = skip_digits(prefix, hex);
    let has_point = at(len) == b'.';
    if has_point {
        if prefix != 0 && !hex {
            problems.push((len, format!("invalid radix point in {} literal", radix_name(radix))));
        }
        kind = LiteralKind::Float;
        len = skip_digits(len + 1, hex);
    }
    let mantissa = len;
    if !text[prefix..len].iter().any(u8::is_ascii_hexdigit) {
        problems.push((len, format!("{} literal has no digits", radix_name(radix))));
    }
    if let marker @ (b'e' | b'p') = at(len) {
        let needed = if marker == b'e' { 10 } else { 16 };
        if radix != needed {
            let written = char::from(text[len]);
            problems.push((len, format!("{written:?} exponent requires {} mantissa", radix_name(needed))));
        }
        kind = LiteralKind::Float;
        let first = len + 1 + usize::from(matches!(at(len + 1), b'+' | b'-'));
        len = skip_digits(first, false);
        if !text[first..len].iter().any(u8::is_ascii_digit) {
            problems.push((len, "exponent has no digits".into()));
        }
    } else if hex && has_point {
        problems.push((len, "hexadecimal mantissa requires a 'p' exponent".into()));
    }
    if at(len) == b'i' {
        kind = LiteralKind::Imaginary;
        len += 1;
    }
    let digit_radix = if prefix == 0 && at(0) == b'0' && kind == LiteralKind::Int { 8 } else { radix };
    let too_big = |&index: &usize| at(index).is_ascii_digit() && u32::from(at(index) - b'0') >= digit_radix;
    if let Some(index) = (prefix..mantissa).find(too_big) {
        let digit = char::from(at(index));
        problems.push((index, format!("invalid digit {digit:?} in {} literal", radix_name(digit_radix))));
    }
    let separates = |index: usize| {
        let hex = hex && index < mantissa;
        (index == prefix || is_digit(at(index - 1), hex)) && index + 1 < len && is_digit(at(index + 1), hex)
    };
    if let Some(index) = (1..len).find(|&index| at(index) == b'_' && !separates(index)) {
        problems.push((index, "'_' must separate successive digits".into()));
    }
    Number { kind, len, error: problems.into_iter().next() }
}
