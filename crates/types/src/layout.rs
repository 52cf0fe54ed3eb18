//! Sizes, alignments and pointer positions on 64-bit targets. Types must be complete and free of type parameters.

use crate::{Basic, Kind, Type};

pub const PTR_SIZE: u64 = 8;

#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// Saturates for types that are too large to exist.
    pub size: u64,
    pub align: u64,
    /// The length of the prefix that holds every pointer the collector must see.
    pub ptr_bytes: u64,
    /// Values live outside the collected heap, so a pointer to one is a plain number to the collector.
    pub not_in_heap: bool,
    /// The offsets of a struct's fields.
    pub offsets: Vec<u64>,
}

impl Type {
    pub fn layout(self) -> &'static Layout {
        let cell = &self.0.get().layout;
        cell.get().unwrap_or_else(|| {
            let layout = self.compute_layout();
            cell.get_or_init(|| layout)
        })
    }

    pub fn size(self) -> u64 {
        self.layout().size
    }

    pub fn align(self) -> u64 {
        self.layout().align
    }

    pub fn has_pointers(self) -> bool {
        self.layout().ptr_bytes != 0
    }

    pub fn field_offset(self, index: usize) -> u64 {
        self.underlying().layout().offsets[index]
    }

    /// Whether an interface holds the value itself in its data word.
    pub fn is_direct_interface(self) -> bool {
        self.size() == PTR_SIZE && self.has_pointers()
    }

    /// Visits the offset of each word that the collector must see, in increasing order.
    pub fn for_each_pointer(self, base: u64, visit: &mut impl FnMut(u64)) {
        if !self.has_pointers() {
            return;
        }
        match self.under() {
            Kind::Array(elem, len) => (0..*len).for_each(|i| elem.for_each_pointer(base + i * elem.size(), visit)),
            Kind::Struct(fields) => {
                for (index, field) in fields.iter().enumerate() {
                    field.ty.for_each_pointer(base + self.field_offset(index), visit);
                }
            }
            // The first word points at a descriptor, which is never collected.
            Kind::Interface(_) => visit(base + PTR_SIZE),
            _ => visit(base),
        }
    }

    /// One bit for each word of the pointer prefix, lowest bit first.
    pub fn pointer_mask(self) -> Vec<u8> {
        let mut mask = vec![0; (self.layout().ptr_bytes / PTR_SIZE).div_ceil(8) as usize];
        self.for_each_pointer(0, &mut |offset| mask[(offset / PTR_SIZE / 8) as usize] |= 1 << (offset / PTR_SIZE % 8));
        mask
    }

    fn compute_layout(self) -> Layout {
        let plain = |size, align, ptr_bytes| Layout { size, align, ptr_bytes, ..Layout::default() };
        match self.kind() {
            Kind::Basic(basic) => match basic {
                Basic::Bool | Basic::UntypedBool | Basic::Int8 | Basic::Uint8 => plain(1, 1, 0),
                Basic::Int16 | Basic::Uint16 => plain(2, 2, 0),
                Basic::Int32 | Basic::Uint32 | Basic::Float32 => plain(4, 4, 0),
                Basic::Complex64 => plain(8, 4, 0),
                Basic::Complex128 => plain(16, 8, 0),
                Basic::String | Basic::UntypedString => plain(16, 8, 8),
                Basic::UnsafePointer => plain(8, 8, 8),
                _ => plain(8, 8, 0),
            },
            Kind::Pointer(elem) => plain(8, 8, if elem.is_not_in_heap() { 0 } else { 8 }),
            Kind::Slice(elem) => plain(24, 8, if elem.is_not_in_heap() { 0 } else { 8 }),
            Kind::Map(..) | Kind::Chan(..) | Kind::Func(_) | Kind::Param(_) | Kind::Tuple(_) => plain(8, 8, 8),
            Kind::Interface(_) => plain(16, 8, 16),
            &Kind::Array(elem, len) => {
                let elem = elem.layout();
                let size = elem.size.saturating_mul(len);
                let ptr_bytes = if len == 0 || elem.ptr_bytes == 0 { 0 } else { size - elem.size + elem.ptr_bytes };
                Layout { not_in_heap: elem.not_in_heap, ..plain(size, elem.align, ptr_bytes) }
            }
            Kind::Struct(fields) => struct_layout(fields.iter().map(|field| field.ty)),
            Kind::Named(..) => {
                let mut layout = Layout { offsets: Vec::new(), ..*self.underlying().layout() };
                if self.is_named("sync/atomic", "align64") || self.is_named("internal/runtime/atomic", "align64") {
                    layout.align = 8;
                }
                layout.not_in_heap |= self.is_not_in_heap_marker();
                layout
            }
        }
    }

    fn is_not_in_heap_marker(self) -> bool {
        self.is_named("internal/runtime/sys", "nih")
    }

    /// Needs no layout, so it can be asked of the target of a pointer inside that very target.
    pub fn is_not_in_heap(self) -> bool {
        if let Some(layout) = self.0.layout.get() {
            return layout.not_in_heap;
        }
        self.is_not_in_heap_marker()
            || match self.under() {
                Kind::Array(elem, _) => elem.is_not_in_heap(),
                Kind::Struct(fields) => fields.iter().any(|field| field.ty.is_not_in_heap()),
                _ => false,
            }
    }
}

fn struct_layout(fields: impl Iterator<Item = Type>) -> Layout {
    let round = |size: u64, align| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
    let mut layout = Layout { align: 1, ..Layout::default() };
    let mut ends_empty = false;
    for field in fields.map(Type::layout) {
        let offset = round(layout.size, field.align);
        layout.offsets.push(offset);
        layout.size = offset.saturating_add(field.size);
        layout.align = layout.align.max(field.align);
        layout.not_in_heap |= field.not_in_heap;
        if field.ptr_bytes != 0 {
            layout.ptr_bytes = offset.saturating_add(field.ptr_bytes);
        }
        ends_empty = field.size == 0;
    }
    // The address of a trailing empty field must not point at the next object.
    let padding = u64::from(ends_empty && layout.size > 0);
    layout.size = round(layout.size.saturating_add(padding), layout.align);
    layout
}
