//! The command line.

use std::path::PathBuf;

use lexopt::prelude::*;

use crate::Result;
use crate::catalog::{self, Group, Workload};

const HELP: &str = "\
Measures keyq against its peers, and sets the ratios beside their targets.

Usage: scripts/compare [OPTIONS]

  -w, --workload A,B  only these workloads, or the groups queue, operator, cluster, instructions
                      (default: queue,operator)
  -s, --subject A,B   only these subjects; no other is built
      --quick         a tenth of the size, and fewer runs
      --size N        N times the usual size
      --runs N        runs of each subject, for the median
      --json          one line for each figure, in place of the tables
      --build-only    build, and run nothing
      --no-build      run what is already built
      --from FILE     take the figures from an earlier --json, and run nothing
      --publish       put the figures into docs/benchmarks.md and its chart
      --list          name the workloads and their subjects

Exit status: 0 even when a target is missed, 1 when a run fails its check, 2 for bad usage.";

pub struct Options {
    /// The chosen workloads, each with only its chosen subjects.
    pub workloads: Vec<Workload>,
    pub quick: bool,
    pub size: f64,
    pub runs: Option<usize>,
    pub json: bool,
    pub build: bool,
    pub run: bool,
    pub from: Option<PathBuf>,
    pub publish: bool,
}

impl Options {
    pub fn parse(mut parser: lexopt::Parser) -> Result<Self> {
        let mut options = Self {
            workloads: Vec::new(),
            quick: false,
            size: 1.0,
            runs: None,
            json: false,
            build: true,
            run: true,
            from: None,
            publish: false,
        };
        let (mut workloads, mut subjects, mut size) = (Vec::new(), Vec::new(), None);
        while let Some(argument) = parser.next()? {
            match argument {
                Short('w') | Long("workload") => workloads.extend(names(&mut parser)?),
                Short('s') | Long("subject") => subjects.extend(names(&mut parser)?),
                Long("quick") => options.quick = true,
                Long("size") => size = Some(parser.value()?.parse()?),
                Long("runs") => options.runs = Some(parser.value()?.parse()?),
                Long("json") => options.json = true,
                Long("build-only") => options.run = false,
                Long("no-build") => options.build = false,
                Long("from") => options.from = Some(parser.value()?.into()),
                Long("publish") => options.publish = true,
                Long("list") => print_and_exit(&list()),
                Short('h') | Long("help") => print_and_exit(HELP),
                _ => return Err(argument.unexpected().into()),
            }
        }
        options.size = size.unwrap_or(if options.quick { 0.1 } else { 1.0 });
        if !(0.01..=100.0).contains(&options.size) {
            return Err("--size must be from 0.01 to 100".into());
        }
        if options.runs == Some(0) {
            return Err("--runs must be at least 1".into());
        }
        if options.publish && !(options.size == 1.0 && subjects.is_empty() || options.size == 10.0)
        {
            return Err("--publish needs every subject at the usual size, or --size 10".into());
        }
        options.workloads = choose(&workloads, &subjects)?;
        Ok(options)
    }
}

fn names(parser: &mut lexopt::Parser) -> Result<Vec<String>> {
    Ok(parser.value()?.string()?.split(',').map(String::from).collect())
}

fn print_and_exit(text: &str) -> ! {
    println!("{text}");
    std::process::exit(0)
}

fn list() -> String {
    let line = |workload: &Workload| {
        let subjects: Vec<_> = workload.subjects.iter().map(|subject| subject.name).collect();
        format!("{:17} {}\n{:17}   {}", workload.name, workload.what, "", subjects.join(", "))
    };
    catalog::workloads().iter().map(line).collect::<Vec<_>>().join("\n")
}

fn choose(workloads: &[String], subjects: &[String]) -> Result<Vec<Workload>> {
    let mut all = catalog::workloads();
    let named = |workload: &Workload, name: &String| {
        workload.name == name || workload.group().name() == name
    };
    if let Some(unknown) =
        workloads.iter().find(|name| !all.iter().any(|workload| named(workload, name)))
    {
        return Err(format!("no workload is called {unknown:?}; --list names them").into());
    }
    let known = |name: &String| {
        all.iter().flat_map(|workload| &workload.subjects).any(|subject| subject.name == name)
    };
    if let Some(unknown) = subjects.iter().find(|name| !known(name)) {
        return Err(format!("no subject is called {unknown:?}; --list names them").into());
    }
    all.retain_mut(|workload| {
        workload.subjects.retain(|subject| {
            subjects.is_empty() || subjects.iter().any(|name| subject.name == name)
        });
        let by_default =
            workloads.is_empty() && matches!(workload.group(), Group::Queue | Group::Operator);
        !workload.subjects.is_empty()
            && (by_default || workloads.iter().any(|name| named(workload, name)))
    });
    if all.is_empty() {
        Err("none of those subjects takes part in those workloads".into())
    } else {
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options> {
        Options::parse(lexopt::Parser::from_args(line.split(' ')))
    }

    #[test]
    fn filters_leave_only_the_named_pairs() {
        let chosen = parse("-w cycle,gated -s mutex").unwrap().workloads;
        let pairs: Vec<_> =
            chosen.iter().flat_map(|w| w.subjects.iter().map(|s| (w.name, s.name))).collect();
        assert_eq!(pairs, [("cycle", "mutex")]);
    }

    #[test]
    fn bad_usage_names_its_cause() {
        for (line, cause) in [
            ("-w cycel", "cycel"),
            ("-s mutx", "mutx"),
            ("-w gated -s mutex", "takes part"),
            ("--size NaN", "--size"),
            ("--runs 0", "--runs"),
            ("--quick --publish", "--publish"),
        ] {
            assert!(parse(line).err().unwrap().to_string().contains(cause), "{line}");
        }
    }
}
