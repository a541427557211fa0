//! The prompt through a real pseudo-terminal: completion, history and Ctrl-C.

use std::path::Path;
use std::process::Command;

use rexpect::session::{PtySession, spawn_command};
use tempfile::TempDir;

/// Only a test that fails waits this long.
const PATIENCE_MILLIS: u64 = 60_000;

const SCRIPT: &str = "
channel coin, refund
Vending = coin -> refund -> Vending
Counter(n) = coin -> Counter(n + 1)
assert Counter(0) :[deadlock free]
";

struct Terminal(PtySession);

impl Terminal {
    fn open(home: &Path) -> Terminal {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tcsp"));
        command.args(["repl", "shop.csp"]).current_dir(home).env("TERM", "xterm").env("NO_COLOR", "1");
        command.env("HOME", home).env_remove("XDG_STATE_HOME");
        let mut terminal = Terminal(spawn_command(command, Some(PATIENCE_MILLIS)).unwrap());
        terminal.see(&["shop.csp>"]);
        terminal
    }

    fn see(&mut self, texts: &[&str]) {
        texts.iter().for_each(|text| drop(self.0.exp_string(text).unwrap()));
    }

    /// Each exchange ends at a prompt, since keys pressed before one appears are not the editor's.
    fn press(&mut self, keys: &str, answers: &[&str]) {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self.see(answers);
    }
}

#[test]
fn completion_history_and_interruption_work_at_a_terminal() {
    let home = TempDir::new().unwrap();
    std::fs::write(home.path().join("shop.csp"), SCRIPT).unwrap();
    let mut terminal = Terminal::open(home.path());
    terminal.press("price = 40\r", &["\n", "shop.csp>"]);

    terminal.press(":ty\t Ven\t\r", &["Vending :: Proc", "shop.csp>"]);
    terminal.press(":probe Vending\r", &["Step 0", "probe>"]);
    terminal.press("co\t\r", &["Step 1: coin", "probe>"]);
    terminal.press("\x04", &["shop.csp>"]);

    terminal.press("price + (\r", &["......"]);
    terminal.press("half typed\x03", &["\n", "shop.csp>"]);
    terminal.press(":run 0\r", &["MiB"]);
    terminal.press("\x03", &["inconclusive", "interrupted", "shop.csp>"]);
    terminal.press("price + 2\r", &["42", "shop.csp>"]);
    terminal.press("\x1b[A\r", &["42", "shop.csp>"]);

    std::fs::remove_file(home.path().join("shop.csp")).unwrap();
    terminal.press("1234 * 2\r", &["2468", "shop.csp*>"]);
    terminal.press("\x04", &[]);
    terminal.0.exp_eof().unwrap();

    std::fs::write(home.path().join("shop.csp"), SCRIPT).unwrap();
    Terminal::open(home.path()).press("\x1b[A\r", &["2468", "shop.csp>"]);
}
