//! The paths by which a user can name an item. rustdoc gives the path where it is defined, which is
//! often private.

use std::collections::HashMap;

use rustdoc_types::{Crate, Id, Item, ItemEnum};

/// Other crates' modules, by where they are defined and where users find their items.
/// The first that matches counts.
const HOMES: &[(&str, &str)] = &[
    ("clap_builder", "clap"),
    ("futures_core::future", "futures::future"),
    ("futures_core::stream", "futures::stream"),
    ("kube_client", "kube"),
    ("kube_core", "kube::core"),
    ("kube_runtime::controller", "kube::runtime::controller"),
    ("kube_runtime::finalizer", "kube::runtime::finalizer"),
    ("kube_runtime::reflector", "kube::runtime::reflector"),
    ("kube_runtime::utils", "kube::runtime::utils"),
    ("kube_runtime::watcher", "kube::runtime::watcher"),
    ("serde_core::de", "serde::de"),
    ("serde_core::ser", "serde"),
    ("serde_json", "serde_json"),
];

pub fn name(item: &Item) -> &str {
    item.name.as_deref().expect("only impls and imports have no name")
}

/// Every public path of a crate, in order, and the item that it leads to.
pub fn exports(krate: &Crate) -> Vec<(String, Id)> {
    fn walk(krate: &Crate, path: &str, module: Id, found: &mut Vec<(String, Id)>) {
        let Some(ItemEnum::Module(module)) = krate.index.get(&module).map(|item| &item.inner)
        else {
            return;
        };
        for item in module.items.iter().map(|id| &krate.index[id]) {
            let (name, id) = match &item.inner {
                ItemEnum::Use(import) => {
                    assert!(
                        !import.is_glob,
                        "{path} must name what it takes from {}",
                        import.source
                    );
                    (&*import.name, import.id.expect("no primitive type is re-exported"))
                }
                _ => (name(item), item.id),
            };
            let path = format!("{path}::{name}");
            walk(krate, &path, id, found);
            found.push((path, id));
        }
    }
    let mut found = Vec::new();
    walk(krate, name(&krate.index[&krate.root]), krate.root, &mut found);
    found.sort();
    found
}

/// For the path of each definition in the released crates, its shortest public path.
pub struct Names(HashMap<Vec<String>, String>);

impl Names {
    pub fn new(crates: &[Crate]) -> Self {
        let mut names = HashMap::new();
        for krate in crates {
            let mut exports = exports(krate);
            exports.retain(|(_, id)| krate.index.get(id).is_some_and(|item| item.crate_id == 0));
            exports.sort_by_key(|(path, _)| path.len());
            for (path, id) in exports {
                names.entry(krate.paths[&id].path.clone()).or_insert(path);
            }
        }
        Self(names)
    }

    /// `None` for an item that users cannot name, such as the seal of a trait.
    pub fn public(&self, krate: &Crate, id: Id) -> Option<String> {
        let defined = &krate.paths.get(&id)?.path;
        if defined[0].starts_with("keyq") {
            return self.0.get(defined).cloned();
        }
        let (name, module) = defined.split_last()?;
        let module = module.join("::");
        let home = HOMES.iter().find(|(start, _)| module.starts_with(start));
        Some(match (home, module.split_once("::")) {
            (Some((_, home)), _) => format!("{home}::{name}"),
            // The standard library exports most items from its top modules.
            (None, Some(("core" | "alloc" | "std", _))) => format!("std::{}::{name}", defined[1]),
            (None, _) => format!("{module}::{name}"),
        })
    }
}
