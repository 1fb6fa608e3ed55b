//! Functions that one macro use writes, and the explicit instantiations of one template, are *kin*. Most differ in
//! their types alone, so they are run in turn, and a kernel that the first have run is not run again for the rest.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use crate::analysis::Interpreter;
use crate::analysis::eval::Frame;
use crate::analysis::value::{Ty, Value};
use crate::atom::Atom;
use crate::domain::{FloatType, IntType};
use crate::facts::Instance;
use crate::limits::analysis::{CALLABLE_DEPTH, LIKE_KERNEL_RUNS};
use crate::project::Decl;
use crate::source::Span;
use crate::syntax::ItemKind;

#[derive(PartialEq, Eq, Hash)]
enum Family {
    Instantiations(Atom),
    Written(Span),
}

/// The positions of some functions, with kin together.
pub fn families<'a>(roots: impl Iterator<Item = Decl<'a>>) -> Vec<Vec<usize>> {
    let (mut families, mut known) = (Vec::<Vec<usize>>::new(), FxHashMap::default());
    for (position, root) in roots.enumerate() {
        let family = match root.item().kind {
            ItemKind::Instantiation => Family::Instantiations(root.name()),
            _ => Family::Written(root.chunk().outer_span(root.at().tokens())),
        };
        let own = *known.entry((std::ptr::from_ref(root.unit), family)).or_insert(families.len());
        families.resize_with(families.len().max(own + 1), Vec::new);
        families[own].push(position);
    }
    families
}

/// A hash of a launch, its kernel, the constants that those are given, and how wide their types are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variant(u64);

/// How often a function's kin have run each variant.
#[derive(Default)]
pub struct KinRuns(FxHashMap<Variant, usize>);

impl KinRuns {
    pub fn add(&mut self, variants: &[Variant]) {
        variants.iter().for_each(|&variant| *self.0.entry(variant).or_default() += 1);
    }

    pub fn has_enough(&self, variant: Variant) -> bool {
        self.0.get(&variant).is_some_and(|&runs| runs >= LIKE_KERNEL_RUNS)
    }
}

/// The template arguments of a type.
fn arguments_of(ty: Ty<'_>) -> &[Value<'_>] {
    match ty {
        Ty::Class(class) => class.arguments,
        Ty::Library(library) => library.arguments,
        _ => &[],
    }
}

impl<'a> Interpreter<'a> {
    pub(super) fn variant(&self, launch: impl Hash, kernel: Value<'a>, instance: &Instance) -> Variant {
        let mut hasher = FxHasher::default();
        launch.hash(&mut hasher);
        let bytes = instance.local_memory.iter().filter_map(|allocation| allocation.bytes);
        let sizes = instance.block.axes.into_iter().chain(instance.grid.axes).chain(bytes);
        sizes.chain(instance.arguments.iter().copied()).for_each(|term| self.terms.range(term).hash(&mut hasher));
        let own = match kernel {
            Value::Function(function) => function.template_arguments,
            _ => arguments_of(kernel.ty()),
        };
        let around = self.frames().flat_map(Frame::bindings).map(|(_, value)| value);
        let widths = own.iter().chain(around).map(|&value| self.hash_argument(value, CALLABLE_DEPTH, &mut hasher));
        let widest = widths.max();
        widest.hash(&mut hasher);
        Variant(hasher.finish())
    }

    /// Hashes the numbers in a template's argument. Returns 1 for `double`, 2 for `complex<double>`, and 0 for what has
    /// nothing of 64 bits.
    fn hash_argument(&self, argument: Value<'a>, depth: usize, hasher: &mut FxHasher) -> usize {
        match (argument, self.as_type(argument)) {
            (Value::Int(number), _) => {
                self.terms.range(number.term).hash(hasher);
                0
            }
            (_, Ty::Float(FloatType::Double) | Ty::Int(IntType::I64)) => 1,
            (_, ty) => {
                let parts = if let Value::Pack(pack) = argument { pack } else { arguments_of(ty) };
                let widths =
                    parts.iter().filter(|_| depth > 0).map(|&part| self.hash_argument(part, depth - 1, hasher));
                widths.max().filter(|&width| width > 0).map_or(0, |width| width + 1)
            }
        }
    }
}
