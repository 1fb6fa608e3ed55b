//! OpenMP's `target` and `teams` regions.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::value::{Int, Ty, Value};
use crate::domain::IntType;
use crate::facts::{Reason, Teams};
use crate::ir::{Directive, Stmt};
use crate::report::Api;

fn distributes(directive: &Directive) -> bool {
    fn holds_one(statement: &Stmt) -> bool {
        match statement {
            Stmt::OpenMp(inner) => distributes(inner),
            Stmt::Block(statements) => statements.iter().any(holds_one),
            Stmt::Loop(repetition) => holds_one(&repetition.body),
            _ => false,
        }
    }
    directive.clauses.iter().any(|clause| matches!(clause.name.as_str(), "distribute" | "loop"))
        || holds_one(&directive.body)
}

impl<'a> Interpreter<'a> {
    pub(in crate::analysis) fn directive(&mut self, directive: &'a Directive) {
        let (at, body) = (directive.at, std::slice::from_ref(&directive.body));
        if !directive.launches || self.device.is_some() {
            return self.block(body);
        }
        let [teams, limit] = ["num_teams", "thread_limit"].map(|name| {
            directive.clauses.iter().find(|clause| clause.name == name).and_then(|clause| clause.arguments.first())
        });
        if self.is_subject() {
            let [grid, block] = [teams, limit].map(|size| match size {
                Some(size) => self.operand(size),
                None => self.unknown(Ty::Int(IntType::U32), Reason::Runtime, at).at(at),
            });
            let mut instance = self.instance(grid, block);
            instance.teams = Some(Teams { has_count: teams.is_some(), distributes: distributes(directive) });
            if let Some(position) = self.sight(instance, Api::OpenMp, Some(at.tokens().start), at) {
                self.attach_kernel(position, Value::Void.at(at), &[], |this, instance| {
                    this.run_kernel(instance.grid.axes, instance.block.axes, 1, |this| {
                        this.enter_region(at);
                        this.block(body);
                    })
                });
            }
        }
        // A region may hold further launches, and its writes to mapped scalars reach the host.
        let tokens = at.tokens().end..directive.end;
        let chunk = self.frame.decl.chunk();
        if self.frame.decl.sites().any(|site| tokens.contains(&site.marker))
            || tokens.clone().any(|at| chunk.word(at).is_some_and(|word| self.is_in_chain(word)))
        {
            return self.block(body);
        }
        for &name in &directive.reassigned {
            self.local(name).into_iter().for_each(|place| self.forget(place, self.cause(Reason::Memory, at)));
        }
    }

    pub(super) fn openmp_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let id = match (call.name, call.arguments) {
            ("omp_set_num_teams", [count]) => {
                let count = self.size(count.value, count.at);
                self.facts.team_settings.extend((self.is_subject() && !self.run.enters_dead_code).then_some(count));
                return Some(Value::Void);
            }
            ("omp_get_team_num", _) => self.group_id(0),
            ("omp_get_num_teams", _) => self.group_count(0),
            ("omp_get_thread_num", _) => self.local_id(0),
            ("omp_get_num_threads", _) => self.group_size(0),
            _ => return None,
        };
        Some(Value::Int(Int { ty: IntType::I32, ..id }))
    }
}
