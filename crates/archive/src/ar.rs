//! The `ar` container.

use std::io::{self, Write};

const MAGIC: &[u8] = b"!<arch>\n";
const HEADER_LEN: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member<'a> {
    /// At most 16 bytes, and not unique.
    pub name: &'a [u8],
    pub data: &'a [u8],
}

pub fn write<'a>(members: impl IntoIterator<Item = Member<'a>>) -> Vec<u8> {
    let mut out = MAGIC.to_vec();
    members.into_iter().for_each(|member| member.append_to(&mut out).expect("a vector takes any bytes"));
    out
}

impl Member<'_> {
    /// Adds it to an archive that [`write`] has begun.
    pub fn append_to(self, out: &mut impl Write) -> io::Result<()> {
        let mut header = Vec::from_iter(self.name.iter().chain(&[b' '; 16]).take(16).copied());
        header.extend(format!("{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, self.data.len()).bytes());
        [&header[..], self.data, &[0][..self.data.len() % 2]].into_iter().try_for_each(|part| out.write_all(part))
    }
}

/// None if the bytes are not a whole archive.
pub fn read(bytes: &[u8]) -> Option<Vec<Member<'_>>> {
    let mut rest = bytes.strip_prefix(MAGIC)?;
    let mut members = Vec::new();
    while !rest.is_empty() {
        let (header, body) = rest.split_at_checked(HEADER_LEN)?;
        let size: usize = str::from_utf8(&header[48..58]).ok()?.trim_end().parse().ok()?;
        members.push(Member { name: header[..16].trim_ascii_end(), data: body.get(..size)? });
        rest = body.get(size.next_multiple_of(2)..).unwrap_or_default();
    }
    Some(members)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_of_odd_length_survive() {
        let members = [Member { name: b"a.o", data: b"odd" }, Member { name: b"empty", data: b"" }];
        assert_eq!(read(&write(members)).unwrap(), members);
    }

    #[test]
    fn a_truncated_archive_is_refused() {
        let bytes = write([Member { name: b"a.o", data: b"data" }]);
        assert_eq!(read(&bytes[..bytes.len() - 1]), None);
    }
}
