//! Exact constant values and their arithmetic.
//!
//! A number has one form whatever its type: `2.0` and `2+0i` are both `Int(2)`. Equal values are therefore `==`.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use dashu_float::FBig;
use dashu_float::round::mode::{HalfEven, Zero};
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};
use dashu_ratio::RBig;

/// A number whose numerator or denominator needs more bits than this is rounded.
const EXACT_BITS: usize = 4096;
/// The mantissa of a rounded number.
const PRECISION: usize = 512;
/// Carried beyond [`PRECISION`] while computing, so that `1e5000 / 1e4999` is exactly 10.
const GUARD_BITS: usize = 64;
/// The largest binary exponent.
const MAX_EXPONENT: isize = 1 << 31;

/// The value of a constant expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    Bool(bool),
    String(std::sync::Arc<[u8]>),
    Int(IBig),
    /// Never a whole number.
    Ratio(RBig),
    /// A number whose exponent is too large for an exact fraction.
    Float(FBig),
    /// The real part, and an imaginary part that is not zero.
    Complex(Box<(Constant, Constant)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    /// Exact, even for whole numbers.
    Div,
}

impl Constant {
    pub fn int(value: impl Into<IBig>) -> Self {
        Self::Int(value.into())
    }

    pub fn complex(real: Self, imag: Self) -> Self {
        if imag.is_zero() { real } else { Self::Complex(Box::new((real, imag))) }
    }

    /// Reads a well-formed integer, floating-point or imaginary literal. Fails if its exponent is too large.
    pub fn from_literal(text: &str) -> Option<Self> {
        if let Some(small) = text.parse::<u64>().ok().filter(|_| text.len() == 1 || !text.starts_with('0')) {
            return Some(Self::int(small));
        }
        let text = text.replace('_', "").to_ascii_lowercase();
        let (text, imaginary) = text.strip_suffix('i').map_or((&*text, false), |text| (text, true));
        let (radix, digits) = match text.get(..2) {
            Some("0x") => (16, &text[2..]),
            Some("0o") => (8, &text[2..]),
            Some("0b") => (2, &text[2..]),
            _ if text.starts_with('0') && !imaginary && !text.contains(['.', 'e']) => (8, text),
            _ => (10, text),
        };
        let (mantissa, exponent) = digits.split_once(if radix == 16 { 'p' } else { 'e' }).unwrap_or((digits, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mantissa = IBig::from_str_radix(&format!("{whole}{fraction}"), radix).ok()?;
        let (base, per_digit) = if radix == 16 { (2u8, 4) } else { (10, 1) };
        if mantissa.is_zero() {
            return Some(Self::int(0));
        }
        let exponent = exponent.parse::<i32>().ok()? as isize - per_digit * fraction.len() as isize;
        let value = if exponent.unsigned_abs() <= EXACT_BITS {
            let scale = UBig::from(base).pow(exponent.unsigned_abs());
            Self::from_ratio(if exponent < 0 { RBig::from_parts(mantissa, scale) } else { (mantissa * scale).into() })
        } else {
            Self::from_float(Self::Int(mantissa).to_float() * Self::int(base).to_float().powi(exponent.into()))?
        };
        Some(if imaginary { Self::complex(Self::int(0), value) } else { value })
    }

    /// Fails for infinities and NaN.
    pub fn from_f64(value: f64) -> Option<Self> {
        RBig::try_from(value).ok().map(Self::exactly)
    }

    fn exactly(value: RBig) -> Self {
        if value.denominator().is_one() { Self::Int(value.into_parts().0) } else { Self::Ratio(value) }
    }

    fn from_ratio(value: RBig) -> Self {
        if value.numerator().bit_len().max(value.denominator().bit_len()) <= EXACT_BITS {
            return Self::exactly(value);
        }
        Self::rounded(Self::Ratio(value).to_float())
    }

    fn from_float(value: FBig) -> Option<Self> {
        match magnitude(&value) {
            bits if bits > MAX_EXPONENT => None,
            bits if bits < -MAX_EXPONENT => Some(Self::int(0)),
            _ => Some(Self::rounded(value)),
        }
    }

    fn rounded(value: FBig) -> Self {
        if magnitude(&value).unsigned_abs() > EXACT_BITS {
            return Self::Float(value);
        }
        let (mantissa, exponent) =
            value.with_rounding::<HalfEven>().with_precision(PRECISION).value().into_repr().into_parts();
        let scale = UBig::ONE << exponent.unsigned_abs();
        Self::exactly(if exponent < 0 { RBig::from_parts(mantissa, scale) } else { (mantissa * scale).into() })
    }

    fn to_ratio(&self) -> Option<RBig> {
        match self {
            Self::Int(value) => Some(value.clone().into()),
            Self::Ratio(value) => Some(value.clone()),
            _ => None,
        }
    }

    fn to_float(&self) -> FBig {
        match self {
            Self::Float(value) => value.clone().with_precision(PRECISION + GUARD_BITS).value(),
            _ => self.to_ratio().unwrap_or_default().to_float::<Zero, 2>(PRECISION + GUARD_BITS).value(),
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::String(bytes) = self { Some(bytes) } else { None }
    }

    pub fn as_int(&self) -> Option<&IBig> {
        if let Self::Int(value) = self { Some(value) } else { None }
    }

    /// The value, if it is a whole number in range.
    pub fn to_i128(&self) -> Option<i128> {
        i128::try_from(self.as_int()?).ok()
    }

    /// The nearest `float64` to the real part; infinite if that is too large.
    pub fn to_f64(&self) -> f64 {
        match self.real() {
            Self::Float(value) if magnitude(value) < 0 => 0.0,
            Self::Float(value) => f64::INFINITY * value.sign(),
            // Adding zero clears the sign of a negative number that underflows.
            real => real.to_ratio().unwrap_or_default().to_f64().value() + 0.0,
        }
    }

    /// As [`Constant::to_f64`], rounding once.
    pub fn to_f32(&self) -> f32 {
        self.real().to_ratio().map_or_else(|| self.to_f64() as f32, |ratio| ratio.to_f32().value() + 0.0)
    }

    pub fn real(&self) -> &Self {
        if let Self::Complex(parts) = self { &parts.0 } else { self }
    }

    pub fn imag(&self) -> &Self {
        static ZERO: Constant = Constant::Int(IBig::ZERO);
        if let Self::Complex(parts) = self { &parts.1 } else { &ZERO }
    }

    pub fn is_zero(&self) -> bool {
        self.as_int().is_some_and(IBig::is_zero)
    }

    /// Whether this is a number without an imaginary part.
    pub fn is_real(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Ratio(_) | Self::Float(_))
    }

    /// Orders two strings or two real numbers.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::String(a), Self::String(b)) => Some(a.cmp(b)),
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(b)),
            _ if !self.is_real() || !other.is_real() => None,
            _ => Some(match (self.to_ratio(), other.to_ratio()) {
                (Some(a), Some(b)) => a.cmp(&b),
                _ => self.to_float().cmp(&other.to_float()),
            }),
        }
    }

    /// Computes with two numbers. Fails on division by zero, and when the exponent overflows.
    pub fn apply(&self, op: Arithmetic, other: &Self) -> Option<Self> {
        use Arithmetic::{Add, Div, Mul, Sub};
        macro_rules! compute {
            ($a:expr, $b:expr) => {
                match op {
                    Add => $a + $b,
                    Sub => $a - $b,
                    Mul => $a * $b,
                    Div => $a / $b,
                }
            };
        }
        match (self, other) {
            _ if op == Div && other.is_zero() => None,
            (Self::Int(a), Self::Int(b)) if op != Div && a.bit_len() + b.bit_len() < EXACT_BITS => {
                Some(Self::Int(compute!(a, b)))
            }
            (Self::Complex(_), _) | (_, Self::Complex(_)) => {
                let (a, b, c, d) = (self.real(), self.imag(), other.real(), other.imag());
                let products = |w: &Self, x, op, y: &Self, z| w.apply(Mul, x)?.apply(op, &y.apply(Mul, z)?);
                Some(match op {
                    Add | Sub => Self::complex(a.apply(op, c)?, b.apply(op, d)?),
                    Mul => Self::complex(products(a, c, Sub, b, d)?, products(b, c, Add, a, d)?),
                    Div => {
                        let norm = products(c, c, Add, d, d)?;
                        let real = products(a, c, Add, b, d)?.apply(Div, &norm)?;
                        Self::complex(real, products(b, c, Sub, a, d)?.apply(Div, &norm)?)
                    }
                })
            }
            _ => match (self.to_ratio(), other.to_ratio()) {
                (Some(a), Some(b)) => Some(Self::from_ratio(compute!(a, b))),
                _ => Self::from_float(compute!(self.to_float(), other.to_float())),
            },
        }
    }
}

/// About the binary logarithm of the absolute value.
fn magnitude(value: &FBig) -> isize {
    value.repr().exponent() + value.repr().significand().unsigned_abs().bit_len() as isize
}

impl Hash for Constant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Bool(value) => value.hash(state),
            Self::String(bytes) => bytes.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Ratio(value) => value.hash(state),
            Self::Float(value) => magnitude(value).hash(state),
            Self::Complex(parts) => parts.hash(state),
        }
    }
}

/// A short form for messages.
impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_BYTES: usize = 70;
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::String(bytes) if bytes.len() > SHOWN_BYTES => {
                write!(f, "{:?}...", String::from_utf8_lossy(&bytes[..SHOWN_BYTES]))
            }
            Self::String(bytes) => write!(f, "{:?}", String::from_utf8_lossy(bytes)),
            Self::Int(value) if value.bit_len() <= 256 => value.fmt(f),
            Self::Complex(parts) => write!(f, "({} + {}i)", parts.0, parts.1),
            _ if (1e-4..1e21).contains(&self.to_f64().abs()) => self.to_f64().fmt(f),
            _ => {
                let (mantissa, exponent) = self.to_float().with_precision(53).value().into_repr().into_parts();
                let sign = if mantissa.sign() == Sign::Negative { "-" } else { "" };
                let log = mantissa.to_f64().value().abs().log10() + exponent as f64 * std::f64::consts::LOG10_2;
                let power = (log + 1e-9).floor();
                write!(f, "{sign}{}e{power:+03}", (10f64.powf(log - power) * 1e5).round() / 1e5)
            }
        }
    }
}
