//! The `Class` of `Class::name` and of `Class<T>::name`.

use super::piece::Piece;
use super::scan::NameId;

#[derive(Default)]
pub(super) struct Qualifier {
    open_angles: usize,
    /// The name before the outermost `<`.
    template: NameId,
    before_scope: NameId,
    is_last_name_qualified: bool,
}

impl Qualifier {
    pub fn of_last_name(&self) -> Option<NameId> {
        Some(self.before_scope).filter(|_| self.is_last_name_qualified)
    }

    #[inline]
    pub fn word(&mut self, previous: Piece) {
        self.is_last_name_qualified = previous == Piece::Scope;
    }

    #[inline]
    pub fn punctuation(&mut self, previous: Piece, piece: Piece, last_name: NameId) {
        match piece {
            Piece::Less if self.open_angles == 0 => (self.open_angles, self.template) = (1, last_name),
            Piece::Less => self.open_angles += 1,
            Piece::Greater => self.open_angles = self.open_angles.saturating_sub(1),
            Piece::Semicolon | Piece::OpenBrace | Piece::CloseBrace | Piece::Hash => self.open_angles = 0,
            Piece::Scope => self.before_scope = if previous == Piece::Greater { self.template } else { last_name },
            _ => {}
        }
    }
}
