//! Numbers some terms from 0 up, without hashing, so that what is known of each can lie in a plain list.

use std::cell::RefCell;

use super::Term;

#[derive(Default)]
struct Table {
    /// For each term, one more than its number, or 0.
    numbers: Vec<u32>,
    terms: Vec<Term>,
}

thread_local! {
    /// Cleared tables, since one is as long as all the terms of a run and most uses touch few of them.
    static SPARE: RefCell<Vec<Table>> = const { RefCell::new(Vec::new()) };
}

pub struct Numbering(Table);

impl Default for Numbering {
    fn default() -> Self {
        Self(SPARE.with_borrow_mut(Vec::pop).unwrap_or_default())
    }
}

impl Drop for Numbering {
    fn drop(&mut self) {
        let mut table = std::mem::take(&mut self.0);
        table.terms.drain(..).for_each(|term| table.numbers[term.number()] = 0);
        SPARE.with_borrow_mut(|spare| spare.push(table));
    }
}

impl Numbering {
    #[inline]
    pub fn get(&self, term: Term) -> Option<usize> {
        (*self.0.numbers.get(term.number())? as usize).checked_sub(1)
    }

    /// A term that has no number gets the next.
    #[inline]
    pub fn number(&mut self, term: Term) -> usize {
        self.get(term).unwrap_or_else(|| self.add(term))
    }

    fn add(&mut self, term: Term) -> usize {
        let Table { numbers, terms } = &mut self.0;
        if numbers.len() <= term.number() {
            numbers.resize(term.number() + 1, 0);
        }
        terms.push(term);
        numbers[term.number()] = terms.len() as u32;
        terms.len() - 1
    }

    pub fn term(&self, number: usize) -> Term {
        self.0.terms[number]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_that_is_used_again_has_forgotten_its_terms() {
        let mut first = Numbering::default();
        assert_eq!([7, 3, 7].map(|term| first.number(Term(term))), [0, 1, 0]);
        drop(first);
        let mut second = Numbering::default();
        assert_eq!((second.get(Term(7)), second.number(Term(3))), (None, 0));
    }
}
