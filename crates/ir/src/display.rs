//! The text form of a function.

use std::fmt::{self, Display, Formatter};

use crate::{Cfg, Edge, Function, Op, Ty, Value};

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:?} {}", self.sym(), self.sig)?;
        for block in Cfg::new(self).order {
            let data = &self[block];
            let params: Vec<_> = data.params.iter().map(|&param| format!("{param}: {:?}", self[param].ty)).collect();
            writeln!(f, "{block}({}):{}", params.join(", "), if data.cold { " cold" } else { "" })?;
            for &value in &data.insts {
                let inst = &self[value];
                let result = if inst.ty == Ty::Void { String::new() } else { format!("{value}: {:?} = ", inst.ty) };
                writeln!(f, "    {result}{:?} {}  ; line {}", inst.op, self.operands(&inst.args), inst.loc.pos.line)?;
            }
            let edge = |edge: &Edge| format!(" -> {}({})", edge.to, self.operands(&edge.args));
            let edges: String = data.exit.edges.iter().map(edge).collect();
            writeln!(f, "    {:?} {}{edges}", data.exit.kind, self.operands(&data.exit.args))?;
        }
        Ok(())
    }
}

impl Function {
    fn operands(&self, values: &[Value]) -> String {
        let operand = |&value: &Value| match (self[value].op, self[value].ty) {
            (Op::Const(bits), Ty::F32) => format!("{:?}", f32::from_bits(bits as u32)),
            (Op::Const(bits), Ty::F64) => format!("{:?}", f64::from_bits(bits as u64)),
            (Op::Const(0), Ty::Ptr) => "nil".to_owned(),
            (Op::Const(number), _) => number.to_string(),
            (Op::Addr(sym, 0), _) => format!("&{sym:?}"),
            (Op::Addr(sym, offset), _) => format!("&{sym:?}{offset:+}"),
            _ => value.to_string(),
        };
        values.iter().map(operand).collect::<Vec<_>>().join(", ")
    }
}
