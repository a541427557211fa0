//! The prompt through a real pseudo-terminal: completion, history and Ctrl-C.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use nix::libc;
use nix::pty::{Winsize, openpty};
use tempfile::TempDir;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

const SCRIPT: &str = "
channel coin, refund
Vending = coin -> refund -> Vending
Counter(n) = coin -> Counter(n + 1)
assert Counter(0) :[deadlock free]
";

struct Terminal {
    child: Child,
    keyboard: File,
    screen: Receiver<u8>,
}

impl Terminal {
    fn open(home: &Path) -> Terminal {
        let pty = openpty(&Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_tcsp"));
        command.args(["repl", "shop.csp", "--threads", "1"]).current_dir(home);
        command.env("TERM", "xterm").env("NO_COLOR", "1").env("HOME", home).env_remove("XDG_STATE_HOME");
        command.stdin(pty.slave.try_clone().unwrap()).stdout(pty.slave.try_clone().unwrap()).stderr(pty.slave);
        // Ctrl-C reaches only a process whose controlling terminal this is.
        // SAFETY: both are system calls that touch no memory, and so may be made between fork and exec.
        unsafe {
            command.pre_exec(|| match libc::setsid() >= 0 && libc::ioctl(0, libc::TIOCSCTTY as _, 0) >= 0 {
                true => Ok(()),
                false => Err(std::io::Error::last_os_error()),
            });
        }
        let (keyboard, (sender, screen)) = (File::from(pty.master), mpsc::channel());
        let output = std::io::BufReader::new(keyboard.try_clone().unwrap());
        std::thread::spawn(move || output.bytes().map_while(Result::ok).try_for_each(|byte| sender.send(byte)));
        let mut terminal = Terminal { child: command.spawn().unwrap(), keyboard, screen };
        terminal.press("", &["shop.csp>"]);
        terminal
    }

    /// Each exchange ends at a prompt, since keys pressed before one appears are not the editor's.
    fn press(&mut self, keys: &str, answers: &[&str]) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        let mut shown = Vec::new();
        for answer in answers {
            while !shown.ends_with(answer.as_bytes()) {
                let byte = self.screen.recv_timeout(PATIENCE);
                shown.push(byte.unwrap_or_else(|_| panic!("no {answer:?} in {:?}", String::from_utf8_lossy(&shown))));
            }
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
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
    assert!(terminal.child.wait().unwrap().success());

    std::fs::write(home.path().join("shop.csp"), SCRIPT).unwrap();
    Terminal::open(home.path()).press("\x1b[A\r", &["2468", "shop.csp>"]);
}

#[test]
fn control_characters_in_a_script_or_its_name_cannot_steer_the_terminal() {
    let (folder, name) = (TempDir::new().unwrap(), "\x1b[2J.csp");
    let script =
        "channel say : {\"\x1b[2J\x07\"}\nP(s) = say!s -> STOP\nQ = P(\"\x1b[2J\x07\") ||| STOP\nassert STOP [T= Q";
    std::fs::write(folder.path().join(name), script).unwrap();
    let input = folder.path().join("input");
    std::fs::write(&input, ":run\n:debug\n\ntrace\ndone\n:graph Q\nQ\n:probe Q\n1\nsave\n\x1b[2J\n").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tcsp"));
    command.args(["repl", "--echo", name]).current_dir(&folder).env("NO_COLOR", "1").stdin(File::open(input).unwrap());
    let output = command.output().unwrap();
    let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(shown.contains("Step 1 of 1: say.") && shown.contains("has trace"), "{shown}");
    assert!(!shown.contains(['\x1b', '\x07']), "{shown:?}");
}
