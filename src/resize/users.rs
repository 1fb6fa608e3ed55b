//! Every item that a number reaches by name: through a macro, a constant, or a function that others call.

use std::rc::Rc;

use super::places::extent;
use super::{Case, Obstacle};
use crate::atom::Atom;
use crate::limits::resize::USERS;
use crate::project::{Decl, Views};
use crate::semantics::is_kernel_function;
use crate::source::{FileId, Span};
use crate::syntax::ItemKind;

#[derive(Clone, Default)]
pub struct Users<'a> {
    /// The macros, constants and types that hold it, with the one that it is spelled in first.
    pub names: Vec<Atom>,
    /// The functions that name it, each with a place that does.
    pub functions: Vec<(Decl<'a>, Span)>,
    /// All the places in those.
    pub mentions: Vec<Span>,
    /// Those functions, and the callers that lead from one to a launch.
    pub callers: Vec<Decl<'a>>,
}

impl<'a> Users<'a> {
    pub fn add(&mut self, other: &Self) {
        self.names.extend(&other.names);
        self.functions.extend(&other.functions);
        self.mentions.extend(&other.mentions);
        other.callers.iter().for_each(|&caller| caller.add_to(&mut self.callers));
    }
}

/// Whether a place lies in a statement that prints, outside any call within it.
fn is_only_printed(function: Decl, place: Span) -> bool {
    let (chunk, code) = (function.chunk(), function.code());
    let Some(at) = code.clone().find(|&at| chunk.outer_span(at..at + 1) == place) else { return false };
    let start = (code.start..at).rev().find(|&at| chunk.tokens[at].ends_statement()).map_or(code.start, |end| end + 1);
    let open = Vec::from_iter((start..at).filter(|&open| chunk.partner(open) > at));
    match (chunk.text(start), &open[..]) {
        ("printf" | "fprintf", [_]) => true,
        (_, []) => (start..at).any(|at| matches!(chunk.text(at), "cout" | "cerr") && chunk.text(at + 1) == "<<"),
        _ => false,
    }
}

/// Whether a function declares a variable of its own with a global's name.
fn shadows(function: Decl, name: Atom) -> bool {
    let chunk = function.chunk();
    let start = function.item().templates.first().map_or(function.item().tokens.start, |parameters| parameters.start);
    let first = (start..function.item().tokens.end).find(|&at| chunk.word(at) == Some(name));
    first
        .and_then(|at| chunk.word(at.checked_sub(1)?))
        .is_some_and(|before| !matches!(before.as_str(), "return" | "case"))
}

impl<'a> Case<'a, '_> {
    pub(super) fn users_of(&self, place: Span) -> Result<Rc<Users<'a>>, Obstacle> {
        let search = || self.find_users(place).map(Rc::new);
        self.known.users.borrow_mut().entry(place).or_insert_with(search).clone()
    }

    pub(super) fn users_of_all(&self, places: impl Iterator<Item = Span>) -> Result<Users<'a>, Obstacle> {
        let mut all = Users::default();
        for place in places {
            all.add(&*self.users_of(place)?);
        }
        Ok(all)
    }

    fn find_users(&self, place: Span) -> Result<Users<'a>, Obstacle> {
        let (shop, mut users) = (self.shop, Users::default());
        if !shop.sources.can_be_shown(place.file) {
            return Err(Obstacle::SetByFlag);
        }
        let mut waiting = vec![(place, None)];
        while let Some((mention, spelled)) = waiting.pop() {
            if users.names.len() + users.functions.len() > USERS {
                return Err(Obstacle::WidelyUsed(place));
            }
            let holder = match shop.macro_at(mention)? {
                Some((name, at)) if at == mention || Some(name) == spelled => None,
                Some((name, _)) => Some(name),
                None => self.add_item(mention, spelled, place.file, &mut users)?,
            };
            if let Some(name) = holder.filter(|name| !users.names.contains(name)) {
                users.names.push(name);
                let mentions = shop.mentions_of(name, mention.file);
                // Each of those files would have to be preprocessed, and kept.
                if mentions.chunk_by(|a, b| a.file == b.file).count() > USERS {
                    return Err(Obstacle::WidelyUsed(place));
                }
                waiting.extend(mentions.iter().rev().map(|&it| (it, Some(name))));
            }
        }
        self.add_callers(&mut users).ok_or(Obstacle::WidelyUsed(place))?;
        Ok(users)
    }

    /// Adds the function at a place, or returns the name of the constant or the type there.
    fn add_item(
        &self,
        mention: Span,
        spelled: Option<Atom>,
        home: FileId,
        users: &mut Users<'a>,
    ) -> Result<Option<Atom>, Obstacle> {
        let item = self.shop.views_at(mention, &[home]).into_iter().next().ok_or(Obstacle::OtherUse(mention))?;
        match item.item().kind {
            _ if item.name_span() == mention => Ok(None),
            ItemKind::Instantiation | ItemKind::UsingDeclaration { .. } => Ok(None),
            // A default argument hands the number to every caller.
            ItemKind::Function { body: None, .. } => Ok(Some(item.name())),
            ItemKind::Function { .. } if spelled.is_some() && is_only_printed(item, mention) => Ok(None),
            ItemKind::Function { .. } if spelled.is_some_and(|name| shadows(item, name)) => Ok(None),
            ItemKind::Function { .. } => {
                users.mentions.push(mention);
                if users.callers.iter().all(|known| !known.is(item)) {
                    users.callers.push(item);
                    users.functions.push((item, mention));
                }
                Ok(None)
            }
            // What lies in an array that outlives a kernel may not depend on the group at all.
            ItemKind::Variable
                if !item.declared().variable.ty.extents.is_empty()
                    && !item.has("__shared__")
                    && item.owner().is_none() =>
            {
                Err(Obstacle::OtherUse(mention))
            }
            ItemKind::Variable if item.owner().is_some() && !item.declared().variable.ty.extents.is_empty() => {
                Ok(item.owner().map(Decl::name))
            }
            ItemKind::Variable | ItemKind::Alias | ItemKind::Enumerator { .. } => Ok(Some(item.name())),
            _ => Err(Obstacle::OtherUse(mention)),
        }
    }

    /// Whether a function holds a launch or the call of a wrapper, or lies on the way to the finding's.
    fn launches(&self, function: Decl<'a>) -> bool {
        let leads_there = |from: Decl<'a>| {
            let (mut reached, mut next) = (vec![from], 0);
            while let Some(&caller) = reached.get(next) {
                let callees = self.route.iter().filter(|&&callee| self.shop.semantics.may_call(caller, callee));
                callees.for_each(|&callee| callee.add_to(&mut reached));
                next += 1;
            }
            self.start.first().is_some_and(|&start| reached.iter().any(|it| it.is(start)))
        };
        let calls_wrapper = || self.shop.launches.iter().any(|launch| extent(function).contains(launch.listed.span));
        function.sites().next().is_some() || calls_wrapper() || leads_there(function)
    }

    /// A kernel or a helper that has the number hands it to all who call it.
    fn add_callers(&self, users: &mut Users<'a>) -> Option<()> {
        let (mut next, mut unused) = (0, Vec::new());
        while let Some(&callee) = users.callers.get(next) {
            next += 1;
            if self.launches(callee) || callee.name() == "main" {
                continue;
            }
            let callers = self.shop.semantics.callers(callee, Views::Own);
            // Nothing else can call these.
            let is_closed = callee.item().internal || is_kernel_function(callee) || callee.has("__device__");
            if callers.iter().all(|caller| caller.is(callee)) && is_closed {
                unused.push(callee);
            }
            callers.into_iter().filter(|caller| caller.has_body()).for_each(|it| it.add_to(&mut users.callers));
            if users.callers.len() > USERS {
                return None;
            }
        }
        users.functions.retain(|(function, _)| !unused.iter().any(|other| other.is(*function)));
        Some(())
    }

    /// The functions that hold the launches of some users, and that of the finding.
    pub(super) fn starts_for(&self, users: &Users<'a>) -> Vec<Vec<Decl<'a>>> {
        let mut starts = vec![self.start.clone()];
        for &user in &users.callers {
            let calls = self.shop.launches.iter().filter(|launch| extent(user).contains(launch.listed.span));
            let own = user.sites().next().map(|_| user.name_span());
            for place in calls.filter_map(|launch| launch.wrapped).chain(own) {
                if starts.iter().flatten().all(|&start| !extent(start).contains(place)) {
                    let beside = [user.chunk().file, user.unit.root];
                    starts.push(self.shop.views_at(place, &beside));
                }
            }
        }
        starts.retain(|views| !views.is_empty());
        starts
    }
}
