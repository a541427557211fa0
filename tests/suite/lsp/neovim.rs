//! The server under a real client. This runs when `TCSP_NEOVIM` names Neovim.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::program::{Folder, Run};

/// Works the editor as a user would, and prints what it saw.
const USER: &str = include_str!("user.lua");

#[test]
fn neovim_gets_errors_hover_definition_rename_and_a_verdict() {
    let Some(neovim) = std::env::var_os("TCSP_NEOVIM") else { return };
    let folder = Folder::with(&[
        (
            "main.csp",
            "\u{FEFF}include \"sizes.csp\"\r\nchannel c : {0..N}\r\nP = {- é😀 -} c!N -> Q\r\nassert P :[deadlock free]\r\n",
        ),
        ("sizes.csp", "\u{FEFF}{- 😀 -} N = 2 + 1\n"),
        ("user.lua", USER),
    ]);
    let mut command = Command::new(neovim);
    command.args(["--headless", "--clean", "-n", "main.csp", "-c", "luafile user.lua"]).current_dir(folder.path(""));
    for variable in ["XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"] {
        command.env(variable, folder.path("home"));
    }
    let seen = Run::of(command.env("TCSP", Path::new(env!("CARGO_BIN_EXE_tcsp")))).exits(0).json();
    assert_eq!(seen["error"], json!({ "text": "Q", "message": "`Q` is not defined" }));
    assert_eq!(seen["hover"], json!(["N :: Int", "N = 3"]));
    assert_eq!(seen["definition"], json!({ "file": "sizes.csp", "text": "N = 2 + 1" }));
    assert!(seen["verdict"].as_str().is_some_and(|text| text.contains("c.3")), "{seen}");
    assert_eq!(folder.read("sizes.csp"), "\u{FEFF}{- 😀 -} Size = 2 + 1\n");
    assert!(folder.read("main.csp").contains("{0..Size}\r\nP = {- é😀 -} c!Size -> STOP\r\n"));
}
