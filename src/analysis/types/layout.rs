//! Sizes and alignments in bytes, as on 64-bit Linux.

use crate::analysis::Interpreter;
use crate::analysis::models::{is_number_class, narrow_float_bytes, vector_type};
use crate::analysis::value::{Class, Identity, Int, Key, Marks, Ty, Value};
use crate::domain::{IntType, Interval, Op, Term};
use crate::facts::{Memory, Reason};
use crate::ir::{Argument, At, Base, BinaryOp, ExprKind, Spelling, UnaryOp};
use crate::project::Decl;
use crate::report::Api;
use crate::syntax::ItemKind;

const POINTER_BYTES: i128 = 8;

#[derive(Clone, Copy)]
struct Layout {
    bytes: Term,
    alignment: i128,
}

fn aligned(offset: i128, alignment: i128) -> i128 {
    (offset + alignment - 1) / alignment * alignment
}

impl<'a> Interpreter<'a> {
    fn layout(&mut self, ty: Ty<'a>) -> Option<Layout> {
        let (bytes, alignment) = match ty {
            Ty::Int(IntType::UNRESOLVED) => return None,
            Ty::Int(ty) => (ty.bits.div_ceil(8).into(), ty.bits.div_ceil(8).into()),
            Ty::Float(ty) => (ty.bytes().into(), ty.bytes().into()),
            Ty::Pointer(_) => (POINTER_BYTES, POINTER_BYTES),
            Ty::Dim3 => (12, 4),
            Ty::Array(element, length) => {
                let each = self.layout(*element)?;
                return Some(Layout { bytes: self.terms.binary(Op::Mul, each.bytes, length?), ..each });
            }
            Ty::Library(library)
                if let ("pair", &[Value::Type(first), Value::Type(second)]) =
                    (library.name.as_str(), library.arguments) =>
            {
                let (first, second) = (self.layout(first.plain())?, self.layout(second.plain())?);
                let end = aligned(self.terms.value(first.bytes)?, second.alignment) + self.terms.value(second.bytes)?;
                let alignment = first.alignment.max(second.alignment);
                (aligned(end, alignment), alignment)
            }
            Ty::Library(library) if let Some(bytes) = narrow_float_bytes(&library.name) => (bytes, bytes),
            Ty::Library(library)
                if let ("array", &[element, Value::Int(length)]) = (library.name.as_str(), library.arguments)
                    && library.is_standard
                    && self.terms.range(length.term).low > 0 =>
            {
                return self.layout(Ty::Array(self.keep(self.as_type(element)), Some(length.term)));
            }
            Ty::Library(library) => {
                let (element, count) = match (library.name.as_str(), library.arguments) {
                    ("vec", &[element, Value::Int(count)]) if library.is_standard => {
                        (self.as_type(element), self.terms.value(count.term).filter(|count| (1..=16).contains(count))?)
                    }
                    (name, _) => vector_type(name)?,
                };
                // SYCL pads a vector of three to four, and CUDA does not.
                let is_padded = count == 3 && (library.name == "vec" || self.api() == Api::Sycl);
                let count = if is_padded { 4 } else { count };
                let size = self.layout(element)?.alignment;
                (size * count, if count == 3 { size } else { size * count })
            }
            // A built-in stub has other members than its class, unless it says `alignas`.
            Ty::Class(class)
                if self.semantics.is_built_in(class.decl) && class.decl.declared().attributes.is_empty() =>
            {
                return None;
            }
            Ty::Class(class) if self.budget.tick() => {
                let (end, alignment) = self.deeper(32, |this| this.class_layout(class))?;
                (aligned(end.max(1), alignment), alignment)
            }
            _ => return None,
        };
        Some(Layout { bytes: self.terms.constant(bytes), alignment })
    }

    /// Where a class's members end, and its alignment.
    fn class_layout(&mut self, class: &'a Class<'a>) -> Option<(i128, i128)> {
        let has_table = class.decl.members().any(|member| member.has("virtual"));
        if has_table || self.unseen_base(class).is_some() || self.has_anonymous_member(class) {
            return None;
        }
        let (mut bits, mut widest) = (0, self.stated_alignment(class.decl, class)?);
        for &base in self.bases(class) {
            let (end, alignment) = self.deeper(32, |this| this.class_layout(base))?;
            // Whether members go into a base's padding depends on how it was declared.
            if end % alignment != 0 || !self.budget.tick() {
                return None;
            }
            (bits, widest) = (aligned(bits, alignment * 8) + end * 8, widest.max(alignment));
        }
        let (is_union, mut is_padded) = (self.is_union(Ty::Class(class)), false);
        for field in self.own_fields(class) {
            let written = &field.decl.declared().variable;
            let is_long_double = written.ty.spelling == Spelling::Twin && matches!(written.ty.base, Base::Float(_));
            let layout = self
                .layout(if field.is_reference { Ty::Pointer(&Ty::Void) } else { field.ty })
                .filter(|_| !is_long_double)?;
            let alignment = layout.alignment.max(self.stated_alignment(field.decl, class)?);
            let (start, unit) = (if is_union { 0 } else { bits }, alignment * 8);
            is_padded |= start % unit != 0;
            let end = match (field.bits.map(i128::from), &written.bits) {
                (Some(width), _) if start % unit + width <= unit => start + width,
                (Some(width), _) => aligned(start, unit) + width,
                (None, Some(_)) => return None,
                (None, None) => {
                    aligned(start, unit) + self.terms.value(layout.bytes).filter(|&bytes| bytes < 1 << 60)? * 8
                }
            };
            (bits, widest) = (bits.max(end), widest.max(alignment));
        }
        if (is_padded || bits % (widest * 8) != 0) && class.decl.chunk().may_be_packed(class.decl.item().tokens.end) {
            return None;
        }
        Some((aligned(bits, 8) / 8, widest)).filter(|&(end, _)| end < 1 << 60)
    }

    /// `union { int a; float b; };` and `int : 3;` take room and have no name.
    pub fn has_anonymous_member(&self, class: &'a Class<'a>) -> bool {
        let chunk = class.decl.chunk();
        let ItemKind::Class { body } = class.decl.item().kind else { return true };
        chunk.top_level(chunk.inside(body)).any(|at| {
            let is_unnamed_class = matches!(chunk.text(at), "union" | "struct") && chunk.is(at + 1, b'{');
            is_unnamed_class && chunk.is(chunk.after(at + 1), b';')
                || chunk.is(at + 1, b':') && crate::syntax::words::is_type_word(chunk.text(at))
        })
    }

    /// What `alignas` and its kin ask of a class or a member. `None` when an attribute changes the layout otherwise.
    fn stated_alignment(&mut self, decl: Decl<'a>, class: &'a Class<'a>) -> Option<i128> {
        let mut widest = 1;
        for attribute in &decl.declared().attributes {
            match (attribute.name.trim_matches('_'), &attribute.arguments[..]) {
                ("aligned" | "alignas" | "align", [amount]) => {
                    let amount = self.in_frame(decl, Some(class), |this| this.value(amount));
                    let Value::Int(amount) = amount else { return None };
                    widest = self.terms.value(amount.term).filter(|amount| (1..1 << 30).contains(amount))?.max(widest);
                }
                ("aligned" | "alignas" | "align" | "packed" | "no_unique_address" | "vector_size", _) => return None,
                _ => {}
            }
        }
        Some(widest)
    }

    /// Where a member starts, in a vector type or a plain struct.
    pub fn offset_of(&mut self, whole: Ty<'a>, member: Key) -> Option<i128> {
        match (whole, member) {
            (Ty::Library(library), Key::Field(name)) => {
                let position = ["x", "y", "z", "w"].iter().position(|own| name == *own)?;
                Some(position as i128 * self.layout(vector_type(&library.name)?.0)?.alignment)
            }
            (Ty::Class(_), _) if self.is_union(whole) => self.layout(whole).map(|_| 0),
            (Ty::Class(class), _) if self.bases(class).is_empty() && self.layout(whole).is_some() => {
                let mut end = 0;
                for field in self.own_fields(class) {
                    let layout = self.layout(field.ty).filter(|_| field.bits.is_none())?;
                    let start = aligned(end, layout.alignment.max(self.stated_alignment(field.decl, class)?));
                    if field.key == member {
                        return Some(start);
                    }
                    end = start + self.terms.value(layout.bytes)?;
                }
                None
            }
            _ => None,
        }
    }

    /// The operand of `sizeof` or `alignof`, or its type where its value would mislead.
    pub fn measured(&mut self, argument: &'a Argument) -> Value<'a> {
        let value = self.unevaluated(|this| this.template_argument(argument));
        let Argument::Value(expr) = argument else { return value };
        let chunk = self.decl().chunk();
        let is_long = |at: usize| match chunk.word(at) {
            Some(name) => self.marks_of_variable(name).is_some_and(|marks| marks.identity == Identity::Twin),
            None => chunk.text(at).contains('.') && chunk.text(at).ends_with(['l', 'L']),
        };
        let is_int_in_c = matches!(
            expr.kind,
            ExprKind::Int(_, IntType::I8) | ExprKind::Binary(..) | ExprKind::Unary(UnaryOp::Not, _)
        ) && !matches!(expr.kind, ExprKind::Binary(BinaryOp::Comma, ..));
        match value.ty() {
            ty @ Ty::Float(_) if expr.at.tokens().any(is_long) => {
                Value::Type(self.marked(ty, Marks { identity: Identity::Twin, ..Marks::default() }))
            }
            Ty::Int(ty) if is_int_in_c && self.decl().unit.is_c => Value::Type(Ty::Int(ty.promoted())),
            _ => value,
        }
    }

    pub fn align_of(&mut self, measured: Value<'a>, at: At) -> Value<'a> {
        match self.layout(self.as_type(measured)).filter(|_| !is_long_double(measured)) {
            Some(layout) => Value::Int(self.constant(layout.alignment, IntType::U64)),
            None => {
                let (depends, cause) = (self.depends(measured), self.cause(Reason::Call("alignof".into()), at));
                let term = self.symbol(Interval::new(1, u32::MAX.into()), depends, cause);
                Value::Int(Int { term, ty: IntType::U64, trail: None })
            }
        }
    }

    pub fn bytes_of(&mut self, ty: Ty<'a>) -> Option<Term> {
        self.layout(ty).map(|layout| layout.bytes)
    }

    pub fn size_of(&mut self, measured: Value<'a>, at: At) -> Value<'a> {
        let is_type = matches!(measured, Value::Type(_))
            || self.undefined_name(measured).is_some_and(|name| is_number_class(&name));
        let ty = if is_type { self.as_type(measured) } else { self.type_of(measured) };
        let term = self.bytes_of(ty).filter(|_| !is_long_double(measured)).unwrap_or_else(|| {
            if let Ty::Open(dispatched) = ty
                && let Some(Value::Int(bytes)) = self.unknowns.part(dispatched, Key::Length)
            {
                return bytes.term;
            }
            let (depends, cause) = match (ty, measured) {
                (Ty::Open(parameter), _) | (Ty::Unknown, Value::Unknown(parameter)) => {
                    (parameter.depends, parameter.cause)
                }
                _ => (self.depends(measured), self.cause(Reason::Call("sizeof".into()), at)),
            };
            let size = self.symbol(Interval::new(1, u32::MAX.into()), depends, cause);
            self.facts.type_sizes.insert(size);
            size
        });
        Value::Int(Int { term, ty: IntType::U64, trail: None })
    }

    /// An allocation of bytes, counted in elements instead.
    pub fn length_in(&mut self, element: Ty<'a>, bytes: Memory) -> Memory {
        match (bytes, self.bytes_of(element)) {
            (Memory::Allocated(bytes), Some(each)) => Memory::Allocated(self.terms.exact_quotient(bytes, each)),
            (Memory::Allocated(_), None) => Memory::Unknown,
            _ => bytes,
        }
    }
}

/// We hold it as a `double`, which is smaller.
fn is_long_double(measured: Value) -> bool {
    matches!(measured, Value::Type(ty) if matches!(ty.plain(), Ty::Float(_)) && ty.marks().identity == Identity::Twin)
}
