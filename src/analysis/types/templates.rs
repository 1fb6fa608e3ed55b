//! Template arguments: evaluating and deducing them, and choosing among specialisations.

use std::hash::{Hash, Hasher};

use super::{Substitution, address, all_hold};
use crate::analysis::Interpreter;
use crate::analysis::models::vector_type;
use crate::analysis::value::{Class, Int, Marks, Opaque, Operand, Ty, Value};
use crate::atom::Atom;
use crate::domain::{Depends, IntType};
use crate::facts::{Cause, Reason};
use crate::ir::{Argument, Base, Expr, ExprKind, Initialiser, Lambda, Path, Segment, Type, Variable};
use crate::order::Order;
use crate::project::Decl;

pub type Bindings<'a> = &'a [(Atom, Value<'a>)];

/// Each of a template's parameters, with its value once that is known.
pub struct Deduced<'a>(pub Vec<(&'a Variable, Option<Value<'a>>)>);

impl<'a> Deduced<'a> {
    pub fn nothing(decl: Decl<'a>) -> Self {
        Self::of(&decl.declared().templates)
    }

    fn of(parameters: &'a [Variable]) -> Self {
        Self(parameters.iter().map(|parameter| (parameter, None)).collect())
    }

    /// Gives arguments to the parameters from `first` on.
    pub fn assign(&mut self, first: usize, arguments: &'a [Value<'a>]) {
        for (position, (parameter, value)) in self.0.iter_mut().skip(first).enumerate() {
            if parameter.is_pack {
                return *value = arguments.get(position..).filter(|rest| !rest.is_empty()).map(Value::Pack);
            }
            *value = arguments.get(position).copied();
        }
    }

    /// Gives a value to the parameter that a path names, and returns whether it had none. A known type replaces an
    /// unknown one.
    pub fn bind(&mut self, path: &Path, value: Value<'a>) -> Option<bool> {
        let (_, slot) = self.0.iter_mut().find(|(parameter, _)| Some(parameter.name) == path.plain())?;
        let is_first = slot.is_none();
        *slot = slot.filter(|old| !matches!(old, Value::Type(Ty::Unknown))).or(Some(value));
        Some(is_first)
    }

    pub fn has(&self, name: Atom) -> bool {
        self.0.iter().any(|(parameter, _)| parameter.name == name)
    }
}

pub(super) fn named(argument: &Argument) -> Option<&Path> {
    match argument {
        Argument::Value(Expr { kind: ExprKind::Name(path), .. }) => Some(path),
        _ => None,
    }
}

/// `Rest...`
fn spread(argument: &Argument) -> Option<&Path> {
    let Argument::Value(Expr { kind: ExprKind::Spread(pattern), .. }) = argument else { return None };
    if let ExprKind::Name(path) = &pattern.kind { Some(path) } else { None }
}

/// Equal for arguments that are the same types. A number has a trail of its own at each use, so it gives `None`.
fn fingerprint(arguments: &[Value]) -> Option<u64> {
    fn add(ty: Ty, hasher: &mut rustc_hash::FxHasher) -> Option<()> {
        std::mem::discriminant(&ty).hash(hasher);
        match ty {
            Ty::Int(ty) => ty.hash(hasher),
            Ty::Float(ty) => ty.hash(hasher),
            Ty::Class(class) => address(class).hash(hasher),
            Ty::Open(parameter) => parameter.id.hash(hasher),
            Ty::Pointer(inner) => add(*inner, hasher)?,
            Ty::Library(library) => (library.name, fingerprint(library.arguments)?).hash(hasher),
            Ty::Marked((inner, marks)) => {
                marks.hash(hasher);
                add(*inner, hasher)?
            }
            Ty::Void | Ty::Dim3 => {}
            _ => return None,
        }
        Some(())
    }
    let mut hasher = rustc_hash::FxHasher::default();
    for argument in arguments {
        match *argument {
            Value::Type(ty) => add(ty, &mut hasher)?,
            Value::Unknown(parameter) => add(Ty::Open(parameter), &mut hasher)?,
            _ => return None,
        }
    }
    Some(hasher.finish())
}

impl<'a> Interpreter<'a> {
    pub fn template_argument(&mut self, argument: &'a Argument) -> Value<'a> {
        match argument {
            Argument::Type(ty) => Value::Type(self.marked_type(ty)),
            Argument::Value(expr) if let Some(ty) = self.type_like_a_value(expr) => Value::Type(ty),
            Argument::Value(expr) => {
                let value = self.value(expr);
                self.note_constant_use(value, expr.at);
                if matches!(value, Value::Int(_)) { self.noted(value, self.spot(expr.at), None) } else { value }
            }
        }
    }

    /// `sycl::float2` and `Cell[16][16]` are spelled as a variable and its element would be.
    fn type_like_a_value(&mut self, mut expr: &'a Expr) -> Option<Ty<'a>> {
        let mut extents = Vec::new();
        while let ExprKind::Index(array, extent) = &expr.kind {
            extents.push(extent);
            expr = array;
        }
        let ExprKind::Name(path) = &expr.kind else { return None };
        let is_vector = vector_type(&path.last.name).is_some();
        if extents.is_empty() && !is_vector {
            return None;
        }
        let mut ty = match self.value(expr) {
            Value::Type(ty) if !extents.is_empty() => ty.plain(),
            value if is_vector && self.undefined_name(value) == Some(path.last.name) => self.as_type(value),
            _ => return None,
        };
        for extent in extents {
            ty = self.array_type(ty, Some(extent));
        }
        Some(ty)
    }

    pub fn template_arguments(&mut self, segment: &'a Segment) -> &'a [Value<'a>] {
        segment.arguments.as_ref().map_or(&[], |arguments| self.spread_arguments(arguments))
    }

    pub fn spread_arguments(&mut self, arguments: &'a [Argument]) -> &'a [Value<'a>] {
        let mut values = Vec::new();
        for argument in arguments {
            match self.template_argument(argument) {
                Value::Pack(pack) => values.extend(pack),
                value => values.push(value),
            }
        }
        self.keep_all(&values)
    }

    /// Binds a primary template's parameters to explicit arguments.
    pub(super) fn bind_in_order(
        &mut self,
        decl: Decl<'a>,
        arguments: &'a [Value<'a>],
        around: Option<&'a Class<'a>>,
    ) -> Bindings<'a> {
        let mut deduced = Deduced::nothing(decl);
        deduced.assign(0, arguments);
        self.complete(decl, decl, deduced, around)
    }

    /// Gives the parameters still open the defaults that `prototype` has, or else unknown values.
    pub(super) fn complete(
        &mut self,
        decl: Decl<'a>,
        prototype: Decl<'a>,
        deduced: Deduced<'a>,
        around: Option<&'a Class<'a>>,
    ) -> Bindings<'a> {
        let inherited = around.map_or(&[][..], |class| class.bindings);
        if deduced.0.is_empty() {
            return inherited;
        }
        let mut bindings = inherited.to_vec();
        // A definition outside its class lists the class's parameters first.
        let own_start = deduced.0.len().saturating_sub(prototype.declared().templates.len());
        self.in_frame(decl, around, |this| {
            for (position, (parameter, value)) in deduced.0.into_iter().enumerate() {
                let declared = position.checked_sub(own_start).and_then(|own| prototype.declared().templates.get(own));
                let value = match (value, &parameter.initialiser, declared.map(|declared| &declared.initialiser)) {
                    (Some(value), ..) => value,
                    (_, Initialiser::None, Some(Initialiser::Value(default))) if !parameter.is_pack => {
                        let context = this.keep(Class { decl, arguments: &[], bindings: this.keep_all(&bindings) });
                        this.in_frame(prototype, Some(context), |this| this.value(default))
                    }
                    _ => this.default_argument(parameter, decl),
                };
                bindings.push((parameter.name, this.bind_template_parameter(parameter, value)));
            }
        });
        self.keep_all(&bindings)
    }

    pub(super) fn deduce_from_arguments(
        &mut self,
        parameters: &'a [Variable],
        arguments: &[Operand<'a>],
        deduced: &mut Deduced<'a>,
    ) {
        for (position, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            let Base::Named(path) = &parameter.ty.base else { continue };
            if parameter.is_pack {
                let types: Vec<Value> =
                    arguments[position..].iter().map(|each| Value::Type(self.type_of(each.value))).collect();
                deduced.bind(path, Value::Pack(self.keep_all(&types)));
                return;
            }
            let actual = match (argument.value, self.type_of(argument.value)) {
                (Value::Int(_), ty) if path.last.name == "integral_constant" => {
                    self.library(path.last.name, self.keep_all(&[Value::Type(ty), argument.value]))
                }
                (_, Ty::Array(element, _)) if !parameter.ty.reference => Ty::Pointer(element),
                (Value::Unknown(opaque), Ty::Unknown)
                    if opaque.depends.contains(Depends::ARGUMENT) && path.last.arguments.is_some() =>
                {
                    Ty::Open(opaque)
                }
                (_, ty) => ty,
            };
            self.deduce(&parameter.ty, actual, deduced);
        }
    }

    /// Binds those of `[]<int Size, class T>(T x)`, in the lambda's own frame.
    pub fn bind_lambda_templates(&mut self, lambda: &'a Lambda, explicit: &'a [Value<'a>], arguments: &[Operand<'a>]) {
        if lambda.templates.is_empty() {
            return;
        }
        let mut deduced = Deduced::of(&lambda.templates);
        deduced.assign(0, explicit);
        self.deduce_from_arguments(&lambda.signature.parameters, arguments, &mut deduced);
        for (parameter, value) in deduced.0 {
            let value = value.unwrap_or_else(|| self.default_argument(parameter, self.decl()));
            self.bind_template_parameter(parameter, value);
        }
    }

    fn default_argument(&mut self, parameter: &'a Variable, template: Decl<'a>) -> Value<'a> {
        match &parameter.initialiser {
            _ if parameter.is_pack => Value::Pack(&[]),
            Initialiser::Value(default) => self.value(default),
            _ => self.unknown(Ty::Unknown, Reason::Call(template.name()), parameter.at),
        }
    }

    /// Returns the argument as the parameter has it.
    fn bind_template_parameter(&mut self, parameter: &'a Variable, argument: Value<'a>) -> Value<'a> {
        let value = match self.ty(&parameter.ty) {
            ty @ Ty::Int(_) if !matches!(argument, Value::Type(_)) => self.convert(argument, ty, parameter.at),
            _ => argument,
        };
        self.bind_all(&[(parameter.name, value)]);
        value
    }

    /// Gives values to the parameters in a written type. Returns whether that alone shows that the types match.
    pub(super) fn deduce(&mut self, pattern: &'a Type, actual: Ty<'a>, deduced: &mut Deduced<'a>) -> bool {
        let marks = actual.marks();
        let mut inner = actual.plain();
        for level in 0..pattern.extents.len() + usize::from(pattern.pointers) {
            if let (Some(Some(Expr { kind: ExprKind::Name(path), .. })), Ty::Array(_, Some(term))) =
                (pattern.extents.get(level), inner)
            {
                deduced.bind(path, Value::Int(Int { term, ty: IntType::U64, trail: None }));
            }
            inner = match inner {
                Ty::Pointer(element) | Ty::Array(element, _) => *element,
                Ty::Unknown | Ty::Open(_) => inner,
                _ => return false,
            };
        }
        let Base::Named(path) = &pattern.base else { return false };
        let left = Marks {
            is_const: marks.is_const && !pattern.constant,
            is_reference: marks.is_reference && !pattern.reference,
            ..marks
        };
        let is_bare = pattern.pointers == 0 && pattern.extents.is_empty() && !pattern.constant && !pattern.reference;
        self.deduce_named(path, Value::Type(self.marked(inner, left)), deduced) && is_bare
    }

    fn deduce_named(&mut self, path: &'a Path, actual: Value<'a>, deduced: &mut Deduced<'a>) -> bool {
        if let Some(is_first) = deduced.bind(path, actual) {
            return is_first;
        }
        let Some(patterns) = path.last.arguments.as_ref().filter(|_| self.budget.tick()) else { return false };
        let name = path.last.name;
        let arguments = match self.as_type(actual) {
            Ty::Class(class) if deduced.has(name) => {
                deduced.bind(&Path::of(name), actual);
                class.arguments
            }
            Ty::Class(class) => match self.self_or_base(class, &|own| own.decl.name() == name) {
                Some(class) => class.arguments,
                None => return false,
            },
            Ty::Library(library) if library.name == name => library.arguments,
            Ty::Range(rank @ 1..) | Ty::NdRange(rank @ 1..) => {
                let rank = Value::Int(self.constant(rank.into(), IntType::I32));
                self.keep_all(&[rank])
            }
            // What only the callers know of the whole, they know of its parts.
            Ty::Open(whole) => {
                for path in patterns.iter().filter_map(|pattern| named(pattern).or(spread(pattern))) {
                    deduced.bind(path, self.open_member(whole, path.last.name));
                }
                return false;
            }
            _ => return false,
        };
        self.deeper(8, |this| this.deduce_arguments(patterns, arguments, deduced));
        false
    }

    /// Returns, for each pattern, whether deducing from it shows that it matches.
    pub(super) fn deduce_arguments(
        &mut self,
        patterns: &'a [Argument],
        arguments: &'a [Value<'a>],
        deduced: &mut Deduced<'a>,
    ) -> Vec<bool> {
        let deduce = |(position, pattern): (usize, &'a Argument)| {
            if let Some(pack) = spread(pattern) {
                return deduced.bind(pack, Value::Pack(arguments.get(position..).unwrap_or_default())) == Some(true)
                    && position <= arguments.len();
            }
            match (pattern, named(pattern), arguments.get(position)) {
                (Argument::Type(ty), _, Some(&argument)) => self.deduce(ty, self.as_marked_type(argument), deduced),
                (_, Some(path), Some(&argument)) => self.deduce_named(path, argument, deduced),
                _ => false,
            }
        };
        patterns.iter().enumerate().map(deduce).collect()
    }

    /// Does some work, and says what the `enable_if`s in it gave.
    pub(super) fn substituting<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Substitution) {
        let outer = std::mem::take(&mut self.types.substitution);
        let result = work(self);
        (result, std::mem::replace(&mut self.types.substitution, outer))
    }

    /// Whether some arguments fit a specialisation's patterns, or `None` when we cannot tell. It comes with the values
    /// of the specialisation's own parameters.
    pub(super) fn specialise(
        &mut self,
        decl: Decl<'a>,
        patterns: &'a [Argument],
        arguments: &'a [Value<'a>],
        around: Option<&'a Class<'a>>,
    ) -> (Option<bool>, Bindings<'a>) {
        let mut deduced = Deduced::nothing(decl);
        let is_shown = self.deduce_arguments(patterns, arguments, &mut deduced);
        let has_pack = patterns.iter().any(|pattern| spread(pattern).is_some());
        let is_whole = !arguments.iter().any(|argument| matches!(argument, Value::Unknown(_)));
        if is_whole && patterns.iter().filter(|pattern| spread(pattern).is_none()).count() > arguments.len() {
            return (Some(false), &[]);
        }
        let is_undeduced = deduced.0.iter().any(|(parameter, value)| value.is_none() && !parameter.is_pack);
        let ((verdict, bindings), substitution) = self.substituting(|this| {
            let bindings = this.complete(decl, decl, deduced, around);
            let compare = |this: &mut Self| {
                this.bind_all(bindings);
                let open = patterns.iter().zip(arguments).zip(&is_shown).filter(|(_, is_shown)| !**is_shown);
                all_hold(open.map(|((pattern, &argument), _)| {
                    let wanted = this.template_argument(pattern);
                    this.is_same_argument(wanted, argument)
                }))
            };
            (this.in_frame(decl, around, compare), bindings)
        });
        let verdict = match substitution {
            Substitution::Fails => Some(false),
            _ if verdict == Some(false) => verdict,
            Substitution::Holds if !is_undeduced && !decl.declared().signature.is_constrained => verdict,
            _ => None,
        };
        // `list<T>` is no pattern for `list<int, float>`, though a parameter with a default may be left out.
        let is_short = !has_pack && patterns.len() < arguments.len() && self.has_pack_parameter(decl);
        (if is_short { Some(false) } else { verdict }, bindings)
    }

    fn has_pack_parameter(&self, specialisation: Decl<'a>) -> bool {
        let is_primary = |other: &Decl| {
            other.item().scope == specialisation.item().scope && other.declared().specialisation.is_none()
        };
        let primaries = specialisation.module.named(specialisation.unit, specialisation.name()).filter(is_primary);
        primaries.flat_map(|primary| &primary.declared().templates).any(|parameter| parameter.is_pack)
    }

    /// The class or variable that some arguments choose among a template and its specialisations.
    pub fn instantiate(&mut self, decls: &[Decl<'a>], given: &'a [Value<'a>], around: Option<&'a Class<'a>>) -> Ty<'a> {
        let Some(first) = decls.first() else { return Ty::Unknown };
        let context = around.filter(|class| !class.bindings.is_empty()).map_or(address(first.unit), address);
        let key = fingerprint(given).map(|arguments| (address(first.item()), context, arguments));
        if let Some(&known) = key.and_then(|key| self.types.instances.get(&key)) {
            return known;
        }
        // What fails within a class is no part of the declaration that names it.
        let (ty, _) = self.substituting(|this| this.choose_specialisation(decls, given, around));
        self.types.instances.extend(key.filter(|_| !self.budget.is_spent()).map(|key| (key, ty)));
        ty
    }

    fn choose_specialisation(
        &mut self,
        decls: &[Decl<'a>],
        given: &'a [Value<'a>],
        around: Option<&'a Class<'a>>,
    ) -> Ty<'a> {
        let primary = decls.iter().copied().find(|decl| decl.declared().specialisation.is_none());
        let bindings = primary.map(|decl| self.bind_in_order(decl, given, around));
        let own =
            bindings.and_then(|all| all.get(around.map_or(0, |class| class.bindings.len())..)).unwrap_or_default();
        let with_defaults: Vec<Value> = own
            .iter()
            .flat_map(|(_, value)| if let Value::Pack(pack) = value { pack } else { std::slice::from_ref(value) })
            .copied()
            .collect();
        let arguments = if with_defaults.len() >= given.len() { self.keep_all(&with_defaults) } else { given };

        let mut specialisations: Vec<_> =
            decls.iter().filter_map(|&decl| Some((decl, decl.declared().specialisation.as_ref()?))).collect();
        specialisations.order_by(|&(decl, _)| generality(decl));
        for (decl, patterns) in specialisations {
            match self.specialise(decl, patterns, arguments, around) {
                (Some(false), _) => {}
                (Some(true), bindings) => return Ty::Class(self.keep(Class { decl, arguments, bindings })),
                (None, _) => {
                    let open = self.undecided(decl, arguments);
                    self.types.undecided.insert(open.id, (self.keep_all(decls), arguments, around));
                    return Ty::Open(open);
                }
            }
        }
        primary
            .zip(bindings)
            .map_or(Ty::Unknown, |(decl, bindings)| Ty::Class(self.keep(Class { decl, arguments, bindings })))
    }

    /// A type that depends on which specialisation is chosen. Its cause is that of the argument which we lack.
    fn undecided(&mut self, decl: Decl<'a>, arguments: &[Value<'a>]) -> &'a Opaque<'a> {
        let lacking = arguments.iter().find_map(|&argument| match (argument, self.as_type(argument)) {
            (Value::Unknown(opaque), _) | (_, Ty::Open(opaque)) => Some(opaque.cause),
            _ => None,
        });
        let cause = lacking.unwrap_or(Cause { reason: Reason::Specialisation(decl.name()), span: decl.name_span() });
        let opaque = self.opaque(Ty::Unknown, cause);
        self.keep(Opaque { depends: arguments.iter().map(|&argument| self.depends(argument)).collect(), ..opaque })
    }

    pub fn is_undecided(&self, ty: Ty<'a>) -> bool {
        matches!(ty.plain(), Ty::Open(open) if self.types.undecided.contains_key(&open.id))
    }

    /// The classes that an undecided type may be.
    pub fn possible_classes(&mut self, ty: Ty<'a>) -> Vec<&'a Class<'a>> {
        let Ty::Open(open) = ty.plain() else { return Vec::new() };
        let Some(&(decls, arguments, around)) = self.types.undecided.get(&open.id) else { return Vec::new() };
        let possible = |&decl: &Decl<'a>| {
            let (verdict, bindings) = match &decl.declared().specialisation {
                Some(patterns) => self.specialise(decl, patterns, arguments, around),
                None => (None, self.bind_in_order(decl, arguments, around)),
            };
            (verdict != Some(false)).then(|| self.keep(Class { decl, arguments, bindings }))
        };
        decls.iter().filter_map(possible).collect()
    }

    /// Of a member's definitions outside its class, those for an instance of the class, each with its parameters.
    pub fn definitions_for(
        &mut self,
        class: &'a Class<'a>,
        mut definitions: Vec<Decl<'a>>,
    ) -> Vec<(Decl<'a>, &'a Class<'a>)> {
        definitions.order_by(|&decl| decl.declared().templates.len());
        let mut chosen = Vec::new();
        for decl in definitions {
            let Some(patterns) = &decl.declared().class_arguments else {
                chosen.push((decl, class));
                continue;
            };
            let (verdict, bindings) = self.specialise(decl, patterns, class.arguments, None);
            if verdict != Some(false) {
                chosen.push((
                    decl,
                    self.keep(Class { bindings: self.keep_all(&[class.bindings, bindings].concat()), ..*class }),
                ));
            }
            if verdict == Some(true) {
                break;
            }
        }
        chosen
    }

    /// Without `const` and `&`, as `std::decay` leaves it.
    pub fn unqualified(&self, ty: Ty<'a>) -> Ty<'a> {
        let identity = ty.marks().identity;
        let is_const = ty.marks().is_const && matches!(ty.plain(), Ty::Pointer(_));
        self.marked(ty, Marks { identity, is_const, is_reference: false })
    }
}

/// Orders specialisations from the most special: fewer parameters, no pack, and a longer pattern.
fn generality(decl: Decl) -> impl Ord {
    let (templates, name) = (&decl.declared().templates, decl.item().name_at);
    let length = decl.chunk().after_angles(name + 1).unwrap_or(name) - name;
    (templates.iter().any(|parameter| parameter.is_pack), templates.len(), std::cmp::Reverse(length))
}
