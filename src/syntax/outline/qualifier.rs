//! The `Class` of `Class::name` and of `Class<T>::name`, and the `name` of `name<T>`.

use super::piece::Piece;
use super::scan::NameId;

#[derive(Default)]
pub(super) struct Qualifier {
    open_angles: usize,
    /// The name before the outermost `<`, and its class.
    template: (NameId, Option<NameId>),
    before_scope: NameId,
    is_last_name_qualified: bool,
    is_in_directive: bool,
}

impl Qualifier {
    pub fn of_last_name(&self) -> Option<NameId> {
        Some(self.before_scope).filter(|_| self.is_last_name_qualified)
    }

    pub fn last_template(&self) -> (NameId, Option<NameId>) {
        self.template
    }

    /// The `<` of `#if VERSION < 12` opens nothing.
    #[inline]
    pub fn end_line(&mut self) {
        if std::mem::take(&mut self.is_in_directive) {
            self.open_angles = 0;
        }
    }

    #[inline]
    pub fn word(&mut self, previous: Piece) {
        self.is_last_name_qualified = previous == Piece::Scope;
    }

    #[inline]
    pub fn punctuation(&mut self, previous: Piece, piece: Piece, last_name: NameId) {
        match piece {
            Piece::Less if self.open_angles == 0 => {
                self.template = (last_name, self.of_last_name());
                self.open_angles = 1;
            }
            Piece::Less => self.open_angles += 1,
            Piece::Greater => self.open_angles = self.open_angles.saturating_sub(1),
            Piece::Semicolon | Piece::OpenBrace | Piece::CloseBrace => self.open_angles = 0,
            Piece::Hash => self.is_in_directive = true,
            Piece::Scope => self.before_scope = if previous == Piece::Greater { self.template.0 } else { last_name },
            _ => {}
        }
    }
}
