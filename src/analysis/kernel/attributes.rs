//! The sizes that a kernel's attributes require.

use crate::analysis::Interpreter;
use crate::analysis::value::{Closure, Value};
use crate::domain::Term;
use crate::facts::{Requirement, RequirementKind};
use crate::ir::Attribute;
use crate::project::Decl;
use crate::semantics::parameter_count;

fn states_a_width(attribute: &Attribute) -> bool {
    matches!(attribute.name.as_str(), "reqd_sub_group_size" | "intel_reqd_sub_group_size" | "sub_group_size")
}

impl<'a> Interpreter<'a> {
    pub(super) fn requirements(&mut self, attributes: &'a [Attribute]) -> Vec<Requirement> {
        let mut requirements = Vec::new();
        for attribute in attributes {
            let kind = match attribute.name.as_str() {
                "__launch_bounds__" => RequirementKind::LargestProduct,
                "reqd_work_group_size" => RequirementKind::ExactShape,
                "max_work_group_size" => RequirementKind::LargestShape,
                _ if states_a_width(attribute) => RequirementKind::SubGroupSize,
                "amdgpu_flat_work_group_size" => RequirementKind::LargestProduct,
                "SYCL_EXT_ONEAPI_FUNCTION_PROPERTY" => {
                    self.operands(&attribute.arguments)
                        .into_iter()
                        .for_each(|property| self.require(property.value, 0));
                    continue;
                }
                _ => continue,
            };
            // AMD's attribute has the smallest size first.
            let sizes = attribute.arguments.iter().skip(usize::from(attribute.name.starts_with("amdgpu")));
            let sizes: Vec<_> =
                self.operands(sizes).into_iter().map(|operand| self.int(operand.value, operand.at)).collect();
            sizes.iter().for_each(|&size| self.note_constant_use(Value::Int(size), attribute.at));
            let (values, trail) =
                (sizes.iter().map(|size| size.term).collect(), self.labels(sizes.iter().map(|size| size.trail)));
            requirements.push(Requirement { kind, values, span: self.span(attribute.at), trail });
        }
        requirements
    }

    /// The sub-group size that a lambda's attribute states.
    pub fn stated_width(&mut self, closure: &'a Closure<'a>) -> Option<Term> {
        let attributes = &closure.lambda.signature.attributes;
        let width = attributes.iter().find(|attribute| states_a_width(attribute))?.arguments.first()?;
        let Value::Int(width) = self.in_closure(closure, |this| this.value(width)) else { return None };
        Some(width.term)
    }

    /// Those that only the declaration of the running kernel states.
    pub(super) fn declared_requirements(&mut self, kernel: Decl<'a>) -> Vec<Requirement> {
        let mut prototypes = self.semantics.prototypes(kernel);
        prototypes.retain(|&prototype| parameter_count(prototype) == parameter_count(kernel));
        let ([prototype], []) = (&prototypes[..], &kernel.declared().signature.attributes[..]) else {
            return Vec::new();
        };
        let (class, bindings) = (self.frame().class, self.frame().bindings());
        self.in_frame(*prototype, class, |this| {
            this.bind_all(bindings);
            this.requirements(&prototype.declared().signature.attributes)
        })
    }
}
