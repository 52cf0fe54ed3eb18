//! Reads what the cover tool says about the variables that it has added to a package.

use base::Name;
use serde::Deserialize;
use treegen::Coverage;

use crate::failure::Failure;
use crate::files;

/// The packages that run before they can be registered. `internal/coverage` numbers them from -2 down, in this order.
const NUMBERED_PACKAGES: &str = "internal/asan internal/byteorder internal/coverage/rtcov internal/cpu \
    internal/bytealg internal/goarch internal/abi internal/chacha8rand internal/godebugs internal/goexperiment \
    internal/goos internal/msan internal/profilerecord internal/race internal/runtime/atomic \
    internal/runtime/exithook internal/runtime/gc internal/runtime/math internal/runtime/sys internal/runtime/maps \
    internal/runtime/syscall/linux internal/runtime/syscall/windows internal/runtime/cgroup internal/strconv \
    internal/stringslite runtime";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Config {
    meta_var: String,
    meta_len: u32,
    meta_hash: String,
    pkg_id_var: String,
    counter_prefix: String,
    counter_mode: String,
    counter_granularity: String,
}

/// Also gives the prefix of the counters' names.
pub(super) fn read(path: &str, package: Name) -> Result<(Coverage, Name), Failure> {
    let config: Config = files::read_json(path)?;
    let invalid = |value: &str| Failure::io("read", path, format!("unexpected value {value:?}"));
    let number = |names: &str, value: &str| names.split(' ').zip(1..).find(|&(name, _)| name == value).map(|(_, n)| n);
    let setting = |names: &str, value: &str| number(names, value).ok_or_else(|| invalid(value));
    let coverage = Coverage {
        meta_var: config.meta_var.into(),
        meta_len: config.meta_len,
        meta_hash: u128::from_str_radix(&config.meta_hash, 16).map_err(|_| invalid(&config.meta_hash))?.to_be_bytes(),
        pkg_id_var: config.pkg_id_var.into(),
        fixed_pkg_id: number(NUMBERED_PACKAGES, &package).map(|place: u8| -1 - i32::from(place)),
        mode: setting("set count atomic regonly testmain", &config.counter_mode)?,
        granularity: setting("perblock perfunc", &config.counter_granularity)?,
    };
    Ok((coverage, config.counter_prefix.into()))
}
