//! What the program asks of the operating system: threads, memory and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread::{Builder, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use super::{CliError, Status};
use crate::stack::THREAD_STACK_BYTES;

/// A Ctrl-C this long after the first ends the program at once. Some programs send the signal twice in a row.
const PATIENCE: Duration = Duration::from_secs(1);

/// Starts a thread on which scripts can be loaded and checked.
pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>, CliError> {
    let thread = Builder::new().stack_size(THREAD_STACK_BYTES).spawn_scoped(scope, work);
    thread.map_err(|error| CliError::new(format!("cannot start a thread: {error}")))
}

/// The flag that Ctrl-C sets from now on. Clear it to go on working.
pub fn catch_interrupts() -> Arc<AtomicBool> {
    static FLAG: OnceLock<Arc<AtomicBool>> = OnceLock::new();
    let install = || {
        let flag = Arc::new(AtomicBool::new(false));
        let (interrupt, mut first) = (flag.clone(), Instant::now());
        // Without the handler Ctrl-C still stops the program, so a failure to set it is no reason not to check.
        let _ = ctrlc::set_handler(move || {
            if !interrupt.swap(true, Relaxed) {
                first = Instant::now();
            } else if first.elapsed() > PATIENCE {
                std::process::exit(Status::Abandoned as i32);
            }
        });
        flag
    };
    FLAG.get_or_init(install).clone()
}

/// Makes a write past `ulimit -f` an error like any other, on all threads that start afterwards.
pub fn survive_full_files() {
    // If that fails, the signal ends the program, which is no wrong result.
    #[cfg(unix)]
    let _ = nix::sys::signal::SigSet::from(nix::sys::signal::Signal::SIGXFSZ).thread_block();
}

/// Four fifths of what the machine and the container can give, and at most a third of any cap on the address space,
/// which counts a growing table's old and new places in full.
pub fn default_memory_limit() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    let machine = Some(system.available_memory()).filter(|&bytes| bytes > 0);
    let container =
        machine.and_then(|_| system.cgroup_limits()).map(|group| group.total_memory.saturating_sub(group.rss));
    let shares = machine.into_iter().chain(container).map(|bytes| bytes / 5 * 4);
    shares.chain(address_space().map(|bytes| bytes.saturating_sub(2 * THREAD_STACK_BYTES as u64) / 3)).min()
}

#[cfg(unix)]
fn address_space() -> Option<u64> {
    let caps = [rlimit::Resource::AS, rlimit::Resource::DATA].into_iter().filter_map(|cap| cap.get_soft().ok());
    caps.filter(|&bytes| bytes != rlimit::INFINITY).min()
}

#[cfg(not(unix))]
fn address_space() -> Option<u64> {
    None
}
