//! The names that a script may use without defining them.

/// What a script must write before it can use a built-in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Import {
    /// Nothing: the name is always in scope.
    None,
    Transparent,
    External,
}

macro_rules! builtins {
    ($($import:ident { $($variant:ident = $name:literal,)* })*) => {
        /// A built-in value, function or process.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Builtin {
            $($(#[doc = concat!("`", $name, "`")] $variant,)*)*
        }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$($(Builtin::$variant,)*)*];

            /// The name as scripts spell it.
            pub fn name(self) -> &'static str {
                match self {
                    $($(Builtin::$variant => $name,)*)*
                }
            }

            pub fn named(name: &str) -> Option<Builtin> {
                match name {
                    $($($name => Some(Builtin::$variant),)*)*
                    _ => None,
                }
            }

            pub fn import(self) -> Import {
                match self {
                    $($(Builtin::$variant)|* => Import::$import,)*
                }
            }
        }
    };
}

builtins! {
    None {
        Int = "Int",
        Bool = "Bool",
        Char = "Char",
        Events = "Events",
        Proc = "Proc",
        True = "True",
        False = "False",
        Union = "union",
        Inter = "inter",
        Diff = "diff",
        UnionAll = "Union",
        InterAll = "Inter",
        Member = "member",
        Card = "card",
        Empty = "empty",
        ToSet = "set",
        ToSequence = "seq",
        Subsets = "Set",
        Sequences = "Seq",
        Length = "length",
        Null = "null",
        Head = "head",
        Tail = "tail",
        Concat = "concat",
        Elem = "elem",
        EmptyMap = "emptyMap",
        MapFromList = "mapFromList",
        MapToList = "mapToList",
        MapLookup = "mapLookup",
        MapMember = "mapMember",
        MapUpdate = "mapUpdate",
        MapDelete = "mapDelete",
        MapUpdateMultiple = "mapUpdateMultiple",
        Maps = "Map",
        Error = "error",
        Show = "show",
        Extensions = "extensions",
        Productions = "productions",
        Stop = "STOP",
        Skip = "SKIP",
        Div = "DIV",
        Run = "RUN",
        Chaos = "CHAOS",
        Buffer = "BUFFER",
        WeakBuffer = "WEAK_BUFFER",
        SignalBuffer = "SIGNAL_BUFFER",
        Wait = "WAIT",
        WaitBetween = "WAIT_BETWEEN",
        Timestop = "TIMESTOP",
        Urgent = "URGENT",
        TimedPriority = "timed_priority",
    }
    Transparent {
        Sbisim = "sbisim",
        Dbisim = "dbisim",
        Wbisim = "wbisim",
        TauLoopFactor = "tau_loop_factor",
        Diamond = "diamond",
        Normal = "normal",
        Normalise = "normalise",
        Explicate = "explicate",
        LazyEnumerate = "lazyenumerate",
        LazyNorm = "lazynorm",
        ModelCompress = "model_compress",
    }
    External {
        Chase = "chase",
        ChaseNoCache = "chase_nocache",
        Prioritise = "prioritise",
        PrioritiseNoCache = "prioritise_nocache",
        PrioritisePartialOrder = "prioritisepo",
        Deter = "deter",
        Loop = "loop",
        TraceWatchdog = "trace_watchdog",
        FailureWatchdog = "failure_watchdog",
        MTransClose = "mtransclose",
        RelationalImage = "relational_image",
        RelationalInverseImage = "relational_inverse_image",
        Transpose = "transpose",
    }
}
