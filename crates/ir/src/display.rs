//! The text form of a function.

use std::fmt::{self, Display, Formatter};

use base::Name;
use base::listing::{Line, Paragraph};

use crate::{Block, Bounds, Callee, Cfg, Edge, Function, Loc, Op, Origin, Ty, Value};

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:?} {}", self.sym(), self.sig)?;
        for block in self.listing() {
            writeln!(f, "{}:{}", block.label, if block.cold { " cold" } else { "" })?;
            block.lines.iter().try_for_each(|line| writeln!(f, "    {}", line.text))?;
        }
        Ok(())
    }
}

impl Bounds {
    /// What gc calls the check. Scripts count these names.
    pub fn name(self) -> &'static str {
        if self == Self::Index { "IsInBounds" } else { "IsSliceInBounds" }
    }
}

impl Function {
    /// The blocks that can be reached.
    pub fn listing(&self) -> Vec<Paragraph> {
        let paragraph = |block: Block| {
            let data = &self[block];
            let values = data.params.iter().chain(&data.insts).map(|&value| self.value_line(value));
            Paragraph {
                label: self.block_name(block),
                successors: data.exit.successors().map(|to| self.block_name(to)).collect(),
                cold: data.cold,
                lines: values.chain([self.exit_line(block)]).collect(),
            }
        };
        Cfg::new(self).order.into_iter().map(paragraph).collect()
    }

    /// The file and line of a location, unless no source stands behind it.
    pub fn source_line(&self, loc: Loc) -> Option<(Name, u32)> {
        let file = self.frames.get(loc.frame as usize)?.files.get(loc.pos.file as usize)?;
        (loc.pos.line != 0).then_some((*file, loc.pos.line))
    }

    /// `v7 (12) = text`, without the parts that it lacks.
    pub fn line(&self, value: Option<Value>, loc: Loc, text: &str) -> Line {
        let (name, source) = (value.map(|value| self.value_name(value)), self.source_line(loc));
        let at = source.map(|(_, line)| format!("({line}) ")).unwrap_or_default();
        let text = name.as_ref().map_or_else(|| format!("{at}{text}"), |name| format!("{name} {at}= {text}"));
        Line { value: name.unwrap_or_default(), source, text }
    }

    fn value_line(&self, value: Value) -> Line {
        let inst = &self[value];
        let (name, detail) = self.operation(value);
        let ty = if matches!(inst.ty, Ty::Void | Ty::Tuple) { String::new() } else { format!("<{:?}>", inst.ty) };
        let detail = if detail.is_empty() { detail } else { format!("[{detail}]") };
        let parts = [name, ty, detail, self.operands(&inst.args)];
        self.line(Some(value), inst.loc, &Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" "))
    }

    /// The name of an instruction's operation, and what the operation holds besides.
    fn operation(&self, value: Value) -> (String, String) {
        let (op, ty) = (self[value].op, self[value].ty);
        let with = |name: &str, detail: String| (name.to_owned(), detail);
        let noting = |detail: String, is_so: bool, note: &str| if is_so { format!("{detail}, {note}") } else { detail };
        match op {
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::UDiv | Op::Rem | Op::URem | Op::And | Op::Or | Op::Xor
                if ty.is_int() || ty.is_float() =>
            {
                (format!("{op:?}{}{}", ty.bits(), if ty.is_float() { "F" } else { "" }), String::new())
            }
            Op::BoundsCheck { kind: Bounds::Index, .. } => with(Bounds::Index.name(), String::new()),
            Op::BoundsCheck { kind, .. } => with(kind.name(), format!("{kind:?}")),
            Op::Load { offset, constant, .. } => with("Load", noting(offset.to_string(), constant, "constant")),
            Op::Store { offset, barrier, .. } => with("Store", noting(offset.to_string(), barrier, "barrier")),
            Op::Move { ty, barrier } => with("Move", noting(ty.to_string(), barrier, "barrier")),
            Op::Zero { ty, barrier } => with("Zero", noting(ty.to_string(), barrier, "barrier")),
            Op::Slot { ty, pinned } => with("Slot", noting(ty.to_string(), pinned, "pinned")),
            Op::New { ty, origin: Origin::Variable(name) } if !name.is_empty() => with("New", format!("{name} {ty}")),
            Op::New { ty, .. } => with("New", ty.to_string()),
            Op::Call { callee: Callee::Static(sym) | Callee::Borrowing(sym), .. } => with("Call", format!("{sym:?}")),
            Op::Call { callee: Callee::Helper(helper), .. } => with("Call", format!("runtime.{}", helper.name())),
            Op::Call { callee, .. } => with("Call", format!("{callee:?}")),
            _ => {
                let text = format!("{op:?}");
                let (name, rest) = text.split_at(text.find(['(', ' ']).unwrap_or(text.len()));
                let rest = rest.trim_start();
                with(name, rest.get(1..rest.len().saturating_sub(1)).unwrap_or_default().trim().to_owned())
            }
        }
    }

    fn exit_line(&self, block: Block) -> Line {
        let exit = &self[block].exit;
        let edge = |edge: &Edge| match &edge.args[..] {
            [] => self.block_name(edge.to),
            args => format!("{}({})", self.block_name(edge.to), self.operands(args)),
        };
        let mut text = format!("{:?} {}", exit.kind, self.operands(&exit.args)).trim_end().to_owned();
        if !exit.edges.is_empty() {
            text += &format!(" → {}", Vec::from_iter(exit.edges.iter().map(edge)).join(" "));
        }
        self.line(None, exit.loc, &text)
    }

    pub(crate) fn operands(&self, values: &[Value]) -> String {
        let operand = |&value: &Value| match (self[value].op, self[value].ty) {
            (Op::Const(bits), Ty::F32) => format!("{:?}", f32::from_bits(bits as u32)),
            (Op::Const(bits), Ty::F64) => format!("{:?}", f64::from_bits(bits as u64)),
            (Op::Const(0), Ty::Ptr) => "nil".to_owned(),
            (Op::Const(number), _) => number.to_string(),
            (Op::Addr(sym, 0), _) => format!("&{sym:?}"),
            (Op::Addr(sym, offset), _) => format!("&{sym:?}{offset:+}"),
            _ => self.value_name(value),
        };
        values.iter().map(operand).collect::<Vec<_>>().join(" ")
    }
}
