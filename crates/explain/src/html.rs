//! The report as one page. The script makes only the part that is in view, and makes text of everything it is given.

use std::collections::BTreeMap;
use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::{Assembly, Kind, Report};

impl Report {
    /// `sources` has the text of each file.
    pub fn html(&self, sources: &BTreeMap<String, String>, assembly: &[Assembly]) -> String {
        let mut code = BTreeMap::<&str, Vec<&Assembly>>::new();
        assembly.iter().for_each(|function| code.entry(&function.file).or_default().push(function));
        let files = sources.iter().map(|(file, text)| (file, pack(text, &code.remove(&**file).unwrap_or_default())));
        let kinds = Kind::ALL.map(|(_, name, plural)| (name, plural));
        let data = serde_json::to_string(&(self, BTreeMap::from_iter(files), kinds, self.ranking_in_words()));
        // With no `<`, nothing in the data can end its element.
        let data = data.expect("a report has only strings for keys").replace('<', "\\u003c");
        format!(
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<title>gobeast explain</title>\n\
             <meta name=viewport content=\"width=device-width\">\n<style>{}</style>\n{}\
             <script type=application/json id=data>{data}</script>\n<script type=module>{}</script>\n",
            include_str!("page.css"),
            include_str!("page.html"),
            include_str!("page.js"),
        )
    }
}

/// Source and assembly are most of a page, so each file's are compressed, and unpacked when it is shown.
fn pack(source: &str, assembly: &[&Assembly]) -> String {
    let json = serde_json::to_vec(&(source, assembly)).expect("these have no maps");
    let mut packer = GzEncoder::new(Vec::new(), Compression::new(2));
    BASE64_STANDARD.encode(packer.write_all(&json).and_then(|()| packer.finish()).expect("a vector takes any bytes"))
}
