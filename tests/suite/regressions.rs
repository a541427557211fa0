//! Faults that the comparison with the reference has found. Every assertion is true as written.

use crate::differential::product::assert_passes;

#[test]
fn a_compression_keeps_a_running_timer_apart_from_deadlock() {
    assert_passes(
        "transparent sbisim, dbisim, wbisim, tau_loop_factor, diamond, normal
         TICKER = WAIT(1) ; TICKER
         assert sbisim(TICKER) :[deadlock free [F]]
         assert dbisim(TICKER) :[deadlock free [F]]
         assert wbisim(TICKER) ||| STOP :[deadlock free [F]]
         assert tau_loop_factor(TICKER) :[deadlock free [F]]
         assert diamond(TICKER) :[deadlock free [F]]
         assert normal(TICKER) :[deadlock free [F]]
         assert not wbisim(TICKER) :[deadlock free [FD]]
         assert not wbisim(WAIT(1) ; STOP) :[deadlock free [F]]",
    );
}
