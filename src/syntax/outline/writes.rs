//! Finds the members that a file may write: those in `a.b[i].c = …`, `&a.b` and `++a.b`, and those that stand alone
//! where a reference may be bound to them.

use super::piece::{Piece, Word};
use super::scan::NameId;

#[derive(Default)]
pub(super) struct Writes {
    /// `None` stands for an object that has no name, such as a call's result.
    chain: Vec<Option<NameId>>,
    subscripts: usize,
    /// The chain began an argument, an entry of a list, an arm of `?:`, a result or a reference's initialiser.
    may_be_bound: bool,
    /// It began after `&`, `>>` or `++`.
    is_written: bool,
    /// The last chain began after `&` or `&&`, as the name of a reference does.
    may_be_reference: bool,
}

impl Writes {
    #[inline(always)]
    pub fn word(&mut self, previous: Piece, name: NameId) {
        if self.subscripts > 0 {
            return;
        }
        match previous {
            Piece::Member if self.chain.is_empty() => self.chain.push(None),
            Piece::Member | Piece::Scope => {}
            _ => {
                self.chain.clear();
                self.is_written = matches!(previous, Piece::Ampersand | Piece::Greater | Piece::Step);
                self.may_be_bound = match previous {
                    Piece::Open | Piece::OpenBrace | Piece::Comma | Piece::Question | Piece::Colon => true,
                    Piece::Assignment => self.may_be_reference,
                    _ => previous == Piece::Word(Word::Return),
                };
                self.may_be_reference = matches!(previous, Piece::Ampersand | Piece::And);
            }
        }
        self.chain.push(Some(name));
    }

    #[inline(always)]
    pub fn punctuation(&mut self, piece: Piece, note_written: impl FnMut(NameId)) {
        let is_written = match piece {
            Piece::OpenSubscript => return self.subscripts += 1,
            Piece::CloseSubscript => return self.subscripts = self.subscripts.saturating_sub(1),
            Piece::Semicolon | Piece::OpenBrace | Piece::CloseBrace => {
                self.subscripts = 0;
                std::mem::take(&mut self.may_be_bound)
            }
            Piece::Member | Piece::Scope => return,
            _ if self.subscripts > 0 => return,
            Piece::Assignment | Piece::Step => true,
            Piece::Comma | Piece::Close | Piece::Colon => self.may_be_bound,
            Piece::Open => self.chain.len() > 1,
            _ => false,
        };
        if is_written || self.is_written {
            self.chain.iter().skip(1).flatten().copied().for_each(note_written);
        }
        self.chain.clear();
    }
}
