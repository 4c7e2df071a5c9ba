//! Rewrites the generated parts of `docs/benchmarks.md`, and its chart, from the published figures.

use std::fs;

use super::{chart, growth, losses, machine, subjects, targets};
use crate::catalog::{self, Group, Workload};
use crate::figure::{self, Figure};
use crate::machine::Machines;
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

    let machines = Machines::of(&figures);
    let (usual, tenfold): (Vec<_>, Vec<_>) =
        figures.iter().cloned().partition(|figure| figure.size == 1.0);

    let mut text =
        fs::read_to_string(&page).map_err(|error| format!("{}: {error}", page.display()))?;
    let legend: String = machines.legend().map(|line| format!("- {line}\n")).collect();
    text = replace(&text, "machine", &legend)?;
    let tables = [
        ("targets", targets(&workloads, &usual, &tenfold, &machines)),
        ("losses", losses(&workloads, &usual, &machines)),
        ("tenfold", growth(&workloads, &usual, &tenfold, &machines)),
    ];
    for (name, table) in tables {
        text = replace(&text, name, &table.markdown())?;
    }
    for group in [Group::Queue, Group::Operator, Group::Cluster, Group::Instructions] {
        let members = workloads.iter().filter(|workload| workload.group() == group);
        let sections: Vec<String> =
            members.filter_map(|workload| section(workload, &usual, &machines)).collect();
        text = replace(&text, group.name(), &sections.join("\n"))?;
    }
    fs::write(page, text)?;
    fs::write(path("../docs/benchmarks.svg"), chart::draw(&workloads, &usual, &machines))?;
    Ok(fs::write(published, figure::lines(&figures))?)
}

fn section(workload: &Workload, figures: &[Figure], machines: &Machines<'_>) -> Option<String> {
    Some(format!(
        "**`{}`**: {}. On machine {}.\n\n{}",
        workload.name,
        workload.what,
        machine(workload, figures, machines)?,
        subjects(workload, figures).markdown()
    ))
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
