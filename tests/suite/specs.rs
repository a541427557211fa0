//! Every assertion in `specs/` holds as written.

use crate::program::{Folder, Run};

#[test]
fn every_spec_passes() {
    let specs = concat!(env!("CARGO_MANIFEST_DIR"), "/specs");
    let run = Run::of(Folder::with(&[]).command("check").arg(specs)).exits(0).prints("fischer.csp");
    assert_eq!(run.err, "");
}
