//! Writes a program that compiles only while a release's public items are there, unchanged.
//!
//! `pin-items FOLDER JSON...` reads rustdoc's JSON of each crate, and writes one module for each
//! into the folder. `scripts/pin-release` runs it.

mod names;
mod pins;
mod syntax;

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use rustdoc_types::{Crate, FORMAT_VERSION};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let folder = arguments.next().ok_or("usage: pin-items FOLDER JSON...")?;
    let read = |file: PathBuf| load(&file).map_err(|error| format!("{}: {error}", file.display()));
    let crates = arguments.map(read).collect::<Result<Vec<_>, _>>()?;

    let names = names::Names::new(&crates);
    let mut modules = String::from("//! Written by scripts/pin-release. Do not edit.\n\n");
    fs::create_dir_all(&folder)?;
    for krate in &crates {
        let name = names::name(&krate.index[&krate.root]);
        fs::write(folder.join(format!("{name}_items.rs")), pins::module(krate, &names))?;
        modules += &format!("#[rustfmt::skip]\nmod {name}_items;\n");
    }
    Ok(fs::write(folder.join("mod.rs"), modules)?)
}

fn load(file: &PathBuf) -> Result<Crate, Box<dyn Error>> {
    let json: serde_json::Value = serde_json::from_slice(&fs::read(file)?)?;
    let version = &json["format_version"];
    if *version != FORMAT_VERSION {
        return Err(format!("format {version} needs rustdoc-types 0.{version}").into());
    }
    Ok(serde_json::from_value(json)?)
}
