//! Rewrites the generated parts of `docs/benchmarks.md`, and its chart, from the published figures.

use std::fs;
use std::process::Command;

use super::{chart, growth, losses, measured, subjects, targets};
use crate::catalog::{self, Group, Workload};
use crate::figure::{self, Figure};
use crate::{Result, path};

/// New figures replace those of their own workloads, so each ratio still comes from one run.
pub fn publish(new: Vec<Figure>) -> Result<()> {
    if new.iter().any(|figure| figure.size != 1.0 && figure.size != 10.0) {
        return Err("only figures of the usual size, or ten times that, can be published".into());
    }
    let (published, page) = (path("results.jsonl"), path("../docs/benchmarks.md"));
    let mut figures = if published.exists() { figure::read(&published)? } else { Vec::new() };
    figures.retain(|old| {
        new.iter().all(|figure| (&figure.workload, figure.size) != (&old.workload, old.size))
    });
    figures.extend(new);
    let workloads = catalog::workloads();
    figures.sort_by_key(|figure| {
        workloads.iter().position(|workload| workload.name == figure.workload)
    });

    let lines = figure::lines(&figures);
    let (figures, tenfold): (Vec<_>, Vec<_>) =
        figures.into_iter().partition(|figure| figure.size == 1.0);

    let mut text =
        fs::read_to_string(&page).map_err(|error| format!("{}: {error}", page.display()))?;
    text = replace(&text, "machine", &machine())?;
    text = replace(&text, "targets", &targets(&workloads, &figures).markdown())?;
    text = replace(&text, "losses", &losses(&workloads, &figures).markdown())?;
    text = replace(&text, "tenfold", &growth(&workloads, &figures, &tenfold).markdown())?;
    for group in [Group::Queue, Group::Operator, Group::Cluster, Group::Instructions] {
        let members = workloads
            .iter()
            .filter(|workload| workload.group() == group && measured(workload, &figures));
        let sections: Vec<String> = members.map(|workload| section(workload, &figures)).collect();
        text = replace(&text, group.name(), &sections.join("\n"))?;
    }
    fs::write(page, text)?;
    fs::write(path("../docs/benchmarks.svg"), chart::draw(&workloads, &figures))?;
    Ok(fs::write(published, lines)?)
}

fn section(workload: &Workload, figures: &[Figure]) -> String {
    format!(
        "**`{}`**: {}.\n\n{}",
        workload.name,
        workload.what,
        subjects(workload, figures).markdown()
    )
}

/// Replaces what stands between `<!-- NAME -->` and `<!-- /NAME -->`.
fn replace(text: &str, name: &str, content: &str) -> Result<String> {
    let (open, close) = (format!("<!-- {name} -->"), format!("<!-- /{name} -->"));
    let parts = text
        .split_once(&open)
        .and_then(|(before, rest)| Some((before, rest.split_once(&close)?.1)));
    let (before, after) =
        parts.ok_or_else(|| format!("docs/benchmarks.md lacks {open} and {close}"))?;
    Ok(format!("{before}{open}\n\n{content}\n{close}{after}"))
}

fn machine() -> String {
    let read = |file| fs::read_to_string(file).unwrap_or_default();
    let after = |text: &str, label: &str| {
        let value = text.lines().find_map(|line| line.trim_start().strip_prefix(label));
        value.map_or("unknown", |value| value.trim_start_matches([' ', '\t', ':'])).to_owned()
    };
    let cpu = read("/proc/cpuinfo".into());
    let virtual_machine =
        if after(&cpu, "flags").contains("hypervisor") { ", a virtual machine" } else { "" };
    let rustc = Command::new("rustc")
        .arg("--version")
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    let (go_mod, lockfile) = (read(path("go/go.mod")), read(path("Cargo.lock")));
    let kube = lockfile.split_once("name = \"kube-runtime\"").map_or("", |(_, rest)| rest);
    format!(
        "{} cores of {}{virtual_machine}. Rust {}; kube-runtime {}, client-go {}, controller-runtime {}.\n",
        harness::Plan::cores(),
        after(&cpu, "model name"),
        String::from_utf8_lossy(&rustc).split(' ').nth(1).unwrap_or("unknown"),
        after(kube, "version =").trim_matches('"'),
        after(&go_mod, "k8s.io/client-go v"),
        after(&go_mod, "sigs.k8s.io/controller-runtime v"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_marked_part_is_replaced_and_doing_so_twice_changes_nothing() {
        let once = replace("a\n<!-- t -->old<!-- /t -->\nb", "t", "new\n").unwrap();
        assert_eq!(once, "a\n<!-- t -->\n\nnew\n\n<!-- /t -->\nb");
        assert_eq!(replace(&once, "t", "new\n").unwrap(), once);
        assert!(replace(&once, "other", "").is_err());
    }
}
