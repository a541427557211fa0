//! The sentences that say what went wrong, each fault in its own terms.

use indexmap::IndexMap;
use unicode_width::UnicodeWidthStr;

use super::{Action, Component, Counterexample, Fault, Internal, Obstacle, Offered, Refusal, Step, Text};

/// A list names this many things, and counts the rest.
const LISTED: usize = 6;
/// So many obstacles of one component are named.
const OBSTACLES: usize = 12;
/// A set or a trace within a sentence has about this many characters at most.
const LIST_LENGTH: usize = 90;

/// `a`, `a and b`, `a, b and c`, or `a, b and 7 more`, with `conjunction` for `and`.
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let items: Vec<T> = items.into_iter().collect();
    let mut words: Vec<String> = items.iter().take(LISTED + 1).map(|item| item.as_ref().to_owned()).collect();
    if items.len() > words.len() {
        words[LISTED] = format!("{} more", items.len() - LISTED);
    }
    match words.split_last() {
        None => "nothing".into(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} {conjunction} {last}", others.join(", ")),
    }
}

/// `{a, b}`. In a large set, many events of one channel are counted, as in `{a, 6 events of c}`, and the end is cut off.
pub fn set(events: &[Text]) -> String {
    let channel = |event: &Text| event.split('.').next().unwrap_or_default().to_owned();
    let item = |group: &[Text]| match group.len() {
        count @ 3.. if events.len() > 2 * LISTED => vec![format!("{count} events of {}", channel(&group[0]))],
        _ => group.iter().map(Text::to_string).collect(),
    };
    let items: Vec<String> = events.chunk_by(|left, right| channel(left) == channel(right)).flat_map(item).collect();
    match items.split_at(fitting(&items, LIST_LENGTH)) {
        (all, []) => format!("{{{}}}", all.join(", ")),
        (first, _) => format!("{{{}, …}}", first.join(", ")),
    }
}

/// How many of `items` fit in a list of `length` characters. The first always does.
pub fn fitting(items: &[impl AsRef<str>], length: usize) -> usize {
    let ends = items.iter().scan(0, |used, item| {
        *used += item.as_ref().width() + 2;
        Some(*used)
    });
    ends.take_while(|&end| end <= length).count().max(items.len().min(1))
}

/// `1 unit`, `5 units`.
pub fn units(amount: i64) -> String {
    format!("{amount} unit{}", if amount == 1 { "" } else { "s" })
}

impl std::fmt::Display for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Action::Visible(event) => write!(f, "{event}"),
            Action::Hidden(event) => write!(f, "τ {event}"),
            Action::Termination => write!(f, "✓"),
            Action::Delay(1) => write!(f, "1 unit passes"),
            Action::Delay(amount) => write!(f, "{amount} units pass"),
            Action::Internal(Internal::Choice) => write!(f, "τ (chooses)"),
            Action::Internal(Internal::Duration(amount)) => write!(f, "τ (will wait {amount})"),
            Action::Internal(Internal::Sequence) => write!(f, "τ (moves on)"),
            Action::Internal(Internal::Timeout) => write!(f, "τ (times out)"),
            Action::Internal(Internal::Interrupt) => write!(f, "τ (is interrupted)"),
            Action::Internal(Internal::Other) => write!(f, "τ"),
        }
    }
}

impl Step {
    /// The action in words, with the range of a delay that is picked.
    pub(crate) fn label(&self) -> String {
        match (&self.action, &self.range) {
            (Action::Internal(Internal::Duration(amount)), Some(range)) if range.start() < range.end() => {
                format!("τ (will wait {amount} of {}..{})", range.start(), range.end())
            }
            (action, _) => action.to_string(),
        }
    }
}

impl Counterexample {
    /// What a component waits for and why, such as `waits for pick.1, which FORK(1) refuses`: a phrase for each obstacle.
    pub fn describe_waits(&self, component: &Component) -> Vec<String> {
        let mut groups: IndexMap<&Obstacle, Vec<&Text>> = IndexMap::new();
        component.waits.iter().for_each(|wait| groups.entry(&wait.obstacle).or_default().push(&wait.event));
        let phrase = |(obstacle, events): (&&Obstacle, &Vec<&Text>)| {
            format!("waits for {}, which {}", listed(events, "or"), self.describe_obstacle(obstacle))
        };
        let mut phrases: Vec<String> = groups.iter().take(OBSTACLES).map(phrase).collect();
        let (others, unexamined) = (groups.values().skip(OBSTACLES).map(Vec::len).sum::<usize>(), component.unexamined);
        phrases.extend((others > 0).then(|| format!("waits for {others} more, for other reasons")));
        phrases.extend((unexamined > 0).then(|| format!("offers {unexamined} more, which tcsp has not looked into")));
        phrases
    }

    fn describe_obstacle(&self, obstacle: &Obstacle) -> String {
        let names = |others: &[usize], word| listed(others.iter().map(|&other| &self.components[other].name), word);
        match obstacle {
            Obstacle::RefusedBy(others) => {
                format!("{} refuse{}", names(others, "and"), if others.len() == 1 { "s" } else { "" })
            }
            Obstacle::PerhapsRefusedBy(others) => format!("no partner offers; perhaps {} should", names(others, "or")),
            Obstacle::NeverOfferedBy(name) => format!("{name} never offers"),
            Obstacle::OutsideAlphabet => "its alphabet lacks".into(),
        }
    }

    /// All that bears on the fault in a component's last state.
    pub fn remarks(&self, component: &Component) -> Vec<String> {
        let flags = [(component.stops_time, "holds the clock"), (component.is_due, "falls due at this same instant")];
        let flagged = flags.into_iter().filter(|&(is_set, _)| is_set).map(|(_, remark)| remark.to_owned());
        flagged.chain(self.describe_waits(component)).collect()
    }

    /// `After <a, b>`, or `At time 3`.
    pub(super) fn when(&self, steps: &[Step], time: i64) -> String {
        let events = steps.iter().filter_map(|step| step.action.visible());
        let trace: Vec<&str> = events.clone().take(LISTED).collect();
        match events.count() {
            _ if self.timed => format!("At time {time}"),
            0 if steps.is_empty() => "At the start".into(),
            0 => "Before any visible event".into(),
            length @ 1..=LISTED if fitting(&trace, LIST_LENGTH) == length => format!("After <{}>", trace.join(", ")),
            length => format!("After {length} events"),
        }
    }

    pub(super) fn cycle(&self) -> &[Step] {
        &self.steps[self.loop_start.unwrap_or(self.steps.len())..]
    }

    pub(super) fn at_loop(&self) -> String {
        let stem = &self.steps[..self.steps.len() - self.cycle().len()];
        self.when(stem, self.loop_time())
    }

    pub(super) fn loop_time(&self) -> i64 {
        self.cycle().first().map_or(self.end_time(), |step| step.time)
    }

    /// The named events of the loop, each once.
    pub(super) fn loop_events(&self) -> indexmap::IndexSet<&str> {
        self.cycle().iter().filter_map(|step| step.action.name()).collect()
    }

    /// `a at time 3`.
    fn request(&self, trigger: usize) -> String {
        self.steps.get(trigger).map_or_else(String::new, |step| format!("{} at time {}", step.action, step.time))
    }

    pub(super) fn stoppers(&self) -> String {
        let names: Vec<&str> = self.components.iter().filter(|part| part.stops_time).map(|part| &*part.name).collect();
        match names.len() {
            count if count == 0 || self.components.len() == 1 => String::new(),
            count => format!(" {} hold{} the clock.", listed(names, "and"), if count == 1 { "s" } else { "" }),
        }
    }
}

pub fn summary(found: &Counterexample) -> String {
    let end = found.when(&found.steps, found.end_time());
    match &found.fault {
        Fault::Trace { allows } => forbidden_step(found, allows),
        Fault::Refusal(refusal) => {
            format!("{end} the implementation can offer {}, but {}.", only(&refusal.offers), demand(refusal))
        }
        Fault::RefusalTrace(refusal) => refusal_trace(found, refusal),
        Fault::TimewiseRefusal(refusal) => format!(
            "From time {} on, for ever, the implementation can offer {}, but {} in the end.",
            found.loop_time(),
            only(&refusal.offers),
            demand(refusal)
        ),
        Fault::Revival(Offered { offers, event }) => format!(
            "{end} the implementation can offer {} and then do {event}. \
             The specification cannot do {event} from a stable state that offers so little.",
            only(offers)
        ),
        Fault::Nondeterminism(Offered { event, .. }) => {
            format!("{end} the process may do {event}, and may also refuse it, as it does here.")
        }
        Fault::RefusedEvent(Offered { offers, event }) => {
            format!("{end} the process can refuse {event}, which comes next in the trace: it offers {}.", only(offers))
        }
        Fault::MissingEvent { event } => {
            format!("{end} the process can never do {event}, which comes next in the trace.")
        }
        Fault::Divergence | Fault::Zeno if found.loop_events().is_empty() => {
            format!("{} the process diverges: it can repeat its internal steps for ever.", found.at_loop())
        }
        Fault::Divergence => {
            let events = listed(found.loop_events(), "and");
            format!("{} the process diverges: it can repeat the hidden {events} for ever.", found.at_loop())
        }
        Fault::Deadlock if found.timed => {
            format!("{end} the process is deadlocked: no event is possible, now or later.")
        }
        Fault::Deadlock => format!("{end} the process is deadlocked: no event is possible."),
        Fault::Termination => format!(
            "{} the process terminates, and so can do nothing more. That counts as a deadlock.",
            found.when(&found.steps[..found.steps.len().saturating_sub(1)], found.end_time())
        ),
        Fault::Silence => format!(
            "From time {} on the process can stay silent for ever: time passes, but nothing is on offer.",
            found.loop_time()
        ),
        Fault::Timelock => {
            let (time, stoppers) = (found.end_time(), found.stoppers());
            format!("Time stops at {time}: whatever happens next, it can never pass again.{stoppers}")
        }
        Fault::Zeno => {
            let (when, events) = (found.at_loop(), listed(found.loop_events(), "and"));
            format!("{when} the process can repeat {events} for ever, with no time passing.")
        }
        Fault::LateResponse { trigger, bound } => format!(
            "The response to {} has still not come at time {}, though it is due within {}.",
            found.request(*trigger),
            found.end_time(),
            units(*bound)
        ),
        Fault::Ltl(breach) => super::promises::summary(found, breach),
        Fault::EndlessResponse { trigger } => endless_response(found, *trigger),
        Fault::NoResponse { trigger } => {
            let has_terminated = found.steps.last().is_some_and(|step| step.action == Action::Termination);
            let (request, why) =
                (found.request(*trigger), if has_terminated { "the process terminates" } else { "time stops" });
            format!("The response to {request} never comes: {why} at time {}.{}", found.end_time(), found.stoppers())
        }
    }
}

fn endless_response(found: &Counterexample, trigger: usize) -> String {
    let (request, start, how) = (found.request(trigger), found.loop_time(), repetition(found));
    format!("The response to {request} can be put off for ever: from time {start} on the process can {how}.")
}

/// What the process does in the loop.
pub(super) fn repetition(found: &Counterexample) -> String {
    let (events, period) = (found.loop_events(), found.end_time() - found.loop_time());
    let how_long = if found.timed { format!("every {}", units(period)) } else { "for ever".into() };
    if found.cycle().iter().all(|step| matches!(step.action, Action::Delay(_))) {
        "do nothing but wait".into()
    } else if events.is_empty() {
        format!("repeat its internal steps {how_long}")
    } else {
        format!("repeat {} {how_long}", listed(events, "and"))
    }
}

fn only(offers: &[Text]) -> String {
    if offers.is_empty() { "nothing".into() } else { format!("only {}", set(offers)) }
}

fn demand(refusal: &Refusal) -> String {
    match &refusal.acceptances[..] {
        [] => "the specification cannot refuse that much".into(),
        [only] if only.len() == 1 => format!("the specification must offer {}", only[0]),
        [only] => format!("the specification must offer all of {}", set(only)),
        sets => format!("the specification must offer {}", listed(sets.iter().map(|events| set(events)), "or")),
    }
}

fn forbidden_step(found: &Counterexample, allows: &[Text]) -> String {
    let Some((last, before)) = found.steps.split_last() else { return "The specification has no such trace.".into() };
    let instead = if allows.is_empty() { "no event there".into() } else { format!("only {}", set(allows)) };
    match &last.action {
        Action::Delay(_) => format!(
            "The implementation lets time reach {}, but the specification stops the clock at {}{}.",
            last.end_time(),
            last.end_time() - 1,
            if allows.is_empty() { String::new() } else { format!(", where it allows {instead}") }
        ),
        event => format!(
            "{} the implementation can do {event}, but the specification allows {instead}.",
            found.when(before, last.time)
        ),
    }
}

fn refusal_trace(found: &Counterexample, refusal: &Refusal) -> String {
    let Some((last, before)) = found.steps.split_last() else { return "The specification has no such refusal.".into() };
    if !matches!(last.action, Action::Delay(_)) {
        let when = found.when(before, last.time);
        return format!(
            "{when} the implementation can do {}, but the specification cannot if it offers as little on the way.",
            last.action
        );
    }
    let lacking = refusal.acceptances.iter().flatten().filter(|event| !refusal.offers.contains(event));
    let refused: indexmap::IndexSet<&Text> = lacking.collect();
    let refuses_too = |step: &&Step| match &step.offers {
        Some(offers) if refused.is_empty() => *offers == refusal.offers,
        Some(offers) => offers.iter().all(|event| !refused.contains(event)),
        None => step.action.is_hidden(),
    };
    let from = before.iter().rev().take_while(refuses_too).last().unwrap_or(last).time;
    let what = match refused.len() {
        0 => format!("offers {}", only(&refusal.offers)),
        _ => format!("refuses {}", listed(refused, "and")),
    };
    let until = last.end_time();
    format!("From time {from} until {until} the implementation {what}, but at time {} {}.", until - 1, demand(refusal))
}
