//! Generates the parser from the grammar, and a digest of the source by which the processes of a cluster know each other.

use std::error::Error;

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

const SOURCE: [&str; 2] = ["grammar", "src"];

fn main() -> Result<(), Box<dyn Error>> {
    SOURCE.iter().for_each(|folder| println!("cargo:rerun-if-changed={folder}"));
    println!("cargo:rustc-env=TCSP_SOURCE_DIGEST={}", source_digest()?);
    lalrpop::Configuration::new().set_in_dir("grammar").set_out_dir(std::env::var("OUT_DIR")?).process()
}

fn source_digest() -> Result<String, Box<dyn Error>> {
    let mut digest = Sha256::new();
    for entry in SOURCE.iter().flat_map(|folder| WalkDir::new(folder).sort_by_file_name()) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "rs" || extension == "lalrpop") {
            digest.update(std::fs::read(path)?);
        }
    }
    Ok(digest.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect())
}
