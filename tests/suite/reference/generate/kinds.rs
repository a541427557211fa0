//! The operators that a random script draws on.

use fastrand::Rng;

use super::Dialect;

/// A family of operators that a script may or may not use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Prefix,
    External,
    Internal,
    Sequence,
    Condition,
    Parallel,
    Replicated,
    Hide,
    Rename,
    Interrupt,
    Exception,
    Sliding,
    Synchronising,
    Div,
    Run,
    Chaos,
    Link,
    Project,
    Priority,
    Compress,
    Chase,
    /// `$` in a prefix.
    Choose,
    /// A parallel operator that starts late.
    Late,
    /// Several operators with one operand, each directly above the next.
    Stack,
    Wait,
    Delayed,
    Timeout,
    TimedInterrupt,
    Timestop,
    Urgent,
    Elapsed,
}

impl Kind {
    /// A kind is listed as often as it should be drawn.
    pub fn selection(rng: &mut Rng, dialect: Dialect) -> Vec<Kind> {
        use Kind::*;
        let mut kinds = vec![Prefix, Prefix, Prefix, Prefix, External, External, Internal];
        let mut allow = |optional: &[Kind], percent| kinds.extend(optional.iter().filter(|_| rng.u8(0..100) < percent));
        if dialect == Dialect::Networks {
            allow(&[Div, Sliding, External, Prefix, Choose], 40);
            return kinds;
        }
        allow(&[Sequence, Condition, Parallel, Replicated, Hide, Rename], 60);
        allow(&[Interrupt, Exception, Sliding, Synchronising, Late, Stack], 35);
        allow(&[Div, Priority, Compress], 20);
        if dialect != Dialect::Portable {
            allow(&[Run, Chaos, Project, Link], 20);
            allow(&[Choose], 80);
        }
        if dialect == Dialect::Untimed {
            allow(&[Link, Compress], 25);
        } else {
            allow(&[Wait, Wait], 100);
            allow(&[Delayed, Timeout, Timeout, TimedInterrupt], if dialect == Dialect::Sections { 30 } else { 60 });
            allow(&[Timestop, Urgent, Elapsed], 20);
        }
        // Faults lie where two unusual operators meet, which they would seldom do by chance.
        if rng.bool() {
            let unusual = rng.choose_multiple(Kind::unusual(dialect), 2);
            kinds.extend([&unusual[..], &unusual, &[Stack]].concat());
        }
        kinds
    }

    fn unusual(dialect: Dialect) -> Vec<Kind> {
        use Kind::*;
        match dialect {
            Dialect::Untimed | Dialect::Networks => vec![Compress, Priority, Chase, Chaos, Late],
            Dialect::Timed => vec![Compress, Priority, Chaos, Late, Urgent, Elapsed],
            Dialect::Sections => {
                vec![Compress, Compress, Priority, Priority, Chase, Chase, Chaos, Late, Urgent, Urgent, Elapsed, Link]
            }
            Dialect::Portable => vec![Compress, Priority, Late, Urgent, Elapsed, Replicated],
        }
    }

    pub fn is_timed(self) -> bool {
        use Kind::*;
        matches!(self, Wait | Delayed | Timeout | TimedInterrupt | Timestop | Urgent | Elapsed)
    }

    pub fn suits_a_section(self) -> bool {
        !matches!(self, Kind::Link | Kind::Choose)
    }

    pub fn has_one_operand(self) -> bool {
        use Kind::*;
        matches!(self, Hide | Project | Rename | Priority | Urgent | Compress | Chase)
    }
}
