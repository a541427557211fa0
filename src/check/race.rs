//! Keeps a hint that was written for FDR from costing much.
//!
//! A compression that keeps the meaning, and partial order reduction, cannot change a verdict. But either can make a
//! check far slower, as well as far faster, and only trying tells which. So while a search is paying for its hints, one
//! without them gets half as much counted work, and the first to answer does. If there is not the memory for both, the
//! hinted search goes on alone.

use crate::compile::Expander;
use crate::engine::{Answer, Engine, Search, Statistics, Task};
use crate::error::{Error, Result};

pub struct Race<'a> {
    engine: &'static dyn Engine,
    hinted: Contender<'a>,
    /// `None` once it has been given up.
    plain: Option<Contender<'a>>,
    plain_statistics: Statistics,
    /// The work that the hints may have cost so far, and how much of that the compressions have left.
    granted: u64,
    allowance: i64,
}

struct Contender<'a> {
    task: Task<'a>,
    /// `None` if it is to begin afresh.
    search: Option<Box<dyn Search<'a> + 'a>>,
}

impl<'a> Contender<'a> {
    fn run(
        &mut self,
        engine: &dyn Engine,
        expander: &mut Expander,
        statistics: &mut Statistics,
        budget: u64,
    ) -> Result<Answer<'a>> {
        let Some(search) = self.search.take() else {
            return engine.assess(self.task, expander).map(Answer::from);
        };
        search.run(expander, statistics, budget)
    }
}

impl<'a> Race<'a> {
    /// `search` is for `task`, and `plain` is that without its hints.
    pub fn new(
        engine: &'static dyn Engine,
        search: Box<dyn Search<'a> + 'a>,
        [task, plain]: [Task<'a>; 2],
        granted: u64,
    ) -> Self {
        Race {
            engine,
            hinted: Contender { task, search: Some(search) },
            plain: Some(Contender { task: plain, search: None }),
            plain_statistics: Statistics::default(),
            granted,
            allowance: granted as i64,
        }
    }

    /// Gives the plain search its share, and returns its verdict if it reaches one.
    ///
    /// Without its compressions a process may be too large even to build or to normalise. A search counts only its own
    /// transitions, so the evaluator and the normaliser get a ration of the same size.
    fn run_plain(&mut self, expander: &mut Expander) -> Result<Option<Answer<'a>>> {
        let budget = self.granted / 2;
        while let Some(plain) = &mut self.plain {
            let answer = expander.rationed(budget, |expander| {
                match plain.run(self.engine, expander, &mut self.plain_statistics, budget)? {
                    // Leaves that were starved of fuel would stay slow for the whole search.
                    answer @ Answer::Restart(_) => expander.spend(1).map(|()| answer),
                    // It finds the fault again when it has the fuel to show it.
                    Answer::Fails(refutation) if matches!(refutation.path, Err(Error::Fuel)) => Err(Error::Fuel),
                    answer => Ok(answer),
                }
            });
            match answer {
                Ok(Answer::Restart(search)) => plain.search = Some(search),
                Ok(Answer::OutOfBudget(search)) => {
                    plain.search = Some(search);
                    break;
                }
                Ok(verdict @ (Answer::Holds(_) | Answer::Fails(_))) => return Ok(Some(verdict)),
                Err(Error::Fuel) => break,
                // These would stop the other search too, when it came to them.
                Err(error @ (Error::Script(_) | Error::Imprecise { .. })) => return Err(error),
                Err(error) if error.is_final() && !error.is_out_of_memory() => return Err(error),
                Ok(Answer::Declined(_)) => self.plain = None,
                Err(_) => {
                    expander.note_limit();
                    self.plain = None;
                }
            }
        }
        Ok(None)
    }
}

impl<'a> Search<'a> for Race<'a> {
    fn run(
        mut self: Box<Self>,
        expander: &mut Expander,
        statistics: &mut Statistics,
        budget: u64,
    ) -> Result<Answer<'a>> {
        loop {
            let Race { engine, hinted, allowance, granted, .. } = &mut *self;
            let is_reduced = hinted.search.as_ref().is_some_and(|search| search.is_reduced());
            let share = if is_reduced { *granted } else { budget };
            let note = match expander
                .compressing_within(allowance, |expander| hinted.run(*engine, expander, statistics, share))
            {
                Ok(Answer::Restart(search)) => {
                    hinted.search = Some(search);
                    return Ok(Answer::Restart(self));
                }
                Ok(Answer::OutOfBudget(search)) => {
                    hinted.search = Some(search);
                    if !is_reduced {
                        self.plain.iter_mut().for_each(|plain| plain.search = None);
                        return Ok(Answer::OutOfBudget(self));
                    }
                    "partial order reduction was not applied: the search was faster without it"
                }
                Err(Error::Postponed) => {
                    "its larger compressions were not computed: the search was faster without them"
                }
                Err(error) if error.is_out_of_memory() && self.plain.take().is_some_and(|it| it.search.is_some()) => {
                    expander.note_limit();
                    return Ok(Answer::Restart(self));
                }
                answer => return answer,
            };
            let more = self.granted / 2 + 1;
            (self.granted, self.allowance) =
                (self.granted.saturating_add(more), self.allowance.saturating_add_unsigned(more));
            if let Some(mut verdict) = self.run_plain(expander)? {
                verdict.note(note);
                *statistics = self.plain_statistics;
                return Ok(verdict);
            }
            if self.granted > budget {
                return Ok(Answer::OutOfBudget(self));
            }
        }
    }
}
