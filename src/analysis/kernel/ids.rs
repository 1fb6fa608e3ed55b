//! A work-item's ids and sizes, as terms.

use super::DeviceRun;
use crate::analysis::Interpreter;
use crate::analysis::value::Int;
use crate::domain::{Depends, IntType, Interval, Op, Query, Term};
use crate::facts::Reason;

impl<'a> Interpreter<'a> {
    pub fn id(&mut self, of: impl FnOnce(&mut DeviceRun) -> Term) -> Int<'a> {
        let term = match &mut self.device {
            Some(run) => of(run),
            None => self.symbol(
                Interval::new(0, i32::MAX.into()),
                Depends::empty(),
                self.cause(Reason::Runtime, self.decl().at()),
            ),
        };
        Int { term, ty: IntType::U64, trail: None }
    }

    pub fn local_id(&mut self, axis: usize) -> Int<'a> {
        self.id(|run| run.kernel.ids.local[axis])
    }

    pub fn group_id(&mut self, axis: usize) -> Int<'a> {
        self.id(|run| {
            run.kernel.reads_group_id = true;
            run.kernel.ids.group[axis]
        })
    }

    pub fn group_size(&mut self, axis: usize) -> Int<'a> {
        self.id(|run| run.block[axis])
    }

    pub fn group_count(&mut self, axis: usize) -> Int<'a> {
        let count = self.id(|run| {
            run.kernel.reads_group_count = true;
            run.grid[axis]
        });
        Int { term: self.terms.tagged(Depends::GROUP_COUNT_X.on_axis(axis), count.term), ..count }
    }

    /// The count of groups, where it only scales an id.
    pub fn id_bound(&mut self, axis: usize) -> Int<'a> {
        self.id(|run| run.grid[axis])
    }

    /// `a * b + c`
    pub fn scaled(&mut self, a: Int<'a>, b: Int<'a>, c: Option<Int<'a>>) -> Int<'a> {
        let product = self.terms.binary(Op::Mul, a.term, b.term);
        Int { term: c.map_or(product, |c| self.terms.binary(Op::Add, product, c.term)), ..a }
    }

    pub fn global_id(&mut self, axis: usize) -> Int<'a> {
        let (group, size, local) = (self.group_id(axis), self.group_size(axis), self.local_id(axis));
        self.scaled(group, size, Some(local))
    }

    pub fn global_size(&mut self, axis: usize) -> Int<'a> {
        let (count, size) = (self.group_count(axis), self.group_size(axis));
        self.scaled(count, size, None)
    }

    /// An id over all axes, with x varying fastest; with no `id`, the product of the sizes.
    pub fn linear(
        &mut self,
        id: Option<fn(&mut Self, usize) -> Int<'a>>,
        size: fn(&mut Self, usize) -> Int<'a>,
    ) -> Int<'a> {
        let mut total = self.constant(i128::from(id.is_none()), IntType::U64);
        for axis in (0..3).rev() {
            let (size, id) = (size(self, axis), id.map(|id| id(self, axis)));
            total = self.scaled(total, size, id);
        }
        total
    }

    /// Those of a work-item's ids that make a term differ within its group.
    pub fn varying_ids(&self, term: Term) -> Depends {
        let all = self.terms.depends(term) & Depends::WORK_ITEM;
        self.device.as_ref().map_or(all, |run| run.kernel.ids.varying(&self.terms, term, run.block))
    }

    pub fn lane(&mut self) -> Int<'a> {
        self.id(|run| run.kernel.ids.lane)
    }

    pub fn sub_group_id(&mut self) -> Int<'a> {
        self.id(|run| run.kernel.ids.sub_group)
    }

    pub fn sub_group_width(&mut self) -> Int<'a> {
        let own = self.device.as_mut().map(|run| {
            run.kernel.reads_sub_group_width = true;
            run.kernel.sub_group_width()
        });
        let width = own.unwrap_or_else(|| self.terms.device(Query::SubGroupSize));
        Int { term: self.terms.tagged(Depends::SUB_GROUP_WIDTH, width), ty: IntType::I32, trail: None }
    }
}
