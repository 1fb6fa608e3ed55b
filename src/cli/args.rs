//! The commands and flags.

use std::path::{Path, PathBuf};

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum, ValueHint};

use super::macro_flags::MacroFlags;
use crate::config::{ConfigChoice, FailOn, Options, RuleName, RuleSet};
use crate::output::Format;
use crate::source::absolute;

#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(after_help = "Exit status: 0 nothing at or above --fail-on, 1 findings, 2 the run itself failed.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub check: CheckArgs,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", help_heading = "Output")]
    pub color: ColorChoice,
    /// Print only results and errors
    #[arg(short, long, global = true, help_heading = "Output")]
    pub quiet: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Lint files and folders (the default command)
    Check(CheckArgs),
    /// Write launchlint.toml from the build files in this folder
    Init,
    /// List every launch with its size and the devices that it fits
    Launches(LaunchesArgs),
    /// Check a SYCL port against its CUDA original
    Compare(CompareArgs),
    /// Show a rule's page
    Explain {
        /// A rule's name or code
        rule: RuleName,
    },
    /// List the rules
    Rules,
    /// List the device profiles, show one, or import one
    Devices(DevicesArgs),
    /// Run the language server on standard input and output
    Server {
        /// Accepted for the editors that pass it; there is no other transport
        #[arg(long)]
        stdio: bool,
        #[command(flatten)]
        project: ProjectArgs,
        #[command(flatten)]
        rules: RuleArgs,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct CheckArgs {
    /// Files and folders to check
    #[arg(value_name = "PATH", default_value = ".", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub lint: LintArgs,
}

#[derive(Args)]
pub struct CompareArgs {
    /// The original: a file or a folder
    pub cuda_path: PathBuf,
    /// The port: a file or a folder
    pub sycl_path: PathBuf,
    #[command(flatten)]
    pub lint: LintArgs,
}

#[derive(Args)]
pub struct LaunchesArgs {
    /// Files and folders to search
    #[arg(value_name = "PATH", default_value = ".", value_hint = ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    /// How to print the list
    #[arg(long, default_value = "human", help_heading = "Output")]
    pub format: ListFormat,
    #[command(flatten)]
    pub project: ProjectArgs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ListFormat {
    Human,
    Json,
    Html,
}

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct DevicesArgs {
    /// A profile, a group or a profile's file, to show in full
    pub name: Option<String>,
    #[command(subcommand)]
    pub command: Option<DevicesCommand>,
}

#[derive(Subcommand)]
pub enum DevicesCommand {
    /// Turn the output of clinfo, deviceQuery, rocminfo or `sycl-ls --verbose` into a profile
    Import {
        /// The dump, or `-` for standard input
        file: PathBuf,
        /// Which of several devices to take, by number or name
        #[arg(long, value_name = "N|NAME")]
        pick: Option<String>,
    },
}

/// What `check` and `compare` share.
#[derive(Args)]
pub struct LintArgs {
    #[command(flatten)]
    pub project: ProjectArgs,
    #[command(flatten)]
    pub rules: RuleArgs,
    /// Report only the findings that this baseline does not hold
    #[arg(long, value_name = "FILE", help_heading = "Baseline")]
    pub baseline: Option<PathBuf>,
    /// Record the present findings as a baseline
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "diff"], help_heading = "Baseline")]
    pub write_baseline: Option<PathBuf>,
    /// Do without the config file's baseline
    #[arg(long, conflicts_with = "baseline", help_heading = "Baseline")]
    pub no_baseline: bool,
    /// Apply the safe fixes, and report what remains
    #[arg(long, help_heading = "Fixes")]
    pub fix: bool,
    /// Let --fix and --diff include fixes that change behaviour
    #[arg(long, help_heading = "Fixes")]
    pub unsafe_fixes: bool,
    /// Print the fixes as a diff, and change no file
    #[arg(long, help_heading = "Fixes")]
    pub diff: bool,
    /// How to print findings
    #[arg(long, default_value = "human", help_heading = "Output")]
    pub format: Format,
    /// The lowest level that gives exit status 1 [default: warning]
    #[arg(long, value_name = "LEVEL", help_heading = "Output")]
    pub fail_on: Option<FailOn>,
}

#[derive(Args)]
#[command(next_help_heading = "Project")]
pub struct ProjectArgs {
    /// Profile names, the groups intel, amd and all, or a profile's file
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    device: Vec<String>,
    /// Search this folder for headers
    #[arg(short = 'I', value_name = "FOLDER")]
    include_paths: Vec<PathBuf>,
    #[command(flatten)]
    macros: MacroFlags,
    /// Take each file's flags from a compile_commands.json, or from the folder that holds one
    #[arg(short = 'p', long, value_name = "PATH")]
    compile_commands: Option<PathBuf>,
    /// Leave out the files that match, as in .gitignore
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Use this config file in place of the nearest launchlint.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Use no config file
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Rules")]
pub struct RuleArgs {
    /// Run only these rules: names, codes or `all`
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    select: Option<Vec<RuleSet>>,
    /// Run these rules too
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    extend_select: Vec<RuleSet>,
    /// Do not run these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    ignore: Vec<RuleSet>,
    /// Buffers may hold more than 2^31 elements: report each index that then wraps
    #[arg(long, help_heading = "Rules")]
    large_inputs: bool,
}

impl ProjectArgs {
    pub fn config_choice(&self) -> ConfigChoice {
        match &self.config {
            Some(file) => ConfigChoice::Named(file.clone()),
            None if self.no_config => ConfigChoice::None,
            None => ConfigChoice::Nearest,
        }
    }

    pub fn options(&self) -> Options {
        Options {
            base: absolute(Path::new(".")),
            devices: self.device.clone(),
            include_paths: self.include_paths.clone(),
            macros: self.macros.0.clone(),
            compile_commands: self.compile_commands.clone(),
            exclude: self.exclude.clone(),
            ..Options::default()
        }
    }
}

impl RuleArgs {
    pub fn added_to(&self, options: Options) -> Options {
        Options {
            select: self.select.clone(),
            extend_select: self.extend_select.clone(),
            ignore: self.ignore.clone(),
            large_inputs: self.large_inputs,
            ..options
        }
    }
}

impl LintArgs {
    pub fn options(&self) -> Options {
        Options {
            fail_on: self.fail_on,
            baseline: self.baseline.clone(),
            ..self.rules.added_to(self.project.options())
        }
    }
}
