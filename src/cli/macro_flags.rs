//! `-D` and `-U`, in the order given. Derived arguments would keep them in two lists.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::order::Order;
use crate::project::MacroFlag;

pub struct MacroFlags(pub Vec<MacroFlag>);

impl Args for MacroFlags {
    fn augment_args(command: Command) -> Command {
        let flag = |id, short| Arg::new(id).short(short).action(ArgAction::Append);
        command
            .arg(flag("define", 'D').value_name("NAME[=VALUE]").help("Define a macro"))
            .arg(flag("undefine", 'U').value_name("NAME").help("Undefine a macro"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for MacroFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |id, flag: fn(String) -> MacroFlag| {
            let values = matches.get_many::<String>(id).into_iter().flatten().cloned().map(flag);
            matches.indices_of(id).into_iter().flatten().zip(values)
        };
        let mut flags: Vec<_> =
            given("define", MacroFlag::Define).chain(given("undefine", MacroFlag::Undefine)).collect();
        flags.order_by(|&(index, _)| index);
        Ok(Self(flags.into_iter().map(|(_, flag)| flag).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::cli::args::Cli;

    #[test]
    fn the_order_is_kept() {
        let cli = Cli::parse_from(["launchlint", "-DN=4", "-U", "N", "-D", "M(a,b)=a"]);
        let (define, undefine) = (|text: &str| MacroFlag::Define(text.into()), MacroFlag::Undefine("N".into()));
        assert_eq!(cli.check.lint.options().macros, [define("N=4"), undefine, define("M(a,b)=a")]);
    }
}
