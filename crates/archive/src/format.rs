//! The records of our archive member. Numbers in them index the table that their type names.

use dashu_float::FBig;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use serde::{Deserialize, Serialize};
use types::{Basic, ChanDir, Constant};

pub(crate) const PKGDEF: &[u8] = b"__.PKGDEF";
pub(crate) const MEMBER: &[u8] = b"gobeast.tree";

pub(crate) type PkgIndex = u32;
pub(crate) type TypeIndex = u32;
pub(crate) type DeclIndex = u32;
pub(crate) type ParamIndex = u32;

/// The member is this, then a stamp of it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Root<'a> {
    pub(crate) summary: &'a [u8],
    /// Paths and names. The archive's own package is first.
    pub(crate) pkgs: Table<'a>,
    pub(crate) types: Table<'a>,
    pub(crate) decls: Table<'a>,
    pub(crate) params: Table<'a>,
    /// The rows of these three start with a name, by which they are sorted.
    pub(crate) objects: Table<'a>,
    pub(crate) funcs: Table<'a>,
    pub(crate) vars: Table<'a>,
}

/// Rows that can be decoded in any order.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Table<'a> {
    /// Where each row starts in `data`, as 32-bit little-endian numbers.
    starts: &'a [u8],
    data: &'a [u8],
}

impl<'a> Table<'a> {
    pub(crate) fn len(self) -> usize {
        self.starts.len() / 4
    }

    /// Decodes a row, or as many of its first fields as `T` has.
    pub(crate) fn row<T: Deserialize<'a>>(self, index: u32) -> T {
        let start = u32::from_le_bytes(self.starts.as_chunks().0[index as usize]);
        postcard::from_bytes(&self.data[start as usize..]).expect("an archive is damaged; run `go clean -cache`")
    }

    pub(crate) fn find(self, name: &str) -> Option<u32> {
        let (mut low, mut high) = (0, self.len() as u32);
        while low < high {
            let middle = low.midpoint(high);
            match self.row::<&str>(middle).cmp(name) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }
}

#[derive(Default)]
pub(crate) struct TableBuilder {
    starts: Vec<u8>,
    data: Vec<u8>,
}

impl TableBuilder {
    pub(crate) fn len(&self) -> u32 {
        (self.starts.len() / 4) as u32
    }

    pub(crate) fn push(&mut self, row: &impl Serialize) -> u32 {
        self.starts.extend(u32::try_from(self.data.len()).expect("a package holds less than 4 GB").to_le_bytes());
        self.data = encode(row, std::mem::take(&mut self.data));
        self.len() - 1
    }

    pub(crate) fn table(&self) -> Table<'_> {
        Table { starts: &self.starts, data: &self.data }
    }
}

pub(crate) fn encode(value: &impl Serialize, out: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, out).expect("every record has a known length")
}

/// A name, and its package if it is not exported.
pub(crate) type IdentRow<'a> = (&'a str, Option<PkgIndex>);

#[derive(Serialize, Deserialize)]
pub(crate) enum TypeRow<'a> {
    Basic(Basic),
    Error,
    Comparable,
    Pointer(TypeIndex),
    Slice(TypeIndex),
    Array(TypeIndex, u64),
    Map(TypeIndex, TypeIndex),
    Chan(ChanDir, TypeIndex),
    Func { params: Vec<TypeIndex>, results: Vec<TypeIndex>, variadic: bool },
    Struct(#[serde(borrow)] Vec<FieldRow<'a>>),
    Interface { methods: Vec<(IdentRow<'a>, TypeIndex)>, terms: Option<Vec<(bool, TypeIndex)>>, comparable: bool },
    Named(DeclIndex, Vec<TypeIndex>),
    Param(ParamIndex),
    Tuple(Vec<TypeIndex>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct FieldRow<'a> {
    pub(crate) ident: IdentRow<'a>,
    pub(crate) ty: TypeIndex,
    pub(crate) embedded: bool,
    pub(crate) tag: &'a [u8],
}

/// A row of `decls` is this, then a [`DeclBody`].
#[derive(Serialize, Deserialize)]
pub(crate) struct DeclHead<'a> {
    pub(crate) pkg: PkgIndex,
    pub(crate) name: &'a str,
    pub(crate) local_index: u32,
    pub(crate) params: Vec<ParamIndex>,
    pub(crate) implicit_params: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct DeclBody<'a> {
    pub(crate) underlying: Option<TypeIndex>,
    #[serde(borrow)]
    pub(crate) methods: Vec<MethodRow<'a>>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct MethodRow<'a> {
    #[serde(borrow)]
    pub(crate) ident: IdentRow<'a>,
    pub(crate) ty: TypeIndex,
    pub(crate) pointer_receiver: bool,
    pub(crate) receiver_params: Vec<ParamIndex>,
    pub(crate) params: Vec<ParamIndex>,
}

/// A name and a constraint.
pub(crate) type ParamRow<'a> = (&'a str, Option<TypeIndex>);

pub(crate) type ObjectRow<'a> = (&'a str, base::Pos, TypeIndex, ObjectKindRow);

#[derive(Serialize, Deserialize)]
pub(crate) enum ObjectKindRow {
    Const(ConstantRow),
    Var,
    Func(Vec<ParamIndex>),
    Type,
    Alias(Vec<ParamIndex>),
}

/// Numbers are little-endian bytes.
#[derive(Serialize, Deserialize)]
pub(crate) enum ConstantRow {
    Bool(bool),
    String(Vec<u8>),
    Int(Box<[u8]>),
    Ratio(Box<[u8]>, Box<[u8]>),
    Float { significand: Box<[u8]>, exponent: isize, precision: usize },
    Complex(Box<(ConstantRow, ConstantRow)>),
}

impl From<&Constant> for ConstantRow {
    fn from(value: &Constant) -> Self {
        match value {
            Constant::Bool(value) => Self::Bool(*value),
            Constant::String(bytes) => Self::String(bytes.to_vec()),
            Constant::Int(value) => Self::Int(value.to_le_bytes()),
            Constant::Ratio(value) => Self::Ratio(value.numerator().to_le_bytes(), value.denominator().to_le_bytes()),
            Constant::Float(value) => Self::Float {
                significand: value.repr().significand().to_le_bytes(),
                exponent: value.repr().exponent(),
                precision: value.precision(),
            },
            Constant::Complex(parts) => Self::Complex(Box::new(((&parts.0).into(), (&parts.1).into()))),
        }
    }
}

impl From<ConstantRow> for Constant {
    fn from(row: ConstantRow) -> Self {
        match row {
            ConstantRow::Bool(value) => Self::Bool(value),
            ConstantRow::String(bytes) => Self::String(bytes.into()),
            ConstantRow::Int(bytes) => Self::Int(IBig::from_le_bytes(&bytes)),
            ConstantRow::Ratio(top, bottom) => {
                Self::Ratio(RBig::from_parts(IBig::from_le_bytes(&top), UBig::from_le_bytes(&bottom)))
            }
            ConstantRow::Float { significand, exponent, precision } => Self::Float(
                FBig::from_parts(IBig::from_le_bytes(&significand), exponent).with_precision(precision).value(),
            ),
            ConstantRow::Complex(parts) => Self::Complex(Box::new((parts.0.into(), parts.1.into()))),
        }
    }
}
