//! OpenMP's `target` and `teams` regions.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::summary::Marker;
use crate::analysis::value::{Int, Ty, Value};
use crate::domain::IntType;
use crate::facts::{Reason, Teams};
use crate::ir::{Directive, Stmt, Uses};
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
    pub fn directive(&mut self, directive: &'a Directive) {
        let (at, body) = (directive.at, std::slice::from_ref(&directive.body));
        if self.is_on_device() {
            return self.block(body);
        }
        if !directive.launches {
            let has_threads_or_copies = directive.clauses.iter().any(|clause| {
                matches!(clause.name.as_str(), "parallel" | "task" | "taskloop" | "private" | "firstprivate")
            });
            return if has_threads_or_copies { self.run_apart(directive) } else { self.block(body) };
        }
        let [teams, limit] = ["num_teams", "thread_limit"].map(|name| {
            directive
                .clauses
                .iter()
                .find(|clause| clause.name == name)
                .map(|clause| &clause.arguments[..])
                .filter(|sizes| !sizes.is_empty())
        });
        if let Some(approach) = self.approach_launch(Marker::At(at.tokens().start), at) {
            let [grid, block] = [teams, limit].map(|size| match size {
                Some([size]) => self.operand(size),
                // `ompx_bare` takes a size for each axis.
                Some(sizes) => {
                    let (axes, at) = (
                        self.operands(sizes),
                        (sizes[0].at.tokens().start..sizes[sizes.len() - 1].at.tokens().end).into(),
                    );
                    self.construct_extent(Ty::Dim3, &axes, at).at(at)
                }
                None => self.unknown(Ty::Int(IntType::U32), Reason::Runtime, at).at(at),
            });
            let mut instance = self.instance(grid, block);
            instance.teams = Some(Teams { has_count: teams.is_some(), distributes: distributes(directive) });
            let sighting = self.sight(approach, instance, Api::OpenMp);
            self.attach_kernel(sighting, Value::Void.at(at), &[], |this, instance| {
                this.run_kernel(instance.grid.axes, instance.block.axes, Some(1), |this| {
                    this.enter_region(at);
                    this.block(body);
                })
            });
        }
        // A region may hold further launches, and its writes to mapped scalars reach the host.
        let uses = Uses::of_statements(body);
        if self.bears_on_goal(&uses) {
            self.block(body);
        } else {
            self.havoc_code(&uses, self.cause(Reason::Memory, at));
        }
    }

    pub fn openmp_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let id = match (call.name, call.arguments) {
            ("omp_set_num_teams", [count]) => {
                let count = self.size(count.value, count.at);
                self.facts
                    .team_settings
                    .extend((self.is_in_subject() && !self.task.enters_dead_code()).then_some(count));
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
