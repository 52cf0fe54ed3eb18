//! Reads listings of machine code.

/// The processor that programs are built for, unless a test says otherwise.
pub(crate) fn target_arch() -> String {
    std::env::var("GOARCH").unwrap_or_else(|_| platform::host()[1].into())
}

/// A function's instructions in what `-S` prints.
pub(crate) fn instructions<'a>(listing: &'a str, func: &str) -> Vec<&'a str> {
    let header = format!("{func} STEXT");
    let lines = listing.lines().skip_while(|line| !line.starts_with(&header)).skip(2);
    lines.map_while(|line| Some(line.split_once(")\t")?.1)).collect()
}
