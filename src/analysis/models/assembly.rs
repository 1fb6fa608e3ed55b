//! Inline PTX and AMD assembly. Most of it only computes or moves data.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::value::{Int, Ty, Value};
use crate::domain::Op;
use crate::facts::{Gap, Reason, Scope};
use crate::ir::{ASSEMBLY, ASSEMBLY_OUTPUT, At};
use crate::syntax::{Kind, Token};

/// What an instruction or a register concerns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Concern {
    Data,
    /// Values from the lanes that a mask names.
    Lanes,
    /// A barrier object in memory, which any of the group may arrive at or wait on.
    BarrierObject,
    /// Other work-items, or which one this is.
    Group,
}

fn concern_of(word: &str) -> Concern {
    #[rustfmt::skip]
    const PTX: [&str; 12] = [
        "bar", "barrier", "activemask", "elect", "exit", "call",
        "tid", "ntid", "ctaid", "nctaid", "laneid", "warpid",
    ];
    const AMD: [&str; 7] = ["barrier", "permute", "swizzle", "lane", "dpp", "mbcnt", "endpgm"];
    let is_amd = ["s_", "v_", "ds_"].iter().any(|unit| word.starts_with(unit));
    match word {
        "shfl" | "vote" | "match" | "redux" => Concern::Lanes,
        "mbarrier" => Concern::BarrierObject,
        _ if PTX.contains(&word) || word.starts_with("lanemask") => Concern::Group,
        _ if is_amd && AMD.iter().any(|part| word.contains(part)) => Concern::Group,
        _ => Concern::Data,
    }
}

impl<'a> Interpreter<'a> {
    /// A string's token does not have its text.
    fn spelling(&mut self, token: &Token) -> &'a str {
        self.task.note_spelling(token.span);
        self.semantics.program.project.sources.snippet(token.span)
    }

    fn concern_in(&mut self, token: &Token) -> Concern {
        if token.kind() != Kind::Text {
            return Concern::Group;
        }
        let text = self.spelling(token).replace("\\n", " ").replace("\\t", " ");
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.map(concern_of).max().unwrap_or(Concern::Data)
    }

    /// The register of `asm("mov.u32 %0, %%laneid;" : "=r"(lane))`, if it is one that follows from the lane.
    fn lane_register(&mut self, statement: At) -> Option<&'a str> {
        let first = self.decl().chunk().slice(statement.tokens()).iter().find(|token| token.kind() == Kind::Text);
        let text = first.filter(|_| self.is_on_device()).map(|token| self.spelling(token))?;
        let words = Vec::from_iter(text.split([' ', '"', '%', ',', ';', '.']).filter(|word| !word.is_empty()));
        let ["mov", "u32" | "s32" | "b32", "0", register] = words[..] else { return None };
        Some(register).filter(|&it| it == "laneid" || it.starts_with("lanemask_"))
    }

    fn read_lane_register(&mut self, register: &str) -> Int<'a> {
        let lane = self.lane_of_warp();
        let (one, all) = (self.terms.constant(1), self.terms.constant(u32::MAX.into()));
        let own = self.terms.binary(Op::Shl, one, lane.term);
        let below = self.terms.binary(Op::Sub, own, one);
        let up_to = self.terms.binary(Op::Add, below, own);
        let term = match register {
            "lanemask_eq" => own,
            "lanemask_lt" => below,
            "lanemask_le" => up_to,
            "lanemask_ge" => self.terms.binary(Op::Sub, all, below),
            "lanemask_gt" => self.terms.binary(Op::Sub, all, up_to),
            _ => lane.term,
        };
        Int { term, ..lane }
    }

    pub(super) fn assembly_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        match (call.name, call.arguments) {
            (ASSEMBLY_OUTPUT, []) if let Some(register) = self.lane_register(call.at) => {
                Some(Value::Int(self.read_lane_register(register)))
            }
            (ASSEMBLY, [_]) if self.lane_register(call.at).is_some() => Some(Value::Void),
            (ASSEMBLY_OUTPUT, []) => Some(self.unknown(Ty::Unknown, Reason::Call("asm".into()), call.at)),
            (ASSEMBLY, [text, inputs @ ..]) => {
                let tokens = self.decl().chunk().slice(text.at.tokens());
                if matches!(tokens, [only] if matches!(self.spelling(only).trim_matches(['"', ' ', ';']), "trap" | "exit"))
                {
                    self.abort();
                    return Some(Value::Void);
                }
                match tokens.iter().map(|token| self.concern_in(token)).max() {
                    Some(Concern::Data) | None => {}
                    // A trial of a smaller group would have to know which lane gave each value.
                    Some(Concern::Lanes) if self.analysis.experiment.is_none() => {
                        self.record_wait(Scope::NamedLanes, None)
                    }
                    Some(Concern::BarrierObject) if self.analysis.experiment.is_none() => {
                        self.record_wait(Scope::Group, None)
                    }
                    Some(_) => self.lose_sight_of_kernel(Gap::Assembly, call.at),
                }
                self.record_event(crate::facts::Event::SharedAccess);
                Some(self.call_unseen(Reason::Call("asm".into()), inputs, Ty::Void, call.at))
            }
            _ => None,
        }
    }
}
