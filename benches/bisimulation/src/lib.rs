//! The graph algorithms of tcsp, which its library keeps private.

#[path = "../../../src/components.rs"]
pub mod components;
#[path = "../../../src/event.rs"]
pub mod event;
#[path = "../../../src/ids.rs"]
#[expect(unused_macros, unused_imports, reason = "the graph algorithms need only one of its macros")]
mod ids;
#[path = "../../../src/intrinsics.rs"]
pub mod intrinsics;
#[path = "../../../src/limits.rs"]
pub mod limits;
#[path = "../../../src/lts/mod.rs"]
pub mod lts;
#[path = "../../../src/threads.rs"]
pub mod threads;
