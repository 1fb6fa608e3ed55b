//! Pairs a port's launches with its original's, and gives the rules both sides as plain numbers.

mod grid;
mod pairing;
mod side;

pub use side::Side;

use crate::report::{Comparison, Pair, Unpaired};
use crate::source::Sources;

pub struct Pairing<'a> {
    /// Each original with its port.
    pub pairs: Vec<(&'a Side, &'a Side)>,
    /// Each with its likeliest partner.
    pub unpaired: Vec<(&'a Side, Option<&'a Side>)>,
}

impl<'a> Pairing<'a> {
    pub fn new(sources: &Sources, originals: &'a [Side], ports: &'a [Side]) -> Self {
        let pairs = pairing::pair(sources, originals, ports);
        let lone_originals =
            originals.iter().enumerate().filter(|(index, _)| pairs.iter().all(|pair| pair.0 != *index));
        let lone_ports = ports.iter().enumerate().filter(|(index, _)| pairs.iter().all(|pair| pair.1 != *index));
        let unpaired = lone_originals.chain(lone_ports).map(|(_, side)| (side, None)).collect();
        Self { pairs: pairs.iter().map(|&(original, port)| (&originals[original], &ports[port])).collect(), unpaired }
    }

    pub fn listed(&self) -> Comparison {
        let pair = |&(original, port): &(&Side, &Side)| Pair {
            cuda: original.listed.clone(),
            sycl: port.listed.clone(),
            differences: Vec::new(),
            not_compared: port.not_compared(original),
        };
        Comparison {
            pairs: self.pairs.iter().map(pair).collect(),
            unpaired: self
                .unpaired
                .iter()
                .map(|(side, like)| Unpaired {
                    launch: side.listed.clone(),
                    likeliest: like.map(|it| it.listed.clone()),
                })
                .collect(),
        }
    }
}
