//! The stated limits on input and on work. `docs/limits.md` lists them for users.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Limit {
    FileSize,
    UnitTokens,
    StatementTokens,
    Nesting,
    MacroExpansion,
    IncludeDepth,
    CallDepth,
    EvaluationDepth,
    CallerLevels,
    Routes,
    Overloads,
    AnalysisWork,
    CallWork,
    KernelWork,
    KernelRuns,
    SizeWork,
    MessageSize,
}

impl Limit {
    pub const fn value(self) -> usize {
        match self {
            Self::FileSize => 8 << 20,
            Self::UnitTokens => 4_000_000,
            Self::StatementTokens => 20_000,
            Self::Nesting => 256,
            Self::MacroExpansion => 1_000_000,
            Self::IncludeDepth => 64,
            Self::CallDepth => 64,
            Self::EvaluationDepth => 1500,
            Self::CallerLevels => 10,
            Self::Routes => 256,
            Self::Overloads => 256,
            Self::AnalysisWork => 1_000_000,
            Self::CallWork => 200_000,
            Self::KernelWork => 30_000,
            Self::KernelRuns => 9,
            Self::SizeWork => 120_000,
            Self::MessageSize => 64 << 20,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (name, unit) = match self {
            Self::FileSize => ("file size", "bytes"),
            Self::UnitTokens => ("file size", "tokens, headers included"),
            Self::StatementTokens => ("statement size", "tokens"),
            Self::Nesting => ("nesting", "levels"),
            Self::MacroExpansion => ("macro expansion", "tokens"),
            Self::IncludeDepth => ("include depth", "levels"),
            Self::CallDepth => ("call depth", "calls"),
            Self::AnalysisWork => ("analysis work", "steps"),
            Self::EvaluationDepth => ("evaluation depth", "levels of calls, types and expressions"),
            Self::CallerLevels => ("caller", "levels"),
            Self::Routes => ("route", "different ways from one function to a launch"),
            Self::Overloads => ("overload", "declarations of one name"),
            Self::CallWork => ("call work", "steps"),
            Self::KernelWork => ("kernel work", "steps"),
            Self::KernelRuns => ("kernel instance", "for one launch"),
            Self::SizeWork => ("size work", "steps for one launch"),
            Self::MessageSize => ("message size", "bytes"),
        };
        write!(out, "past the {name} limit of {} {unit}", self.value())
    }
}

/// The sizes of the front end's own tables. Past one, work is repeated or left out without a message.
pub mod front_end {
    /// Readings of one file with `#if` arms that its flags do not select. The launches of further arms are only listed.
    pub const VARIANTS: usize = 24;
    /// Tokens of conditions that are tried to find flags which select such an arm. Past them, each macro that it asks for is 1.
    pub const PRESUMPTION_TOKENS: usize = 2_000;
    /// Macros of those conditions that are given values, and likewise the numbers that are tried.
    pub const PRESUMED_WORDS: usize = 32;
    /// Passes over the files that use a macro which launches, in search of more such macros.
    pub const LAUNCH_MACRO_ROUNDS: usize = 8;
    /// Numbers and commas in a row that become tokens. The rest of such a table is never read.
    pub const TABLE_TOKENS: usize = 1024;
    /// A hook follows a name into the files that define it, unless there are more than this.
    pub const HOOK_DEFINERS: usize = 2;
    /// Preprocessed forms that are kept of one header. The oldest gives way.
    pub const HEADER_READINGS: usize = 16;
    /// Definitions of one macro that `#pragma push_macro` keeps at once.
    pub const SAVED_MACROS: usize = 4;
    /// Files of one folder whose launches are analysed together, and whose units are in memory at once.
    pub const BATCH_FILES: usize = 32;
    /// Tokens of units that stay for the next folder, beyond what the heaviest of the last folders held.
    pub const SPARE_TOKENS: usize = 250_000;
    /// As `SPARE_TOKENS` in the language server, where the next check wants all of the last one's units.
    pub const SERVER_SPARE_TOKENS: usize = 3_000_000;
    /// With each folder, the heaviest so far counts for less by one part in this many.
    pub const WEIGHT_FADES_OVER: usize = 16;
    /// The language server checks after a pause this long in the typing.
    pub const TYPING_PAUSE: std::time::Duration = std::time::Duration::from_millis(150);
    /// With more oversized launches than this, it tells its findings first and tries smaller groups later.
    pub const ADVISED_AT_ONCE: usize = 2;
    /// Each thread's stack. The analysis recurses as deep as the nesting limits allow.
    pub const STACK_BYTES: usize = 24 << 20;
    /// Levels of template arguments. Deeper ones are unknown.
    pub const TEMPLATE_NESTING: usize = 16;
    /// Tokens between a lambda's captures and its body.
    pub const LAMBDA_HEAD_TOKENS: usize = 64;
    /// Expressions whose parses each thread keeps.
    pub const CACHED_PARSE_BYTES: usize = 1 << 20;
    /// Tokens between `<` and `>`. With more they are comparisons.
    pub const TEMPLATE_LIST_TOKENS: usize = 512;
}

/// Where the analysis trades precision for time. Past one of these a result is wider, and never wrong.
pub mod analysis {
    /// Steps for a call that only helps to compute a value. Past them it is known by its effects.
    pub const HELPER_STEPS: usize = 4000;
    /// Steps for a call of a function whose earlier call in the run went past the call work limit.
    pub const RETRY_STEPS: usize = 20_000;
    /// A function of this many tokens is entered if it may exit or assign, even when it gives nothing back.
    pub const SHORT_FUNCTION_TOKENS: usize = 120;
    /// Calls of a function from within itself, on the way to a launch.
    pub const RECURSIONS: usize = 12;
    /// Past this call depth, one instance with unknown numbers stands for the rest of a template's recursion.
    pub const TEMPLATE_DEPTH: usize = 54;
    /// Calls of a method from within itself, each on another object.
    pub const NESTED_OBJECTS: usize = 3;
    /// A helper is no longer entered once its calls have taken this many steps of a run and told nothing.
    pub const FRUITLESS_STEPS: usize = 1000;
    /// A call of this few steps does not count towards that.
    pub const SHORT_CALL_STEPS: usize = 40;
    /// Steps for a function that is run to learn what it sets a global or a member to.
    pub const WRITER_STEPS: usize = 60_000;
    /// A kernel has its own limit. One of its steps in this many counts for the host.
    pub const SHARE_OF_HOST: usize = 4;
    /// Integers behind unknown pointers that are remembered. Each store behind one may change all the others.
    pub const FOREIGN_PLACES: usize = 12;
    /// Objects on the heap, held by unseen code, that keep their values between its calls. An older one keeps none.
    pub const ESCAPED_OBJECTS: usize = 16;
    /// What recording a launch counts for, since it holds far more memory than a step's worth.
    pub const OBSERVATION_STEPS: usize = 40;
    /// Likewise each function that is tried for a call which is known only by its name.
    pub const GUESS_STEPS: usize = 40;
    /// Functions that are tried for such a call. With more, each is run once for any caller, and not again for every one.
    pub const GUESSES: usize = 8;

    /// Rounds of a loop that are run one by one.
    pub const UNROLLED_ROUNDS: usize = 66;
    pub const UNROLLED_STEPS: usize = 3000;
    pub const UNROLLED_STEPS_ON_DEVICE: usize = 600;
    /// For a loop that doubles or halves on the way to a launch, as one does that tries each block size.
    pub const SWEEP_STEPS: usize = 24_000;
    /// A counting loop is unrolled only with this few tokens and rounds.
    pub const SHORT_LOOP_TOKENS: usize = 60;
    pub const FEW_ROUNDS: usize = 8;
    /// Passes over a loop, after which whatever still changes is forgotten whole.
    pub const WIDENING_PASSES: usize = 10;

    /// Members or elements that one value keeps.
    pub const FIELDS: usize = 128;
    /// Values that one variable may be a choice among, where they are not integers.
    pub const ALTERNATIVES: usize = 64;
    /// Members and elements on the way to a place.
    pub const PLACE_DEPTH: usize = 32;
    /// Members, elements and pointers that are looked through for a function or a kernel.
    pub const CALLABLE_DEPTH: usize = 3;
    /// Conditions on the way that are searched for a branch's own.
    pub const CONDITIONS_SEARCHED: usize = 64;

    /// Casts and calls whose enum is remembered, for an operator that takes them.
    pub const ENUM_RESULTS: usize = 8;
    /// Numbers of a `std::make_index_sequence`. A longer one is a pack of unknown length.
    pub const SEQUENCE_LENGTH: i128 = 256;
    /// Tokens before a call that are searched for what prints its message.
    pub const PRINT_TOKENS: usize = 32;
    /// Reads in a kernel that are searched for one that only bound a reference.
    pub const READS_TAKEN_BACK: usize = 16;
    /// Levels of callers that are asked about a grid, a kernel's arguments and a check for fp64, once the group's size is known, unless a finding hangs on them.
    pub const DETAIL_LEVELS: usize = 2;
    /// Levels of callers that are asked about a size that lies behind a pointer or in a struct, unless it is a tensor's.
    pub const MEMORY_LEVELS: usize = 4;
    /// Overloads of one name that are followed as they hand a launch on. On unknown types each may call every other.
    pub const FORWARDING_OVERLOADS: usize = 3;
    /// The callers of a function that takes more steps are not asked about a size that is bounded without them, nor
    /// distant ones about a method that a kernel lacks.
    pub const COSTLY_STEPS: usize = 10_000;
    /// Past this many, distant callers are not asked about a callable that a kernel lacks either.
    pub const VAST_STEPS: usize = 60_000;
    /// Globals that are followed in a row when one is set from another, and likewise tables of functions.
    pub const GLOBAL_HOPS: usize = 3;
    /// Tokens of the functions that are run to learn a global or a member. Each global on the way leaves a quarter.
    pub const WRITER_TOKENS: usize = 32_000;
    /// Terms of all the values that are written to one global or member. One range stands for the rest.
    pub const WRITTEN_TERMS: usize = 1_000;
    /// A longer function is parsed anew for each run that starts from it, so that it takes no memory in between.
    pub const KEPT_BODY_TOKENS: usize = 2000;
    /// Before more callers than this are run, the tokens that were kept to preprocess their units are dropped.
    pub const MANY_CALLERS: usize = 256;
    /// Callers of one level that are run to learn what a global or a member is set to.
    pub const CALLERS_OF_WRITERS: usize = 12;
    /// Runs of a kernel with one size from one call, and with the same constants among a function's kin.
    pub const LIKE_KERNEL_RUNS: usize = 2;
    /// Ways to a launch that are kept with their conditions, for one constant size.
    pub const LIKE_INSTANCES: usize = 8;

    /// Steps of a value's history that are searched, and labels that are shown of them.
    pub const TRAIL_STEPS: usize = 96;
    pub const TRAIL_LABELS: usize = 12;
    /// Parts of a loop's step that are searched to show that a value never grows.
    pub const SHRINKING_PARTS: usize = 64;
}

/// How far declarations are searched.
pub mod semantics {
    /// `using`s and namespace aliases that are followed in a row.
    pub const USINGS: usize = 4;
    /// A function that leads to more callees than this is taken to write anything.
    pub const CALLEES: usize = 48;
    /// Levels of calls that are searched for a check or an `exit`, to decide whether a function is entered.
    pub const CHECK_DEPTH: usize = 3;
    /// Likewise for a change of a tensor's shape. The stubs take up to two of them.
    pub const HANDLE_DEPTH: usize = 5;
    /// Levels of bases that are searched, to rule out that a method overrides another class's.
    pub const BASE_DEPTH: usize = 6;
    /// Aliases, heirs and objects of a class whose uses are searched for its operators. With more, their callers are unknown.
    pub const STAND_INS: usize = 24;
    /// Folders with equally near definitions of a function. More belong to other programs.
    pub const NEAREST_DEFINITIONS: usize = 4;
    /// Folders that may write a global or a member. With more it is unknown.
    pub const WRITING_FOLDERS: usize = 6;
    /// Variables in scope that are searched for a name. An earlier one counts as from outside.
    pub const VARIABLES_SEARCHED: usize = 256;
}

/// How hard a range is worked out. Past one of these it is wider, and never wrong.
pub mod solver {
    /// How deep a term is searched to show that it is the same for a whole group.
    pub const RUN_DEPTH: usize = 6;
    /// A deeper term becomes a symbol with the same range, which bounds every recursion over terms.
    pub const TERM_DEPTH: u16 = 300;
    /// Parts of a term that one search visits.
    pub const TERMS_SEARCHED: usize = 4096;
    /// A guard counts if it shares a symbol with the size, or with a guard that does.
    pub const GUARD_HOPS: usize = 2;
    /// Passes over the guards, and steps for all the passes.
    pub const NARROWING_ROUNDS: usize = 3;
    pub const NARROWING_WORK: usize = 1500;
    /// Times that one size is split into two cases, and steps for that.
    pub const SPLITS: usize = 160;
    pub const CASE_WORK: usize = 25_000;
    /// Splits that a size with no bound still gets, once its launch's work is spent.
    pub const LAST_SPLITS: usize = 2;
    /// A range of fewer values is tried value by value.
    pub const VALUES_TRIED: i128 = 40;
    /// Times in a row that a factor is taken apart, in search of a division that another factor cancels.
    pub const CANCELLATIONS: usize = 6;
    /// Summands of a term that is read as a polynomial.
    pub const MONOMIALS: usize = 24;
}

/// How much of the facts a rule looks at. Past one of these it is quiet.
pub mod rules {
    /// Shapes that are listed for one launch. With more it has only its bounds.
    pub const LISTED_SHAPES: usize = 64;
    /// Instances with one size from one call, beyond those whose kernel was run.
    pub const INSTANCES_OF_A_SIZE: usize = 6;
    /// Sizes that a launch's local memory may have.
    pub const LOCAL_MEMORY_SIZES: usize = 12;
    /// Pairs of kernels whose words `compare` holds against each other.
    pub const KERNEL_COMPARISONS: usize = 250_000;
    /// Ways to one launch that `compare` holds against those to its partner.
    pub const COMPARED_FORMS: usize = 8;
    /// Accesses of one kernel that are searched for how its ids lead to elements.
    pub const COMPARED_ACCESSES: usize = 12;
    /// Barriers of one kernel that are under a condition.
    pub const BARRIERS: usize = 64;
    /// Accesses of one kernel that are checked for a guard.
    pub const ACCESSES: usize = 256;
    /// Indices of one kernel that are checked for wrapping.
    pub const INDICES: usize = 24;
    /// Likewise its comparisons of 32 bits with 64.
    pub const WIDE_BOUNDS: usize = 8;
    /// Likewise its conversions from 32 bits to 64.
    pub const WIDENINGS: usize = 16;
    /// Statements through which a fix follows a count that it would change.
    pub const FIX_STATEMENTS: usize = 12;
}

/// How far build files are followed. Past one of these a value or a condition is unknown.
pub mod build {
    /// Branches around one statement, and words in one condition.
    pub const CONDITIONS: usize = 64;
    /// Variables that are set from one another in a row.
    pub const VARIABLE_DEPTH: usize = 16;
    /// Values that are kept of one variable.
    pub const VALUES: usize = 8;
    pub const VALUE_BYTES: usize = 1024;
}

/// How far a witness is sought. Past one of these a rule is quiet.
pub mod witness {
    /// Operations on one work-item's values, for all the trials of one instance.
    pub const WITNESS_WORK: usize = 600_000;
    /// Likewise for the further instances of a kernel from one function, together.
    pub const FURTHER_WITNESS_WORK: usize = 600_000;
    /// Likewise for a loop's rounds after its second.
    pub const LOOP_WORK: usize = 50_000;
    /// Rounds of any loop, and of one that runs for as long as data says.
    pub const ROUNDS: usize = 130;
    pub const ROUNDS_ON_DATA: usize = 3;
    /// Work-items of a group that is tried.
    pub const WORK_ITEMS: i64 = 1024;
    /// Elements of one array whose uses are recorded.
    pub const ARRAY_CELLS: i64 = 1 << 15;
    /// Inputs that are changed in turn to meet a launch's conditions, beyond one for each that fails at first.
    pub const REPAIRS: usize = 8;
    /// Further tries of one instance, for uses that no trial reached, and again for those behind a test that we cannot see.
    pub const STEERED_TRIES: usize = 3;
    /// A group that has one of this many constant sizes is tried with each, before a barrier is called divergent.
    pub const LISTED_SIZES: usize = 8;
}

/// How far a smaller group is tried. Past one of these we cannot tell, and no fix is offered.
pub mod resize {
    /// Sets of edits that are tried for one finding.
    pub const PLANS: usize = 8;
    /// Those of them that may show a difference which we cannot trust. The next would fare no better.
    pub const ROUGH_PLANS: usize = 2;
    /// Items that use a changed number, and macros and globals that are defined from it.
    pub const USERS: usize = 96;
    /// Expressions evaluated, in all the runs for one survey or one plan.
    pub const EXPERIMENT_WORK: usize = 400_000;
    /// Likewise in all the surveys and plans for one batch of files.
    pub const ADVICE_WORK: usize = 8_000_000;
    /// Units through which a function in a header is tried.
    pub const VIEWS: usize = 3;
    /// Operations on one work-item's values, for both versions of one instance on all its inputs.
    pub const COMPARISON_WORK: usize = 24_000_000;
    /// Elements of global memory that one version reads or writes, on one input.
    pub const FOOTPRINT_ELEMENTS: usize = 400_000;
    /// A grid of this many groups is run whole, if it has no more work-items than this.
    pub const WHOLE_GROUPS: i64 = 4;
    pub const GRID_ITEMS: i64 = 8192;
    /// Likewise a loop of this many rounds.
    pub const WHOLE_ROUNDS: i64 = 8;
    /// Rounds that are run of a longer loop, and of one that data ends.
    pub const SAMPLED_ROUNDS: usize = 2;
    /// Rounds of a loop that cannot be counted beforehand.
    pub const LOOP_ROUNDS: usize = 64;
    /// Places that are labelled as tied to a size.
    pub const TIES: usize = 6;
}
