//! The case studies in `specs/` against the published results, through the binary.
//!
//! Each spec asserts its own verdicts at a small size. Here are the larger sizes, the counts of states and steps, and
//! the sweeps, in which every point is compared with the published inequality.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const FISCHER: &str = "fischer.csp";
const RETRANSMISSION: &str = "bounded-retransmission.csp";
const PACEMAKER: &str = "pacemaker.csp";
const CAN: &str = "can.csp";
const ALARM: &str = "alarm.csp";
const BROADCAST: &str = "reliable-broadcast.csp";
const UART: &str = "serial/uart.csp";
const REAL_UART: &str = "serial/uart-115200.csp";
const BIPHASE: &str = "serial/biphase-mark.csp";
const TWO_CLOCKS: &str = "serial/biphase-mark-two-clocks.csp";
const GUARDIAN: &str = "flexray/guardian.csp";
const MIDPOINT: &str = "flexray/midpoint.csp";
const ALTERNATING_BIT: &str = "fifo/alternating-bit.csp";
const RING: &str = "fifo/ring.csp";
const TCP: &str = "fifo/tcp.csp";

/// Runs a command on one assertion about a spec. `definitions` are the values of `-D`, separated by spaces.
fn run(command: &str, spec: &str, assertion: &str, definitions: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("study.csp");
    fs::write(&script, format!("include \"{ROOT}/specs/{spec}\"\nassert {assertion}\n")).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_tcsp"))
        .args([command, &format!("{}:2", script.display()), "--format", "json"])
        .args(definitions.split_whitespace().flat_map(|definition| ["-D", definition]))
        .output()
        .unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{spec}: {assertion} with {definitions}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn expect(verdict: &str, spec: &str, assertion: &str, definitions: &str) -> Value {
    let result = run("check", spec, assertion, definitions)["results"][0].take();
    assert_eq!(result["verdict"], verdict, "{spec}: {assertion} with {definitions}");
    result
}

#[track_caller]
fn holds(spec: &str, assertion: &str, definitions: &str) -> Value {
    expect("passed", spec, assertion, definitions)
}

/// Gives the trace of the counterexample.
#[track_caller]
fn fails(spec: &str, assertion: &str, definitions: &str) -> Vec<String> {
    serde_json::from_value(expect("failed", spec, assertion, definitions)["counterexample"]["trace"].take()).unwrap()
}

/// Sweeps a grid, and demands a pass exactly where all the `conditions` on the constants `names` are met. Each point's
/// conditions are returned.
#[track_caller]
fn sweep<const N: usize, const C: usize>(
    (spec, assertion): (&str, &str),
    grid: &str,
    names: [&str; N],
    conditions: impl Fn([i64; N]) -> [bool; C],
) -> Vec<[bool; C]> {
    let sweep = run("sweep", spec, assertion, grid);
    let compare = |point: &Value| {
        let value = |name| point["values"][name].as_i64().or(sweep["fixed"][name].as_i64()).expect(name);
        let met = conditions(names.map(value));
        assert_eq!(point["verdict"], if met == [true; C] { "passed" } else { "failed" }, "{spec} at {point}");
        met
    };
    sweep["points"].as_array().unwrap().iter().map(compare).collect()
}

/// A boundary is only tested if some point passes and, for each of these conditions, some point breaks it alone.
#[track_caller]
fn assert_straddles<const C: usize>(points: &[[bool; C]], conditions: impl IntoIterator<Item = usize>) {
    assert!(points.contains(&[true; C]), "no point passes");
    for broken in conditions {
        assert!(points.contains(&std::array::from_fn(|each| each != broken)), "none breaks condition {broken} alone");
    }
}

#[test]
fn fischer_needs_a_wait_longer_than_the_timeout() {
    for form in ["ONE_SHOT", "REPEATING"] {
        let assertion = format!("MUTEX [TW= {form}(WAIT_TIME, TIMEOUT)");
        let grid = "N=2 WAIT_TIME=0..11 TIMEOUT=0..11";
        let points = sweep((FISCHER, &assertion), grid, ["WAIT_TIME", "TIMEOUT"], |[wait, timeout]| [wait > timeout]);
        assert_straddles(&points, [0]);
        holds(FISCHER, &assertion, "N=4 WAIT_TIME=3 TIMEOUT=2");
        fails(FISCHER, &assertion, "N=4 WAIT_TIME=2 TIMEOUT=2");
    }
    fails(FISCHER, "MUTEX [T= SHARING(||| i : Id @ UNTIMED(i))", "N=2");
}

/// U1 to U3, which the UART and Biphase Mark share.
fn first_sample([bit, settle, scan_max, start_min, start_max]: [i64; 5]) -> [bool; 3] {
    [scan_max < bit - settle, bit + settle < start_min, settle + scan_max + start_max < 2 * bit]
}

#[test]
fn the_uart_works_exactly_when_its_five_inequalities_hold() {
    let names = ["BIT_TIME", "SETTLE", "SCAN_MAX", "START_MIN", "START_MAX", "PERIOD_MIN", "PERIOD_MAX"];
    let conditions = |[bit, settle, scan_max, start_min, start_max, period_min, period_max]: [i64; 7]| {
        let [u1, u2, u3] = first_sample([bit, settle, scan_max, start_min, start_max]);
        let u4 = 9 * bit + settle < start_min + 8 * period_min;
        [u1, u2, u3, u4, settle + scan_max + start_max + 8 * period_max < 10 * bit]
    };
    let grids = [
        "START_MIN=13,14 START_MAX=14..16 PERIOD_MIN=13,14 PERIOD_MAX=14",
        "START_MIN=22,23 START_MAX=23,24 PERIOD_MIN=12 PERIOD_MAX=12,13",
        "START_MIN=14..16 START_MAX=21..23 PERIOD_MIN=12,13 PERIOD_MAX=13",
    ];
    let grid = |grid| format!("BIT_TIME=13 SETTLE=0..2 SCAN_MAX=1,2 {grid}");
    let points = grids.map(|each| sweep((UART, "PROTOCOL [TW= SYSTEM"), &grid(each), names, conditions)).concat();
    assert!(points.len() >= 200);
    assert_straddles(&points, 1..5);
}

#[test]
fn each_faulty_uart_goes_wrong_at_the_published_bit() {
    let rows = [
        ("RETIMED((14, 14), (14, 14))", 1),
        ("RETIMED((23, 23), (12, 12))", 1),
        ("RETIMED((15, 22), (12, 13))", 2),
        ("RETIMED((15, 22), (13, 14))", 2),
        ("RETIMED((22, 22), (12, 13))", 9),
        ("RETIMED((15, 15), (13, 14))", 9),
        ("UART(32, 8, (2, 2), (45, 47), (31, 33))", 6),
    ];
    for (design, bit) in rows {
        let trace = fails(UART, &format!("PROTOCOL [TW= {design}"), "");
        let good_samples = trace[..trace.len() - 1].iter().filter(|event| event.starts_with("sample.")).count();
        assert_eq!(good_samples + 1, bit, "{design}: {trace:?}");
    }
}

#[test]
fn the_normal_line_allows_a_clock_error_below_3_in_151() {
    let design = |error: i64| {
        let ticks = |count: i64| format!("({}, {})", count * (1510 - error), count * (1510 + error));
        format!("PROTOCOL [TW= UART(16 * 1510, 4 * 1510, {}, {}, {})", ticks(1), ticks(23), ticks(16))
    };
    holds(UART, &design(29), "");
    fails(UART, &design(30), "");
}

#[test]
fn the_uart_in_nanoseconds_is_checked_on_zones() {
    let mut check = Command::new(env!("CARGO_BIN_EXE_tcsp"));
    let output = check.args(["check", &format!("{ROOT}/specs/{REAL_UART}"), "--format", "json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let results = report["results"].as_array().unwrap();
    assert!(results.iter().all(|result| result["engine"] == "zones" && result["verdict"] == "passed"), "{report}");
    // Settling, one scan, the start delay and eight periods, each as long as it can be.
    let mut latencies: Vec<_> = results.iter().filter_map(|result| result["worst_latency"].as_i64()).collect();
    latencies.dedup();
    assert_eq!(latencies, [2170 + 551 + 12667 + 8 * 8812]);
}

#[test]
fn biphase_mark_works_exactly_when_its_three_inequalities_hold() {
    let names = ["PERIOD", "SETTLE", "SCAN_MAX", "START_MIN", "START_MAX"];
    let grid = "PERIOD=7 SETTLE=0..2 SCAN_MAX=1,2 START_MIN=7..9 START_MAX=9..12";
    for assertion in ["PROTOCOL [TW= SYSTEM", "COPY [TW= BITS(SYSTEM)"] {
        assert_straddles(&sweep((BIPHASE, assertion), grid, names, first_sample), 1..3);
    }
}

#[test]
fn biphase_mark_with_two_clocks_works_exactly_when_its_three_inequalities_hold() {
    let names = ["CELL", "MARK", "SAMPLE", "TICK_MIN", "TICK_MAX", "SETTLE"];
    let grid = "CELL=10..12 MARK=3..5 SAMPLE=6..8 TICK_MIN=1 TICK_MAX=1 SETTLE=1";
    let points = sweep((TWO_CLOCKS, "COPY [TW= SYSTEM"), grid, names, |[cell, mark, sample, min, max, settle]| {
        [
            mark * min > 2 * max + settle,
            (sample - 1) * min > mark * max + settle,
            cell * min > (sample + 2) * max + settle,
        ]
    });
    assert_straddles(&points, 0..3);
}

#[test]
fn biphase_mark_with_two_clocks_bears_only_so_much_jitter() {
    holds(TWO_CLOCKS, "COPY [TW= LINK(16, 8, 11, (10, 11), 10)", "");
    fails(TWO_CLOCKS, "COPY [TW= LINK(16, 8, 11, (9, 10), 10)", "");
    holds(TWO_CLOCKS, "COPY [TW= LINK(32, 16, 23, (5, 6), 6)", "");
    fails(TWO_CLOCKS, "COPY [TW= LINK(32, 16, 23, (4, 5), 5)", "");
}

#[test]
fn the_guardian_relays_exactly_when_it_opens_in_time_and_shuts_late_enough() {
    let relay = (GUARDIAN, "RELAY [TW= SENDERS((ALPHA_P, BETA_P), (ALPHA_G, BETA_G), Delay)");
    let names = ["ALPHA_P", "BETA_P", "ALPHA_G", "BETA_G", "SKEW", "DELAY_MIN", "DELAY_MAX", "DRIFT_PERCENT"];
    let conditions = |[alpha_p, beta_p, alpha_g, beta_g, skew, least, most, drift]: [i64; 8]| {
        [
            100 * alpha_p >= 100 * (alpha_g + skew) - (100 - drift) * least,
            100 * beta_g >= 100 * (beta_p + skew) + (100 + drift) * most,
        ]
    };
    let grids = [
        "ALPHA_P=0..2 BETA_P=2 BETA_G=3..5 SKEW=1 DELAY_MIN=0,1 DELAY_MAX=1 DRIFT_PERCENT=0,1",
        "ALPHA_P=0..3 BETA_P=3 BETA_G=6..8 SKEW=2 DELAY_MIN=2 DELAY_MAX=2 DRIFT_PERCENT=0,50 N=2",
    ];
    for grid in grids {
        assert_straddles(&sweep(relay, &format!("ALPHA_G=1 {grid}"), names, conditions), 0..2);
    }
}

#[test]
fn a_slot_must_be_longer_than_a_window_and_the_skew() {
    let exclusive = (GUARDIAN, "EXCLUSIVE [TW= RUNNING(SLOT, NODES({Babbling}))");
    let points = sweep(exclusive, "SLOT=6..8 BETA_G=4,5", ["SLOT", "BETA_G"], |[slot, beta_g]| [slot > beta_g + 2]);
    assert_straddles(&points, [0]);
}

#[test]
fn the_midpoint_halves_the_spread_when_enough_readings_are_dropped() {
    for round in ["ROUND(5, 1)", "ROUND(7, 1)", "ROUND(8, 2)", "ROUND(9, 2)"] {
        holds(MIDPOINT, &format!("IN_RANGE [T= {round}"), "");
        holds(MIDPOINT, &format!("WITHIN(2) [T= {round}"), "");
        fails(MIDPOINT, &format!("WITHIN(1) [T= {round}"), "");
    }
    for round in ["ROUND(2, 1)", "ROUND(7, 2)"] {
        fails(MIDPOINT, &format!("WITHIN(LIE) [T= {round}"), "LIE=60");
    }
}

#[test]
fn the_safe_broadcasts_agree_for_up_to_five_processes() {
    for assertion in ["DECISIONS(N, N, Plain, Crash)", "DECISIONS(N, N, Stamps, Omission)"] {
        for size in ["N=2", "N=4 ANY_START=true", "N=5"] {
            holds(BROADCAST, &format!("AGREEMENT [T= {assertion}"), size);
        }
    }
}

#[test]
fn the_unsafe_broadcasts_fail_from_the_published_sizes() {
    for (protocol, processes, faults) in [("Plain", 3, 1), ("Nacks", 4, 2)] {
        let assertion = format!("AGREEMENT [T= DECISIONS(N, FAULTS, {protocol}, Omission)");
        let grid = "N=2..4 FAULTS=0..3 ANY_START=false,true";
        let points = sweep((BROADCAST, &assertion), grid, ["N", "FAULTS"], |[n, f]| [n < processes || f < faults]);
        assert_straddles(&points, [0]);
    }
}

#[test]
fn proofs_for_any_size_find_the_least_size_that_fails() {
    for (spec, assertion, size) in [
        (BROADCAST, "Any::AGREEMENT [T= Any::DECISIONS(Plain, Omission)", 3),
        (BROADCAST, "Any::AGREEMENT [T= Any::DECISIONS(Nacks, Omission)", 4),
        (BROADCAST, "Any::AGREEMENT [T= Any::DECISIONS(StampsAlone, Omission)", 3),
        (BROADCAST, "Any::UNIFORM_AGREEMENT [T= Any::DECISIONS(Stamps, Omission)", 2),
        (FISCHER, "MUTEX [TW= REPEATING(2, 2)", 2),
        ("directory.csp", "COHERENT [T= SYSTEM(true)", 2),
    ] {
        assert_eq!(expect("failed", spec, &format!("{assertion} :[for any]: N"), "")["fails_at"]["N"], size);
    }
    holds(FISCHER, "MUTEX [TW= REPEATING(11, 10) :[for any]: N", "");
}

#[test]
fn the_safe_fifo_protocols_have_the_published_numbers_of_configurations() {
    let rows = [
        (ALTERNATING_BIT, "NEVER(Bad) [T= SYSTEM(same_bit, QUEUE)", [40, 108, 224, 400]),
        (ALTERNATING_BIT, "NEVER(Bad) [T= SYSTEM(same_bit, LOSSY_QUEUE)", [40, 108, 224, 400]),
        ("fifo/nested-connection.csp", "NEVER({stray_close}) [T= SYSTEM(SENDER)", [5, 10, 18, 31]),
        ("fifo/non-regular.csp", "NEVER({unasked}) [T= SYSTEM(FIRST)", [7, 13, 19, 25]),
        (TCP, "NEVER(Bad) [T= SYSTEM(true)", [47, 78, 114, 158]),
        (RING, "NEVER({| two_tokens |}) [T= SYSTEM", [92, 154, 162, 166]),
    ];
    for (spec, assertion, configurations) in rows {
        let states = [1, 2, 3, 4, 6]
            .map(|capacity| holds(spec, assertion, &format!("CAPACITY={capacity}"))["visited_states"].take());
        assert_eq!(states[..4], configurations, "{spec}");
    }
}

#[test]
fn the_unsafe_fifo_protocols_fail_in_the_published_numbers_of_steps() {
    // The last event of a trace reports the bad configuration. The connection's server first takes the stray message.
    let rows = [
        (ALTERNATING_BIT, "NEVER(Bad) [T= SYSTEM(any_bit, QUEUE)", 3, 3 + 1),
        ("fifo/connection.csp", "NEVER({stray_close}) [T= SYSTEM(true)", 1, 4 + 2),
        ("fifo/connection.csp", "NEVER({stray_close}) [T= SYSTEM(true)", 6, 4 + 2),
        (TCP, "NEVER(Bad) [T= SYSTEM(false)", 1, 13 + 1),
        (TCP, "NEVER(Bad) [T= SYSTEM(false)", 2, 12 + 1),
        (RING, "NEVER({| two_tokens |}) [T= RING(6, {1, 3, 5}, false)", 5, 14 + 1),
        (RING, "NEVER({| two_tokens |}) [T= RING(4, {1, 3}, true)", 5, 4 + 1),
    ];
    for (spec, assertion, capacity, events) in rows {
        assert_eq!(fails(spec, assertion, &format!("CAPACITY={capacity}")).len(), events, "{spec}: {assertion}");
    }
}

#[test]
fn a_channel_of_the_ring_holds_four_messages_and_never_five() {
    let gauged = "NEVER({| full |}) [T= SYSTEM [| {| put, get |} |] (||| i : {0..3} @ GAUGE(i, 0))";
    fails(RING, gauged, "CAPACITY=4");
    assert_eq!(holds(RING, gauged, "CAPACITY=5")["visited_states"], 166);
}

#[test]
fn the_ring_is_safe_if_one_peer_listens_for_an_alarm_on_the_wrong_channel() {
    let peer = "let EMPTY = get.2.Alarm -> EMPTY [] get.2.Token -> HOLDING
        HOLDING = put.3.Alarm -> (PASS [] LISTEN(1)) [] LISTEN(2)
        LISTEN(c) = get.c.Alarm -> PASS [] get.2.Token -> two_tokens.3 -> STOP
        PASS = put.3.Token -> EMPTY
        within HOLDING";
    let peers = format!("(||| i : {{0..2}} @ PEER(4, i, i == 1, false)) ||| ({peer})");
    let assertion = format!("NEVER({{| two_tokens |}}) [T= ({peers}) [| {{| put, get |}} |] CHANNELS(4)");
    assert_eq!(holds(RING, &assertion, "CAPACITY=6")["visited_states"], 174);
}

#[test]
fn the_lines_that_the_manual_names_are_assertions() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/case-studies.md")).unwrap();
    let places: Vec<_> = page.split_whitespace().filter_map(|word| word.split_once(".csp:")).collect();
    assert!(!places.is_empty());
    for (spec, line) in places {
        let text = fs::read_to_string(format!("{ROOT}/{spec}.csp")).unwrap();
        let line = text.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap();
        assert!(line.starts_with("assert ") && !line.starts_with("assert not"), "{spec}.csp: {line}");
    }
}

#[test]
fn retransmission_works_exactly_when_its_three_timers_are_long_enough() {
    let names = ["MAX", "TD", "T1", "TR", "SYNC"];
    let conditions =
        |[max, td, t1, tr, sync]: [i64; 5]| [t1 > 2 * td, tr >= 2 * max * t1 + 3 * td, sync > tr + td - t1];
    let grids = ["MAX=1 TD=10 T1=20..22 TR=71..74 SYNC=60..63", "MAX=2 TD=3 T1=6,7 TR=36,37 SYNC=33..35"];
    let check = (RETRANSMISSION, "SERVICE [TW= SYSTEM");
    assert_straddles(&grids.map(|grid| sweep(check, &format!("N=2 {grid}"), names, conditions)).concat(), 0..3);
}

#[test]
fn retransmission_costs_the_same_at_any_scale() {
    let [small, large] = ["TD=100", "TD=1000000000"].map(|delay| holds(RETRANSMISSION, "SERVICE [FW= SYSTEM", delay));
    assert_eq!((&small["engine"], &small["visited_states"]), (&"zones".into(), &large["visited_states"]));
    let response = "SYSTEM :[bounded response]: ({| submit |}, {| confirm |})";
    assert_eq!(holds(RETRANSMISSION, response, "TD=10")["worst_latency"], 187);
}

#[test]
fn the_pacemaker_races_exactly_when_an_echo_can_outlast_the_refractory_period() {
    let (check, grid) = ((PACEMAKER, "PULSE(TPVARP) :[deadlock free]"), "TPVARP=149..151,199..201 ECHO_MAX=150,200");
    assert_straddles(&sweep(check, grid, ["TPVARP", "ECHO_MAX"], |[refractory, echo]| [refractory > echo]), [0]);
    let unlimited = "AT_LEAST(TURI) ||| Others [T= WITH_ANY_HEART(PACEMAKER(0, TPVARP))";
    assert_eq!(fails(PACEMAKER, unlimited, ""), ["atrium", "as", "vp"]);
}

#[test]
fn the_last_message_on_the_bus_waits_longest_at_its_second_instance() {
    for (message, microseconds) in [(0, 2000), (1, 3000), (2, 3500)] {
        let response = format!("SYSTEM :[bounded response]: ({{queue.{message}}}, {{sent.{message}}})");
        assert_eq!(holds(CAN, &response, "U=1000000")["worst_latency"], microseconds * 1000);
    }
    let trace = fails(CAN, "SYSTEM :[bounded response]: ({queue.2}, {sent.2}, 3 * U)", "");
    assert!(trace.iter().any(|event| event == "sent.2"), "{trace:?}");
}

#[test]
fn the_alarm_is_in_time_exactly_when_polling_and_the_network_take_two_seconds_at_most() {
    let (check, grid) =
        ((ALARM, "ARCHITECTURE [F= SYSTEM"), "U=1000000 POLL=500000,1000000 NET=1000000,1000001,1500000,1500001");
    assert_straddles(&sweep(check, grid, ["U", "POLL", "NET"], |[second, poll, net]| [poll + net <= 2 * second]), [0]);
}
