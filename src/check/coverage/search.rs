//! Chooses how to tour a process, and tours it until every site is taken or every state is seen.
//!
//! Zones mostly fold the expiry of a timer into the guards of the moves after it. If there is no such move, a branch
//! may start unseen. So where that could be why a branch was missed, the tour is made again with expiries as steps.

use super::ledger::Ledger;
use super::sites::CoverageSite;
use super::{CoverageScope, SiteKind};
use crate::check::EngineKind;
use crate::compile::{Compiler, Expander, Side, Style};
use crate::engine::tour::{Deed, Deeds, StateTour, Tour};
use crate::engine::{Phase, SearchOrder, ZoneTour};
use crate::error::{Error, Result};
use crate::model::Expiries;

pub struct CoverageSearch<'a> {
    scope: &'a CoverageScope<'a>,
    /// Those that have not been seen to be taken. What one tour has seen holds in the next.
    pub missed: Vec<CoverageSite>,
    pub ledger: Ledger,
    /// With all that folded expiries might start.
    supposed: Ledger,
    pub engine: EngineKind,
    pub states: u64,
}

fn is_taken(ledger: &Ledger, site: &CoverageSite) -> bool {
    if site.kind == SiteKind::Event {
        ledger.performed.contains(&site.expr)
    } else {
        ledger.started.contains(&site.expr)
    }
}

impl<'a> CoverageSearch<'a> {
    pub fn new(scope: &'a CoverageScope, missed: Vec<CoverageSite>) -> Self {
        let (ledger, supposed) = Default::default();
        CoverageSearch { scope, missed, ledger, supposed, engine: EngineKind::Discrete, states: 0 }
    }

    pub fn run(&mut self, compiler: &mut Compiler, side: Side) -> Result<()> {
        let has_time = side.timed || side.style == Style::Tock;
        let wants_zones = self.scope.options.engine.is_none_or(|engine| engine == EngineKind::Zones);
        if has_time && wants_zones {
            self.engine = EngineKind::Zones;
            match self.on_zones(compiler, side) {
                Err(Error::Unsupported(_)) => self.engine = EngineKind::Discrete,
                ended => return ended,
            }
        }
        loop {
            let toured =
                StateTour::new(&mut Expander::new(compiler), side).and_then(|it| self.follow(compiler, side, it));
            let Err(Error::Imprecise { prefix, needs }) = toured else { return toured };
            compiler.raise_max_constant(prefix, needs);
        }
    }

    fn on_zones(&mut self, compiler: &mut Compiler, side: Side) -> Result<()> {
        let mut expiries = Expiries::Folded;
        loop {
            self.supposed = Ledger::default();
            let tour =
                ZoneTour::new(&mut Expander::new(compiler), side, (expiries, SearchOrder::Auto), self.scope.threads);
            match tour.and_then(|tour| self.follow(compiler, side, tour)) {
                Err(Error::Imprecise { prefix, needs }) if compiler.split_elapsed(prefix, needs)? => {}
                Err(Error::Imprecise { .. }) => {
                    return Err(Error::Unsupported("a `u` is not known well enough".into()));
                }
                Ok(()) if self.missed.iter().any(|site| is_taken(&self.supposed, site)) => expiries = Expiries::Steps,
                ended => return ended,
            }
        }
    }

    fn follow(&mut self, compiler: &mut Compiler, side: Side, mut tour: impl Tour) -> Result<()> {
        let (mut deeds, mut noted) = (Deeds::default(), 0);
        let context = tour.model().0.network.context;
        self.ledger.begin(compiler, side.written, context)?;
        loop {
            let advanced = tour.advance(&mut Expander::new(compiler), &mut deeds);
            let mut new = deeds[std::mem::replace(&mut noted, deeds.len())..].iter();
            let accounted = new.try_for_each(|deed| self.note(compiler, &mut tour, deed));
            self.missed.retain(|site| !is_taken(&self.ledger, site));
            self.states = tour.statistics().states;
            self.scope.options.progress.set(Phase::Searching, tour.statistics());
            if self.missed.is_empty()
                || self.ledger.is_blind
                || advanced.and_then(|has_ended| accounted.map(|()| has_ended))?
            {
                return Ok(());
            }
        }
    }

    fn note(&mut self, compiler: &mut Compiler, tour: &mut impl Tour, deed: &Deed) -> Result<()> {
        self.ledger.note(compiler, tour.model(), deed)?;
        let (model, source) = tour.model();
        match (deed, &mut source.clocked) {
            (&Deed::Stay(leaf, state), Some(clocked)) if clocked.expiries == Expiries::Folded => {
                let term = model.network[leaf].table.term(state);
                self.supposed.suppose_expiries(compiler, &mut clocked.leaves[leaf.index()].stepper, term)
            }
            _ => Ok(()),
        }
    }
}
