//! What a Lease remembers under `--resume`: how far each controller's work has got.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, PoisonError};

use k8s_openapi::api::coordination::v1::Lease;
use keyq_kube::Progress;
use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tracing::warn;

const ANNOTATION: &str = "keyq.dev/resume";

/// Each controller's mark, by its name.
pub(super) type ByController = BTreeMap<String, String>;

/// The annotation's value.
#[derive(Deserialize, Serialize)]
struct Stored {
    /// The Lease's uid. A copy from a backup has another, and its versions are another cluster's.
    uid: Option<String>,
    /// The Lease's `leaseTransitions`. A holder that keeps no marks leaves the annotation as it is,
    /// but counts this up.
    transitions: Option<i32>,
    marks: ByController,
}

/// The marks of one spell of holding one Lease.
pub(crate) struct Marks {
    /// What the last holder left, or why that is not trusted.
    found: Result<ByController, &'static str>,
    resumed: Mutex<Vec<(String, Progress)>>,
    /// etcd was restored under this holder, whose versions are now of a past that never was.
    void: AtomicBool,
    /// A controller has resumed, and the Lease may have no mark for it yet.
    pub(super) news: Notify,
}

impl Marks {
    /// From a Lease as it was before this replica took it.
    pub(super) fn left_on(lease: &Lease) -> Self {
        let read = |text: &String| match serde_json::from_str::<Stored>(text) {
            Err(_) => Err("the Lease's marks cannot be read"),
            Ok(stored) if stored.marks.is_empty() => Ok(stored.marks),
            Ok(stored) if stored.uid != lease.uid() => Err("the marks are another Lease's"),
            Ok(stored) if stored.transitions != transitions(lease) => {
                Err("a replica that keeps no marks has held the Lease since")
            }
            Ok(stored) => Ok(stored.marks),
        };
        let found = lease.annotations().get(ANNOTATION).map_or(Ok(ByController::new()), read);
        Self { found, resumed: Mutex::default(), void: false.into(), news: Notify::new() }
    }

    /// The mark that the last holder left for a controller, or why none is trusted.
    pub(crate) fn left_for(&self, controller: &str) -> Result<Option<&str>, &'static str> {
        let found = self.found.as_ref().map_err(|why| *why)?;
        Ok(found.get(controller).map(String::as_str))
    }

    /// From now on the controller's mark is this one's.
    pub(crate) fn follow(&self, controller: &str, progress: Progress) {
        self.resumed().push((controller.into(), progress));
        self.news.notify_one();
    }

    /// A controller that has not resumed yet keeps the mark that it was left.
    pub(super) fn now(&self) -> ByController {
        if self.void.load(SeqCst) {
            return ByController::new();
        }
        let mut all = self.found.clone().unwrap_or_default();
        let resumed = self.resumed();
        all.extend(resumed.iter().filter_map(|(name, it)| Some((name.clone(), it.mark()?))));
        all
    }

    /// Takes the Lease before and after a renewal. Its version goes down only in a restore.
    pub(super) fn renewed(&self, before: &Lease, after: &Lease) {
        let version = |lease: &Lease| lease.resource_version()?.parse::<u64>().ok();
        if version(before).zip(version(after)).is_some_and(|(before, after)| after < before) {
            warn!(lease = after.name_any(), "etcd was restored, so this holder leaves no marks");
            self.void.store(true, SeqCst);
            self.news.notify_one();
        }
    }

    /// Leaves pending events to the next holder. It must come before the shard is closed.
    pub(super) fn close(&self) {
        self.resumed().iter().for_each(|(_, progress)| progress.close());
    }

    fn resumed(&self) -> MutexGuard<'_, Vec<(String, Progress)>> {
        self.resumed.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Puts marks on a Lease whose spec is ready to be written.
pub(super) fn write(lease: &mut Lease, marks: Option<&ByController>) {
    if let Some(marks) = marks.cloned() {
        let stored = Stored { uid: lease.uid(), transitions: transitions(lease), marks };
        lease.annotations_mut().insert(ANNOTATION.into(), serde_json::json!(stored).to_string());
    }
}

fn transitions(lease: &Lease) -> Option<i32> {
    lease.spec.as_ref()?.lease_transitions
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn left(uid: &str, transitions: i32, annotation: &str) -> Result<Option<String>, &'static str> {
        let metadata = json!({"uid": uid, "annotations": {ANNOTATION: annotation}});
        let lease = json!({"metadata": metadata, "spec": {"leaseTransitions": transitions}});
        let marks = Marks::left_on(&serde_json::from_value(lease).unwrap());
        marks.left_for("web").map(|mark| mark.map(Into::into))
    }

    #[test]
    fn marks_are_trusted_only_on_their_own_lease_and_from_its_last_holder() {
        let stored = r#"{"uid":"a","transitions":3,"marks":{"web":"17@0f"}}"#;
        assert_eq!(left("a", 3, stored), Ok(Some("17@0f".into())));
        assert!(left("b", 3, stored).unwrap_err().contains("another Lease"));
        assert!(left("a", 4, stored).unwrap_err().contains("keeps no marks"));
        assert!(left("a", 3, "{").unwrap_err().contains("cannot be read"));
    }

    #[test]
    fn a_holder_that_lives_through_a_restore_leaves_no_marks() {
        let at = |version: &str| {
            let mut lease = Lease::default();
            lease.metadata.resource_version = Some(version.into());
            write(&mut lease, Some(&[("web".into(), "17@0f".into())].into()));
            lease
        };
        let marks = Marks::left_on(&at("99"));
        marks.renewed(&at("99"), &at("100"));
        assert_eq!(marks.now().len(), 1);
        marks.renewed(&at("100"), &at("12"));
        assert!(marks.now().is_empty());
    }
}
