//! `tcsp lsp`: a language server on standard input and output. The protocol's types go no further than this folder.
//!
//! One thread reads messages in order and owns all the state. It analyses scripts when the editor pauses or asks a
//! question, so a burst of changes costs one analysis. Whatever evaluates, a hover or a check, runs on a thread of its
//! own with a snapshot, and can be cancelled.

mod checks;
mod client;
mod diagnostics;
mod documents;
mod includers;
mod navigation;
mod position;
mod scripts;
mod server;
mod symbols;
mod workers;

use clap::Args;
use lsp_server::Connection;

use super::{CliError, Status};
use server::Server;

#[derive(Debug, Args)]
pub struct LspArgs {
    /// Use standard input and output, as it always does; some editors pass this
    #[arg(long)]
    stdio: bool,
}

pub fn run() -> Result<Status, CliError> {
    let (connection, threads) = Connection::stdio();
    let initialised = connection
        .initialize_start()
        .and_then(|(id, parameters)| connection.initialize_finish(id, server::introduction()).map(|()| parameters));
    let status = match initialised {
        Ok(parameters) => std::thread::scope(|scope| Server::new(&connection, &parameters, scope).serve()),
        Err(error) if error.channel_is_disconnected() => Status::Failed,
        Err(error) => return Err(CliError::new(format!("the editor broke the protocol: {error}"))),
    };
    drop(connection);
    threads.join().map_err(|error| CliError::new(format!("cannot talk to the editor: {error}")))?;
    Ok(status)
}
