//! The report as one page. The script makes only the part that is in view, and makes text of everything it is given.

use std::collections::BTreeMap;

use crate::{Assembly, Kind, Report};

impl Report {
    /// `sources` has the text of each file.
    pub fn html(&self, sources: &BTreeMap<String, String>, assembly: &[Assembly]) -> String {
        let kinds = Kind::ALL.map(|(_, name, plural)| (name, plural));
        let data = serde_json::to_string(&(self, sources, assembly, kinds, self.ranking_in_words()));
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
