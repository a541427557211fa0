//! `tcsp worker`, and how `tcsp check` reaches its workers.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

use super::{CliError, Status, arguments, output, system};
use crate::check::Options;
use crate::distributed::{Cluster, ClusterWorker, WorkerEvent};

const KEY_VARIABLE: &str = "TCSP_CLUSTER_KEY";

#[derive(Debug, Args)]
pub struct WorkerArgs {
    /// Take checks at this address from whoever has the secret in TCSP_CLUSTER_KEY; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT")]
    listen: String,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = arguments::threads)]
    threads: Option<NonZeroUsize>,
    /// Give up on a check at this much memory, such as 500M or 8G [default: 80% of what is available]
    #[arg(long, value_name = "SIZE", value_parser = arguments::size)]
    max_memory: Option<u64>,
    /// Keep the states that do not fit in memory in this folder, while a check runs
    #[arg(long, value_name = "FOLDER", value_parser = arguments::scratch_folder)]
    disk: Option<PathBuf>,
}

pub fn run(arguments: &WorkerArgs) -> Result<Status, CliError> {
    let options = Options::default();
    let options = Options {
        threads: arguments.threads.map_or(options.threads, usize::from),
        max_memory: arguments.max_memory.or_else(system::default_memory_limit),
        disk: arguments.disk.clone(),
        ..options
    };
    let bound =
        ClusterWorker::bind(&arguments.listen, &key()?, options).and_then(|worker| Ok((worker.address()?, worker)));
    let (address, worker) =
        bound.map_err(|error| CliError::new(format!("cannot listen on {}: {error}", arguments.listen)))?;
    output::log(&format!("listening on {address}\n"));
    worker.serve(|event| {
        output::log(&match event {
            WorkerEvent::Serving { script, caller } => format!("checking {script} for {caller}\n"),
            WorkerEvent::Ended { failure: None } => "done\n".into(),
            WorkerEvent::Ended { failure: Some(why) } => format!("stopped: {why}\n"),
            WorkerEvent::Refused { caller, why } => format!("refused {caller}, which {why}\n"),
        })
    })
}

/// `None` if there are no addresses.
pub fn connect(addresses: &[String]) -> Result<Option<Cluster>, CliError> {
    (!addresses.is_empty()).then(|| Cluster::connect(addresses, &key()?).map_err(CliError::new)).transpose()
}

fn key() -> Result<String, CliError> {
    let key = std::env::var(KEY_VARIABLE).ok().filter(|key| !key.is_empty());
    key.ok_or_else(|| {
        CliError::new(format!("a cluster needs a secret: set {KEY_VARIABLE} to the same text for every process"))
    })
}
