//! The head of a top-level item: all of it but a function's body.

use super::Lowering;
use crate::ir::{Argument, Attribute, Initialiser, Signature, Type, Variable};
use crate::syntax::{Item, ItemKind};

#[derive(Default)]
pub struct Declared {
    /// Its own template parameters, and those of its class where it is defined outside the class.
    pub templates: Vec<Variable>,
    /// The arguments after its name, in a specialisation or an instantiation.
    pub specialisation: Option<Box<[Argument]>>,
    /// The arguments of its class, where it is defined outside the class.
    pub class_arguments: Option<Box<[Argument]>>,
    /// Those of a class or a field, which may change its layout.
    pub attributes: Vec<Attribute>,
    pub signature: Signature,
    /// A variable, an enumerator or an alias.
    pub variable: Variable,
    pub bases: Vec<Type>,
    pub has_virtual_base: bool,
}

impl Lowering<'_> {
    pub fn declared(self, item: &Item) -> Declared {
        let chunk = self.chunk;
        let mut declared = Declared {
            templates: item.templates.iter().flat_map(|list| self.template_parameters(list.clone())).collect(),
            specialisation: chunk
                .after_angles(item.name_at + 1)
                .map(|after| self.arguments(item.name_at + 2..after - 1)),
            ..Declared::default()
        };
        if chunk.text(item.name_at.wrapping_sub(1)) == "::" {
            let class = chunk.name_before(item.name_at - 1);
            let end = chunk.after_angles(class.wrapping_add(1));
            declared.class_arguments = end.map(|end| self.arguments(class + 2..end - 1));
        }
        let own = |variables: Vec<Variable>| {
            variables.into_iter().find(|variable| variable.name == item.name).unwrap_or_default()
        };
        match &item.kind {
            ItemKind::Function { parameters, body } => declared.signature = self.signature(item, *parameters, *body),
            ItemKind::Variable => {
                declared.variable = own(self.variables(item.tokens.clone()).unwrap_or_default());
                declared.attributes = self.attributes(item.tokens.clone());
            }
            ItemKind::Enum => {
                let body = chunk.find(item.tokens.clone(), b'{').unwrap_or(item.tokens.end);
                if let Some(colon) = chunk.find(item.tokens.start..body, b':') {
                    declared.variable.ty = self.whole_type(colon + 1..body);
                }
            }
            ItemKind::Alias => declared.variable = own(self.aliases(item.tokens.clone())),
            ItemKind::Enumerator { value: Some(value), .. } => {
                declared.variable.initialiser = Initialiser::Value(self.expression(value.clone()))
            }
            ItemKind::Class { body } => {
                declared.attributes = self.attributes(item.tokens.start..chunk.after_attributes(item.tokens.end));
                let list = chunk.find(item.tokens.start..*body, b':').map(|colon| chunk.split_commas(colon + 1..*body));
                for mut base in list.into_iter().flatten() {
                    while matches!(chunk.text(base.start), "public" | "protected" | "private" | "virtual") {
                        declared.has_virtual_base |= chunk.text(base.start) == "virtual";
                        base.start += 1;
                    }
                    declared.bases.push(self.whole_type(base));
                }
            }
            _ => {}
        }
        declared
    }
}
