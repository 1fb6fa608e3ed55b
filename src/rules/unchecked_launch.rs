use super::Check;
use super::context::listed;
use super::draft::Draft;
use crate::compare::Pair;
use crate::facts::{Gap, Reason, Standing, Verdict};
use crate::source::Sources;

rule!(
    "unchecked-launch",
    "LL9002",
    Warning,
    "a launch's size or kernel could not be seen, so it was not checked",
    Check::All(&[Check::Listed(check), Check::Pair(in_comparison)]),
    on_by_default: false
);

fn check(sources: &Sources, launch: &Verdict) -> Option<Draft> {
    if !matches!(launch.standing, Standing::Judged | Standing::Unseen) {
        return None;
    }
    let subject = launch.listed.kernel.as_ref().map_or_else(|| "this launch".to_owned(), |name| format!("`{name}`"));
    let size = launch.hidden_size.map(|cause| format!("its size is unknown ({})", cause.describe(sources)));
    let kernel =
        launch.unread.map(|unread| format!("its kernel was not read to its end ({})", unread.describe(sources)));
    let help = match (launch.hidden_size.map(|cause| cause.reason), launch.unread.map(|unread| unread.gap)) {
        (None, None) => return None,
        (
            Some(
                Reason::Undefined(_)
                | Reason::Unparsed
                | Reason::LeftOut
                | Reason::LeftOutCaller(_)
                | Reason::UnlinkedCaller(_),
            ),
            _,
        )
        | (None, Some(Gap::NoBody | Gap::Call(_) | Gap::Unparsed)) => {
            "pass the build's macros and headers with `-D`, `-I` or `-p`"
        }
        (Some(_), _) => "state the size's bound in a `launchlint: assume(…)` comment",
        (None, Some(_)) => "check the kernel by other means, and suppress this",
    };
    let message = format!("{subject} was not fully checked: {}", listed(size.into_iter().chain(kernel)));
    let mut draft = Draft::new(launch.listed.span, "not fully checked", message, help).possible_if(true);
    if let Some(cause) = launch.hidden_size {
        draft = draft.label(cause.span, "hides the size").caused_at(cause.span);
    }
    if let Some(unread) = launch.unread {
        draft = draft.label(unread.span, "not read");
    }
    // Losing sight of the other half too is worse.
    Some(draft.weighing(i128::from(launch.hidden_size.is_some()) + i128::from(launch.unread.is_some())))
}

fn in_comparison(pair @ Pair { port, .. }: &Pair) -> Option<Draft> {
    let aspects = pair.not_compared();
    if aspects.is_empty() {
        return None;
    }
    let names = listed(aspects.iter().map(|&aspect| aspect.to_owned()));
    let message = format!("{} was not compared with its original in {names}", port.subject());
    let help = "compare these by hand; `launchlint launches` says what hides each side's size or kernel";
    Some(
        Draft::new(port.listed.span, "not fully compared", message, help)
            .possible_if(true)
            .weighing(aspects.len() as i128),
    )
}
