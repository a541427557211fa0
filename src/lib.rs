//! A refinement checker for CSP_M and Timed CSP.

pub mod diagnostic;
pub mod eval;
pub mod event;
pub mod limits;
pub mod lts;
pub mod names;
pub mod source;
pub mod syntax;
pub mod types;
