//! The `//gobeast:` comments, and the function or loop that each stands before.

use base::{Assertion, Demand, Diagnostic};

use super::Parser;
use crate::scanner::Directive;

/// A second comment may follow the verb.
fn demand(comment: &Directive) -> Option<Demand> {
    let verb = comment.text.split("//").next().unwrap_or_default().trim_end();
    Demand::ALL.into_iter().find(|demand| demand.verb() == verb)
}

/// What is wrong with a comment that no function or loop takes.
pub(super) fn unclaimed(comment: &Directive) -> Diagnostic {
    let message = match demand(comment) {
        None => {
            let known = Demand::ALL.map(Demand::verb).join(", ");
            format!("unknown directive //gobeast:{}; there are {known}", comment.text)
        }
        Some(demand) => {
            let subject =
                if demand == Demand::Vectorize { "a for statement" } else { "a func declaration with a body" };
            format!("misplaced //gobeast:{}: it goes on a line of its own before {subject}", demand.verb())
        }
    };
    Diagnostic { pos: comment.pos, message }
}

impl Parser {
    /// Takes the comments before token `first` for the function or loop that starts there, and has just ended.
    pub(super) fn claim_assertions(&mut self, first: usize, is_loop: bool) {
        let start = self.demands.partition_point(|comment| comment.next_token < first);
        for index in start..self.demands.partition_point(|comment| comment.next_token <= first) {
            let comment = self.demands[index];
            let fits = |&demand: &Demand| comment.alone_on_line && (demand == Demand::Vectorize) == is_loop;
            let Some(demand) = demand(&comment).filter(fits) else { continue };
            let (pos, last_line) = (self.tokens[first].pos, self.tokens[self.cursor - 1].pos.line);
            // Code is matched to an assertion by its lines.
            let mut places = self.tokens[first..self.cursor].iter().map(|token| token.pos);
            self.assertions[index] =
                if places.all(|at| at.file == pos.file && (pos.line..=last_line).contains(&at.line)) {
                    Ok(Assertion { demand, pos, last_line, declaration_line: self.declaration_line.min(pos.line) })
                } else {
                    let message = format!("//gobeast:{} cannot span a //line directive", demand.verb());
                    Err(Diagnostic { pos: comment.pos, message })
                };
        }
    }
}
