//! Generates C++ programs by mixing a few features, each of which works on the others' variables.

use crate::common::Random;
use crate::features::{CONDITIONS, CONSTANTS, CONTROL_FLOW, FEATURES, Feature, INTEGERS};
use crate::program::Program;

/// What the features that are declared so far have to offer.
struct Generator<'a> {
    random: &'a mut Random,
    places: Vec<&'static str>,
    values: Vec<&'static str>,
    statements: Vec<&'static str>,
}

impl Generator<'_> {
    fn expand(&mut self, template: &str) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let (hole, rest) = piece.split_at(piece.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(piece.len()));
            let filling = self.choose(hole);
            text += &self.expand(filling);
            text += rest;
        }
        text
    }

    fn choose(&mut self, hole: &str) -> &'static str {
        let choices: &[&'static str] = match hole {
            "constant" => CONSTANTS,
            "condition" => CONDITIONS,
            "place" => &self.places,
            "read" if self.values.is_empty() || self.random.below(3) > 0 => &self.places,
            "read" => &self.values,
            // Mostly constants, since a missed write shows only where it brings a value of its own.
            "value" => &["$constant", "$constant", "$constant", "$read"],
            "statement" if self.statements.is_empty() || self.random.below(4) == 0 => INTEGERS.statements,
            "statement" => &self.statements,
            _ => panic!("no hole is named ${hole}"),
        };
        self.random.pick(choices)
    }

    /// Its locals are expanded before it offers anything, so none refers to itself and no lambda recurses.
    fn declare(&mut self, feature: &Feature) -> Vec<String> {
        let locals = feature.locals.iter().map(|local| self.expand(local)).collect();
        self.places.extend(feature.places);
        self.values.extend(feature.values);
        self.statements.extend(feature.statements);
        locals
    }

    fn step(&mut self) -> String {
        let template = if self.random.below(3) == 0 { self.random.pick(CONTROL_FLOW) } else { "$statement" };
        self.expand(template)
    }
}

pub fn program(random: &mut Random) -> Program {
    let mut unused: Vec<&Feature> = FEATURES.iter().collect();
    let features: Vec<&Feature> =
        (0..1 + random.below(3)).map(|_| unused.swap_remove(random.below(unused.len()))).collect();
    let mut generator = Generator { random, places: INTEGERS.places.to_vec(), values: vec![], statements: vec![] };

    let definitions: String = features
        .iter()
        .flat_map(|feature| feature.definitions)
        .map(|definition| generator.expand(definition) + "\n")
        .collect();
    let mut locals: Vec<String> = INTEGERS.locals.iter().map(|local| generator.expand(local)).collect();
    locals.extend(features.iter().flat_map(|feature| generator.declare(feature)));
    let mut steps = Vec::new();
    for _ in 0..3 {
        steps.extend((0..1 + generator.random.below(3)).map(|_| generator.step()));
        steps.push(generator.expand("k<<<1, $read>>>();"));
    }
    Program { definitions, locals, steps }
}
