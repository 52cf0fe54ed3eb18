//! Exact constant values.

use dashu_float::FBig;
use dashu_int::IBig;
use dashu_ratio::RBig;

/// The value of a constant expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Bool(bool),
    String(std::sync::Arc<[u8]>),
    Int(IBig),
    Ratio(RBig),
    /// A number whose exponent is too large for an exact fraction.
    Float(FBig),
    Complex(Box<(Constant, Constant)>),
}
