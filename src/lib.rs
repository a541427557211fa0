//! A refinement checker for CSP_M and Timed CSP.

pub mod event;
pub mod limits;
pub mod lts;
