//! One check on several processes.
//!
//! Every process loads the same script and makes the same check, step for step, since no step depends on timing or on the
//! number of threads. So all give the same numbers to events and to the states of components, with no need to agree on
//! them. Only a large breadth-first search is divided: see `engine/explicit/partition.rs`.
//!
//! A *session* lasts while all processes keep the same compiled work. When a limit or a lack of memory makes one drop
//! its own, the session ends, and the next query begins another.

mod first;
mod handshake;
mod request;
mod session;
mod worker;

pub use first::{Cluster, ClusterChecker};
pub use worker::{ClusterWorker, WorkerEvent};
