//! The machine that a figure was taken on.

use std::fs;
use std::process::Command;

use crate::figure::Figure;
use crate::path;

/// The machines behind some figures, in the order of their first figure. A letter names each.
pub struct Machines<'a>(Vec<&'a str>);

impl<'a> Machines<'a> {
    pub fn of(figures: &'a [Figure]) -> Self {
        let mut machines = Vec::new();
        for figure in figures {
            if !machines.contains(&figure.machine.as_str()) {
                machines.push(&figure.machine);
            }
        }
        Self(machines)
    }

    /// The letter of a figure's machine.
    pub fn letter(&self, figure: &Figure) -> char {
        let mut lettered = ('A'..).zip(&self.0);
        lettered.find(|(_, machine)| **machine == figure.machine).map_or('?', |(letter, _)| letter)
    }

    /// A line for each machine.
    pub fn legend(&self) -> impl Iterator<Item = String> {
        ('A'..).zip(&self.0).map(|(letter, machine)| format!("Machine {letter}: {machine}."))
    }
}

/// This machine, with the versions of the compiler and the peers.
pub fn describe() -> String {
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
        "{} cores of {}{virtual_machine}. Rust {}; kube-runtime {}, client-go {}, controller-runtime {}",
        harness::Plan::cores(),
        after(&cpu, "model name"),
        String::from_utf8_lossy(&rustc).split(' ').nth(1).unwrap_or("unknown"),
        after(kube, "version =").trim_matches('"'),
        after(&go_mod, "k8s.io/client-go v"),
        after(&go_mod, "sigs.k8s.io/controller-runtime v"),
    )
}
