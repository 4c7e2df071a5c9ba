//! Reads a configuration file, and finds everything that is wrong with it in one pass.
//!
//! Each block of the file has a module, which holds its table of fields, the checked value that
//! it becomes, and the function from one to the other. [`crate::compile`] takes over from there.

// Each group of modules imports only from those above it.
mod blocks;
pub(crate) mod conditions;
pub(crate) mod names;
pub(crate) mod siblings;

pub(crate) mod gates;
pub(crate) mod kinds;
pub(crate) mod queue;

pub(crate) mod plan;
pub(crate) mod selection;

pub(crate) mod watches;

pub(crate) mod operator_box;

pub(crate) mod controller;

mod advice;
pub(crate) mod placement;

mod katalog;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use self::controller::Controller;
use crate::yaml;
use crate::yaml::diagnostic::{Diagnostic, Place, Report};

/// A configuration that has been checked and compiled.
///
/// ```
/// use keyq_operator::Config;
///
/// let yaml = "spec: {crds: {pods: {apiTypes: {kind: Pod}, namspace: shop}}}";
/// let error = Config::read("pods.yaml", yaml.as_bytes()).unwrap_err();
/// assert_eq!(error.diagnostics()[0].help(), Some("did you mean `namespace`?"));
/// ```
pub struct Config {
    /// In file order, the disabled ones too.
    pub(crate) declared: Vec<Controller>,
    warnings: Vec<Diagnostic>,
}

impl Config {
    /// Loads a file. A `crdFile` in it is found from that file's folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let report = Report::new(path.display().to_string());
        match File::open(path) {
            Ok(file) => Self::check(file, path.parent().unwrap_or(path), report),
            Err(error) => {
                report.error(Place::default(), format_args!("cannot read the file: {error}"));
                Err(ConfigError(report.finish()))
            }
        }
    }

    /// Loads YAML from anywhere, calling it `name` in diagnostics. A `crdFile` in it is found
    /// from the working directory.
    pub fn read(name: &str, yaml: impl Read) -> Result<Self, ConfigError> {
        Self::check(yaml, Path::new(""), Report::new(name))
    }

    fn check(yaml: impl Read, folder: &Path, report: Report) -> Result<Self, ConfigError> {
        let declared = yaml::parse(yaml, &report)
            .and_then(|documents| katalog::read(&documents, folder, &report))
            .unwrap_or_default();
        let found = report.finish();
        match found.iter().any(Diagnostic::is_error) {
            true => Err(ConfigError(found)),
            false => Ok(Self { declared, warnings: found }),
        }
    }

    /// What loaded, but deserves a look.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// A JSON Schema of the file, for editors.
    pub(crate) fn schema() -> serde_json::Value {
        katalog::KATALOG.schema()
    }

    /// The enabled controllers, in file order.
    pub(crate) fn controllers(&self) -> impl Iterator<Item = &Controller> {
        self.declared.iter().filter(|controller| controller.enabled)
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.controllers().map(|controller| &controller.name).collect();
        f.debug_struct("Config").field("controllers", &names).finish_non_exhaustive()
    }
}

/// Why a configuration did not load. It prints one diagnostic to a line.
#[derive(Debug)]
pub struct ConfigError(Vec<Diagnostic>);

impl ConfigError {
    /// Every error and warning, in file order.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.0.iter().enumerate() {
            if index > 0 {
                f.write_str("\n")?;
            }
            diagnostic.fmt(f)?;
        }
        Ok(())
    }
}

impl std::error::Error for ConfigError {}
