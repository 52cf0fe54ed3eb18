//! The encoded names that descriptors refer to, as `internal/abi.Name` reads them.

use goobj::{SymRef, Symbol};

use crate::image::Image;
use crate::{Builder, digest};

#[derive(Default)]
pub(crate) struct EncodedName<'a> {
    pub(crate) text: &'a str,
    pub(crate) exported: bool,
    pub(crate) tag: &'a [u8],
    /// Of an unexported method that belongs to another package than its type.
    pub(crate) pkg_path: Option<&'a str>,
    pub(crate) embedded: bool,
}

impl Builder<'_> {
    pub(crate) fn import_path(&mut self, path: &str) -> SymRef {
        self.name(EncodedName { text: path, ..EncodedName::default() })
    }

    pub(crate) fn name(&mut self, name: EncodedName<'_>) -> SymRef {
        let flags = [name.exported, !name.tag.is_empty(), name.pkg_path.is_some(), name.embedded];
        let mut bytes = vec![flags.into_iter().zip(0..).map(|(set, bit)| u8::from(set) << bit).sum()];
        append_with_length(&mut bytes, name.text.as_bytes());
        if !name.tag.is_empty() {
            append_with_length(&mut bytes, name.tag);
        }
        let id = match name.pkg_path {
            None if name.tag.is_empty() => format!("type:.namedata.{}.{}", bytes[0], name.text),
            path => format!("type:.namedata.{}.{}", digest(&bytes), path.unwrap_or_default()),
        };
        let mut image = Image::default();
        image.bytes(0, &bytes);
        let mut size = bytes.len() as u64;
        if let Some(path) = name.pkg_path {
            image.offset(size, self.import_path(path));
            size += 4;
        }
        self.add(Symbol { align: 1, ..image.read_only(SymRef::data(id), size) })
    }
}

fn append_with_length(out: &mut Vec<u8>, bytes: &[u8]) {
    let mut len = bytes.len();
    while len >= 0x80 {
        out.push(len as u8 | 0x80);
        len >>= 7;
    }
    out.push(len as u8);
    out.extend_from_slice(bytes);
}
