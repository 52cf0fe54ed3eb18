//! Reads the profiles that Go's `runtime/pprof` writes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;

use flate2::read::GzDecoder;
use quick_protobuf::BytesReader;

/// The largest profile, once it is unpacked.
const MAX_BYTES: u64 = 1 << 30;

/// The samples that can rank findings, the preferred first.
const RANKINGS: [&str; 2] = ["cpu", "alloc_objects"];

pub struct Profile {
    pub(crate) ranking: &'static str,
    /// Each with its locations from the leaf up.
    pub(crate) samples: Vec<(Vec<u64>, f64)>,
    /// The frames at each location, from the innermost.
    pub(crate) locations: HashMap<u64, Vec<Frame>>,
}

pub(crate) struct Frame {
    pub(crate) function: String,
    pub(crate) file: String,
    pub(crate) line: u32,
    /// Of the function.
    first_line: u32,
}

impl Profile {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let mut unpacked = Vec::new();
        let is_packed = bytes.starts_with(&[0x1f, 0x8b]);
        if is_packed {
            let read = GzDecoder::new(bytes).take(MAX_BYTES + 1).read_to_end(&mut unpacked);
            if read.map_err(|error| format!("the profile is damaged: {error}"))? as u64 > MAX_BYTES {
                return Err("the profile is larger than 1 GiB".into());
            }
        }
        let decoded =
            decode(if is_packed { &unpacked } else { bytes }).ok_or("it is not a profile in pprof's format")?;
        decoded.ok_or_else(|| "it is neither a CPU profile nor an allocation profile".into())
    }

    /// The nanoseconds spent at each line, callees included, by its function and the lines from that function's start.
    pub fn time_by_line(&self) -> BTreeMap<(&str, i64), u64> {
        let mut times = BTreeMap::<_, u64>::new();
        for (stack, weight) in self.samples.iter().filter(|_| self.ranking == "cpu") {
            let frames = stack.iter().filter_map(|location| self.locations.get(location)).flatten();
            let lines =
                frames.map(|frame| (frame.function.as_str(), i64::from(frame.line) - i64::from(frame.first_line)));
            for line in BTreeSet::from_iter(lines) {
                let time = times.entry(line).or_default();
                *time = time.saturating_add(*weight as u64);
            }
        }
        times
    }
}

/// The numbers are those of the fields in pprof's `profile.proto`. The inner None is for other kinds of profile.
fn decode(bytes: &[u8]) -> Option<Option<Profile>> {
    let profile = Message::parse(bytes)?;
    let strings = Vec::from_iter(profile.bytes(6).map(String::from_utf8_lossy));
    let string = |index: u64| strings.get(index as usize).map(|text| text.to_string());
    let types: Vec<_> = profile.bytes(1).map(|ty| string(Message::parse(ty)?.number(1))).collect::<Option<_>>()?;
    types.first()?;
    let find = |name: &'static str| Some((name, types.iter().position(|ty| ty == name)?));
    let Some((ranking, column)) = RANKINGS.into_iter().find_map(find) else { return Some(None) };

    let function = |bytes| {
        Message::parse(bytes).map(|func| (func.number(1), (func.number(2), func.number(4), func.number(5) as u32)))
    };
    let functions: HashMap<_, _> = profile.bytes(5).map(function).collect::<Option<_>>()?;
    let frame = |bytes| {
        let line = Message::parse(bytes)?;
        let &(name, file, first_line) = functions.get(&line.number(1))?;
        Some(Frame { function: string(name)?, file: string(file)?, line: line.number(2) as u32, first_line })
    };
    let location = |bytes| {
        let location = Message::parse(bytes)?;
        Some((location.number(1), location.bytes(4).map(frame).collect::<Option<_>>()?))
    };
    let sample = |bytes| {
        let sample = Message::parse(bytes)?;
        Some((sample.numbers(1)?, *sample.numbers(2)?.get(column)? as i64 as f64))
    };
    let samples = profile.bytes(2).map(sample).collect::<Option<_>>()?;
    Some(Some(Profile { ranking, samples, locations: profile.bytes(4).map(location).collect::<Option<_>>()? }))
}

enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

struct Message<'a>(Vec<(u32, Field<'a>)>);

impl<'a> Message<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (mut reader, mut fields) = (BytesReader::from_bytes(bytes), Vec::new());
        while !reader.is_eof() {
            let tag = reader.next_tag(bytes).ok()?;
            let field = match tag & 7 {
                0 => Field::Number(reader.read_varint64(bytes).ok()?),
                2 => Field::Bytes(reader.read_bytes(bytes).ok()?),
                _ => return None,
            };
            fields.push((tag >> 3, field));
        }
        Some(Self(fields))
    }

    fn fields(&self, id: u32) -> impl Iterator<Item = &Field<'a>> {
        self.0.iter().filter(move |field| field.0 == id).map(|field| &field.1)
    }

    fn bytes(&self, id: u32) -> impl Iterator<Item = &'a [u8]> {
        self.fields(id).filter_map(|field| if let Field::Bytes(bytes) = *field { Some(bytes) } else { None })
    }

    fn number(&self, id: u32) -> u64 {
        if let Some(&Field::Number(number)) = self.fields(id).last() { number } else { 0 }
    }

    /// A repeated field, packed or not.
    fn numbers(&self, id: u32) -> Option<Vec<u64>> {
        let mut numbers = Vec::new();
        for field in self.fields(id) {
            match *field {
                Field::Number(number) => numbers.push(number),
                Field::Bytes(bytes) => {
                    let mut reader = BytesReader::from_bytes(bytes);
                    while !reader.is_eof() {
                        numbers.push(reader.read_varint64(bytes).ok()?);
                    }
                }
            }
        }
        Some(numbers)
    }
}
