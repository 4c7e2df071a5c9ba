//! Written by scripts/pin-release. Do not edit.

use keyq_kube::Action as _;
const _: () = { fn shape(it: &mut keyq_kube::Action) { match it {
    keyq_kube::Action { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Action>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn done() -> keyq_kube::Action { <keyq_kube::Action>::done() } };
const _: () = { fn requeue(a0: std::time::Duration) -> keyq_kube::Action { <keyq_kube::Action>::requeue(a0) } };
const _: () = { fn requeue_after<'this>(a0: &'this keyq_kube::Action) -> std::option::Option<std::time::Duration> { <keyq_kube::Action>::requeue_after(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::Action>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Action>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Action>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Action>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Action>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::Backoff as _;
const _: () = { fn shape(it: &mut keyq_kube::Backoff) { match it {
    keyq_kube::Backoff { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Backoff>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn new(a0: std::time::Duration, a1: std::time::Duration) -> keyq_kube::Backoff { <keyq_kube::Backoff>::new(a0, a1) } };
const _: () = { fn multiplier(a0: keyq_kube::Backoff, a1: f64) -> keyq_kube::Backoff { <keyq_kube::Backoff>::multiplier(a0, a1) } };
const _: () = { fn jitter(a0: keyq_kube::Backoff, a1: f64) -> keyq_kube::Backoff { <keyq_kube::Backoff>::jitter(a0, a1) } };
const _: () = { fn max_attempts(a0: keyq_kube::Backoff, a1: u32) -> keyq_kube::Backoff { <keyq_kube::Backoff>::max_attempts(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::Backoff>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Backoff>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Backoff>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Backoff>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Backoff>) -> Box<impl ?Sized + std::default::Default> { it } };

use keyq_kube::Behaviour as _;
const _: () = { fn shape(it: &mut keyq_kube::Behaviour) { match it {
    keyq_kube::Behaviour { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Behaviour>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new() -> keyq_kube::Behaviour { <keyq_kube::Behaviour>::new() } };
const _: () = { fn on_threshold(a0: keyq_kube::Behaviour, a1: u8, a2: keyq_kube::Shed) -> keyq_kube::Behaviour { <keyq_kube::Behaviour>::on_threshold(a0, a1, a2) } };
const _: () = { fn on_limit(a0: keyq_kube::Behaviour, a1: keyq_kube::Shed) -> keyq_kube::Behaviour { <keyq_kube::Behaviour>::on_limit(a0, a1) } };
const _: () = { fn catch_up(a0: keyq_kube::Behaviour, a1: bool) -> keyq_kube::Behaviour { <keyq_kube::Behaviour>::catch_up(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::Behaviour>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Behaviour>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Behaviour>) -> Box<impl ?Sized + std::default::Default> { it } };

use keyq_kube::BoxError as _;
const _: () = { fn same(it: *mut keyq_kube::BoxError) -> *mut std::boxed::Box<dyn std::error::Error + std::marker::Send + std::marker::Sync> { it } };

use keyq_kube::BuildError as _;
const _: () = { fn shape(it: &mut keyq_kube::BuildError) { match it {
    keyq_kube::BuildError { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::BuildError>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_kube::BuildError>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::BuildError>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::BuildError>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::BuildError>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::BuildError>) -> Box<impl ?Sized + std::error::Error> { it } };
const _: () = { fn implements(it: Box<keyq_kube::BuildError>) -> Box<impl ?Sized + std::fmt::Display> { it } };

use keyq_kube::Builtin as _;
const _: () = { fn shape(it: &mut keyq_kube::Builtin) { match it {
    &mut keyq_kube::Builtin::GenerationChanged => {}
    &mut keyq_kube::Builtin::LabelsChanged => {}
    &mut keyq_kube::Builtin::AnnotationsChanged => {}
    &mut keyq_kube::Builtin::FinalizersChanged => {}
    &mut keyq_kube::Builtin::OwnerReferenceChanged => {}
    &mut keyq_kube::Builtin::ManagedFieldsChanged => {}
    &mut keyq_kube::Builtin::NameChanged => {}
    &mut keyq_kube::Builtin::NamespaceChanged => {}
    &mut keyq_kube::Builtin::GenerateNameChanged => {}
    &mut keyq_kube::Builtin::UidChanged => {}
    &mut keyq_kube::Builtin::ResourceVersionChanged => {}
    &mut keyq_kube::Builtin::CreationTimestampChanged => {}
    &mut keyq_kube::Builtin::DeletionGracePeriodSecondsChanged => {}
    &mut keyq_kube::Builtin::DeletionStarted => {}
    _ => {}
} } };
const _: () = { fn implements(it: Box<keyq_kube::Builtin>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { const fn constant() -> &'static [keyq_kube::Builtin] { <keyq_kube::Builtin>::ALL } };
const _: () = { fn name(a0: keyq_kube::Builtin) -> &'static str { <keyq_kube::Builtin>::name(a0) } };
const _: () = { fn from_name(a0: &str) -> std::option::Option<keyq_kube::Builtin> { <keyq_kube::Builtin>::from_name(a0) } };
const _: () = { fn test(a0: keyq_kube::Builtin, a1: &keyq_kube::object::Object, a2: &keyq_kube::object::Object) -> bool { <keyq_kube::Builtin>::test(a0, a1, a2) } };
const _: () = { fn implements(it: Box<keyq_kube::Builtin>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Builtin>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Builtin>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Builtin>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Builtin>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Builtin>) -> Box<impl ?Sized + std::hash::Hash> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Sentinel>) -> Box<impl ?Sized + std::convert::From<keyq_kube::Builtin>> { it } };

use keyq_kube::Cause as _;
const _: () = { fn shape(it: &mut keyq_kube::Cause) { match it {
    &mut keyq_kube::Cause::Create => {}
    &mut keyq_kube::Cause::Update => {}
    &mut keyq_kube::Cause::Delete => {}
    &mut keyq_kube::Cause::Watch => {}
    &mut keyq_kube::Cause::Retry => {}
    &mut keyq_kube::Cause::Requeue => {}
    &mut keyq_kube::Cause::Resync => {}
    &mut keyq_kube::Cause::CatchUp => {}
    _ => {}
} } };
const _: () = { fn implements(it: Box<keyq_kube::Cause>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { const fn constant() -> &'static [keyq_kube::Cause] { <keyq_kube::Cause>::ALL } };
const _: () = { fn as_str(a0: keyq_kube::Cause) -> &'static str { <keyq_kube::Cause>::as_str(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::Cause>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Cause>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Cause>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Cause>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Cause>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Cause>) -> Box<impl ?Sized + std::hash::Hash> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Cause>) -> Box<impl ?Sized + std::cmp::PartialOrd> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Cause>) -> Box<impl ?Sized + std::cmp::Ord> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Cause>) -> Box<impl ?Sized + serde::Serialize> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Cause>) -> Box<impl ?Sized + std::fmt::Display> { it } };

use keyq_kube::Condition as _;
const _: () = { fn implements<Own>(it: Box<Own>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + 'static> where Own: keyq_kube::Condition { it } };
const _: () = { fn object(it: &dyn keyq_kube::Condition) {  } };
const _: () = { fn holds<'this, Own>(a0: &'this Own, a1: &keyq_kube::Facts<'_>) -> std::result::Result<bool, keyq_kube::BoxError> where Own: keyq_kube::Condition { <Own as keyq_kube::Condition>::holds(a0, a1) } };
const _: () = { fn sentinels<'this, Own>(a0: &'this Own) -> &'this [std::string::String] where Own: keyq_kube::Condition { <Own as keyq_kube::Condition>::sentinels(a0) } };
const _: () = { fn describe<'this, Own>(a0: &'this Own, a1: &mut std::fmt::Formatter<'_>) -> std::fmt::Result where Own: keyq_kube::Condition { <Own as keyq_kube::Condition>::describe(a0, a1) } };
const _: () = { struct Own; impl keyq_kube::Condition for Own {
    fn holds(self: &Self, facts: &keyq_kube::Facts<'_>) -> std::result::Result<bool, keyq_kube::BoxError> { unreachable!() }
} };
const _: () = { struct Own; impl keyq_kube::Condition for Own {
    fn holds(self: &Self, facts: &keyq_kube::Facts<'_>) -> std::result::Result<bool, keyq_kube::BoxError> { unreachable!() }
    fn sentinels(self: &Self) -> &[std::string::String] { unreachable!() }
    fn describe(self: &Self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { unreachable!() }
} };
const _: () = { fn implements<F>(it: Box<F>) -> Box<impl ?Sized + keyq_kube::Condition> where F: std::ops::Fn(&keyq_kube::Facts<'_>) -> bool + std::marker::Send + std::marker::Sync + 'static { it } };

use keyq_kube::Conditions as _;
const _: () = { fn shape(it: &mut keyq_kube::Conditions) { match it {
    keyq_kube::Conditions { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Conditions>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new() -> keyq_kube::Conditions { <keyq_kube::Conditions>::new() } };
const _: () = { fn when(a0: keyq_kube::Conditions, a1: impl keyq_kube::Condition) -> keyq_kube::Conditions { <keyq_kube::Conditions>::when(a0, a1) } };
const _: () = { fn or(a0: keyq_kube::Conditions, a1: impl keyq_kube::Condition) -> keyq_kube::Conditions { <keyq_kube::Conditions>::or(a0, a1) } };
const _: () = { fn fail_policy(a0: keyq_kube::Conditions, a1: keyq_kube::FailPolicy) -> keyq_kube::Conditions { <keyq_kube::Conditions>::fail_policy(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::Conditions>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Conditions>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Conditions>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::Counters as _;
const _: () = { fn shape(it: &mut keyq_kube::Counters) { match it {
    keyq_kube::Counters { ignored: f0, over_limit: f1, spared: f2, waited: f3, catch_ups: f4, condition_errors: f5, masked: f6, panics: f7, timeouts: f8, given_up: f9, .. } => { let _: *mut u64 = f0; let _: *mut u64 = f1; let _: *mut u64 = f2; let _: *mut u64 = f3; let _: *mut u64 = f4; let _: *mut u64 = f5; let _: *mut u64 = f6; let _: *mut u64 = f7; let _: *mut u64 = f8; let _: *mut u64 = f9; }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Counters>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn total<'this>(a0: &'this keyq_kube::Counters, a1: keyq_kube::OutcomeKind) -> u64 { <keyq_kube::Counters>::total(a0, a1) } };
const _: () = { fn at<'this>(a0: &'this keyq_kube::Counters, a1: keyq_kube::Stage, a2: keyq_kube::OutcomeKind) -> u64 { <keyq_kube::Counters>::at(a0, a1, a2) } };
const _: () = { fn iter<'this>(a0: &'this keyq_kube::Counters) -> impl std::iter::Iterator<Item = (keyq_kube::Stage, keyq_kube::OutcomeKind, u64)> + use<> { <keyq_kube::Counters>::iter(a0) } };
const _: () = { fn iter<'this>(a0: &'this keyq_kube::Counters) { crate::is_send(<keyq_kube::Counters>::iter(a0)) } };
const _: () = { fn implements(it: Box<keyq_kube::Counters>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Counters>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Counters>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Counters>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Counters>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::EventMatch as _;
const _: () = { fn shape(it: &mut keyq_kube::EventMatch) { match it {
    keyq_kube::EventMatch { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::EventMatch>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn new() -> keyq_kube::EventMatch { <keyq_kube::EventMatch>::new() } };
const _: () = { fn reason(a0: keyq_kube::EventMatch, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::EventMatch { <keyq_kube::EventMatch>::reason(a0, a1) } };
const _: () = { fn action(a0: keyq_kube::EventMatch, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::EventMatch { <keyq_kube::EventMatch>::action(a0, a1) } };
const _: () = { fn event_type(a0: keyq_kube::EventMatch, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::EventMatch { <keyq_kube::EventMatch>::event_type(a0, a1) } };
const _: () = { fn reporting_controller(a0: keyq_kube::EventMatch, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::EventMatch { <keyq_kube::EventMatch>::reporting_controller(a0, a1) } };
const _: () = { fn reporting_instance(a0: keyq_kube::EventMatch, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::EventMatch { <keyq_kube::EventMatch>::reporting_instance(a0, a1) } };
const _: () = { fn regarding(a0: keyq_kube::EventMatch, a1: keyq_kube::Reference) -> keyq_kube::EventMatch { <keyq_kube::EventMatch>::regarding(a0, a1) } };
const _: () = { fn related(a0: keyq_kube::EventMatch, a1: keyq_kube::Reference) -> keyq_kube::EventMatch { <keyq_kube::EventMatch>::related(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::EventMatch>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::EventMatch>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::EventMatch>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_kube::EventMatch>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::EventMatch>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::Facts as _;
const _: () = { fn shape<'a>(it: &mut keyq_kube::Facts<'a>) { match it {
    keyq_kube::Facts { .. } => { }
} } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::Facts<'a>>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn new<'a>(a0: &'a keyq_kube::object::Object, a1: &'a keyq::Sentinels) -> keyq_kube::Facts<'a> { <keyq_kube::Facts<'a>>::new(a0, a1) } };
const _: () = { fn at<'a>(a0: keyq_kube::Facts<'a>, a1: std::time::SystemTime) -> keyq_kube::Facts<'a> { <keyq_kube::Facts<'a>>::at(a0, a1) } };
const _: () = { fn object<'a, 'this>(a0: &'this keyq_kube::Facts<'a>) -> &'a keyq_kube::object::Object { <keyq_kube::Facts<'a>>::object(a0) } };
const _: () = { fn sentinels<'a, 'this>(a0: &'this keyq_kube::Facts<'a>) -> &'a keyq::Sentinels { <keyq_kube::Facts<'a>>::sentinels(a0) } };
const _: () = { fn sentinel<'a, 'this>(a0: &'this keyq_kube::Facts<'a>, a1: &str) -> std::option::Option<&'a str> { <keyq_kube::Facts<'a>>::sentinel(a0, a1) } };
const _: () = { fn flag<'a, 'this>(a0: &'this keyq_kube::Facts<'a>, a1: &str) -> bool { <keyq_kube::Facts<'a>>::flag(a0, a1) } };
const _: () = { fn now<'a, 'this>(a0: &'this keyq_kube::Facts<'a>) -> std::time::SystemTime { <keyq_kube::Facts<'a>>::now(a0) } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::Facts<'a>>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::Facts<'a>>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::FailPolicy as _;
const _: () = { fn shape(it: &mut keyq_kube::FailPolicy) { match it {
    &mut keyq_kube::FailPolicy::Open => {}
    &mut keyq_kube::FailPolicy::Closed => {}
    _ => {}
} } };
const _: () = { fn implements(it: Box<keyq_kube::FailPolicy>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_kube::FailPolicy>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::FailPolicy>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::FailPolicy>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::FailPolicy>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_kube::FailPolicy>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::FailPolicy>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::Failure as _;
const _: () = { fn shape(it: &mut keyq_kube::Failure) { match it {
    keyq_kube::Failure { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Failure>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn retry_after(a0: keyq_kube::Failure, a1: std::time::Duration) -> keyq_kube::Failure { <keyq_kube::Failure>::retry_after(a0, a1) } };
const _: () = { fn no_retry(a0: keyq_kube::Failure) -> keyq_kube::Failure { <keyq_kube::Failure>::no_retry(a0) } };
const _: () = { fn error<'this>(a0: &'this keyq_kube::Failure) -> &'this (dyn std::error::Error + std::marker::Send + std::marker::Sync + 'static) { <keyq_kube::Failure>::error(a0) } };
const _: () = { fn implements<E>(it: Box<keyq_kube::Failure>) -> Box<impl ?Sized + std::convert::From<E>> where keyq_kube::BoxError: std::convert::From<E> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Failure>) -> Box<impl ?Sized + std::fmt::Display> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Failure>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::Gate as _;
const _: () = { fn shape(it: &mut keyq_kube::Gate) { match it {
    keyq_kube::Gate { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Gate>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new() -> keyq_kube::Gate { <keyq_kube::Gate>::new() } };
const _: () = { fn sentinels(a0: keyq_kube::Gate, a1: impl std::iter::IntoIterator<Item = impl std::convert::Into<std::string::String>>) -> keyq_kube::Gate { <keyq_kube::Gate>::sentinels(a0, a1) } };
const _: () = { fn when(a0: keyq_kube::Gate, a1: impl keyq_kube::Condition) -> keyq_kube::Gate { <keyq_kube::Gate>::when(a0, a1) } };
const _: () = { fn or(a0: keyq_kube::Gate, a1: impl keyq_kube::Condition) -> keyq_kube::Gate { <keyq_kube::Gate>::or(a0, a1) } };
const _: () = { fn fail_policy(a0: keyq_kube::Gate, a1: keyq_kube::FailPolicy) -> keyq_kube::Gate { <keyq_kube::Gate>::fail_policy(a0, a1) } };
const _: () = { fn conditions(a0: keyq_kube::Gate, a1: keyq_kube::Conditions) -> keyq_kube::Gate { <keyq_kube::Gate>::conditions(a0, a1) } };
const _: () = { fn passes<'this>(a0: &'this keyq_kube::Gate, a1: &keyq_kube::Facts<'_>, a2: bool) -> bool { <keyq_kube::Gate>::passes(a0, a1, a2) } };
const _: () = { fn implements(it: Box<keyq_kube::Gate>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Gate>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Gate>) -> Box<impl ?Sized + std::default::Default> { it } };

use keyq_kube::Intake as _;
const _: () = { fn shape(it: &mut keyq_kube::Intake) { match it {
    &mut keyq_kube::Intake::Taken => {}
    &mut keyq_kube::Intake::Ignored => {}
    &mut keyq_kube::Intake::Paused => {}
    _ => {}
} } };
const _: () = { fn implements(it: Box<keyq_kube::Intake>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Intake>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Intake>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Intake>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Intake>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Intake>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::KeyFrom as _;
const _: () = { fn shape(it: &mut keyq_kube::KeyFrom) { match it {
    keyq_kube::KeyFrom::Label { 0: f0 } => { let _: *mut std::string::String = f0; }
    keyq_kube::KeyFrom::Name { name: f0, namespace: f1 } => { let _: *mut std::string::String = f0; let _: *mut std::option::Option<std::string::String> = f1; }
    &mut keyq_kube::KeyFrom::Owner => {}
    _ => {}
} } };
const _: () = { fn implements(it: Box<keyq_kube::KeyFrom>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_kube::KeyFrom>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::KeyFrom>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::KeyFrom>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::KeyFrom>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::On as _;
const _: () = { fn shape(it: &mut keyq_kube::On) { match it {
    &mut keyq_kube::On::Create => {}
    &mut keyq_kube::On::Update => {}
    &mut keyq_kube::On::Delete => {}
    _ => {}
} } };
const _: () = { fn implements(it: Box<keyq_kube::On>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_kube::On>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::On>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::On>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::On>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::On>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::Outcome as _;
const _: () = { fn shape<'a>(it: &mut keyq_kube::Outcome<'a>) { match it {
    keyq_kube::Outcome { kind: f0, stage: f1, controller: f2, key: f3, event_id: f4, cause: f5, sentinels: f6, reason: f7, duration: f8, attempts: f9, requeued: f10, .. } => { let _: *mut keyq_kube::OutcomeKind = f0; let _: *mut keyq_kube::Stage = f1; let _: *mut &'a str = f2; let _: *mut &'a str = f3; let _: *mut u64 = f4; let _: *mut keyq_kube::Cause = f5; let _: *mut &'a keyq::Sentinels = f6; let _: *mut keyq_kube::Reason<'a> = f7; let _: *mut std::option::Option<std::time::Duration> = f8; let _: *mut u32 = f9; let _: *mut bool = f10; }
} } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::Outcome<'a>>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::Outcome<'a>>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::Outcome<'a>>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::Outcome<'a>>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::OutcomeKind as _;
const _: () = { fn shape(it: &mut keyq_kube::OutcomeKind) { match it {
    &mut keyq_kube::OutcomeKind::Filtered => {}
    &mut keyq_kube::OutcomeKind::Dropped => {}
    &mut keyq_kube::OutcomeKind::Coalesced => {}
    &mut keyq_kube::OutcomeKind::Gated => {}
    &mut keyq_kube::OutcomeKind::Reconciled => {}
    &mut keyq_kube::OutcomeKind::Failed => {}
    _ => {}
} } };
const _: () = { fn implements(it: Box<keyq_kube::OutcomeKind>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { const fn constant() -> &'static [keyq_kube::OutcomeKind] { <keyq_kube::OutcomeKind>::ALL } };
const _: () = { fn as_str(a0: keyq_kube::OutcomeKind) -> &'static str { <keyq_kube::OutcomeKind>::as_str(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::OutcomeKind>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::OutcomeKind>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::OutcomeKind>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::OutcomeKind>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::OutcomeKind>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::OutcomeKind>) -> Box<impl ?Sized + std::hash::Hash> { it } };
const _: () = { fn implements(it: Box<keyq_kube::OutcomeKind>) -> Box<impl ?Sized + std::cmp::PartialOrd> { it } };
const _: () = { fn implements(it: Box<keyq_kube::OutcomeKind>) -> Box<impl ?Sized + std::cmp::Ord> { it } };
const _: () = { fn implements(it: Box<keyq_kube::OutcomeKind>) -> Box<impl ?Sized + serde::Serialize> { it } };
const _: () = { fn implements(it: Box<keyq_kube::OutcomeKind>) -> Box<impl ?Sized + std::fmt::Display> { it } };

use keyq_kube::Ownership as _;
const _: () = { fn implements<Own>(it: Box<Own>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + 'static> where Own: keyq_kube::Ownership { it } };
const _: () = { fn object(it: &dyn keyq_kube::Ownership) {  } };
const _: () = { fn owns<'this, Own>(a0: &'this Own, a1: &str) -> bool where Own: keyq_kube::Ownership { <Own as keyq_kube::Ownership>::owns(a0, a1) } };
const _: () = { struct Own; impl keyq_kube::Ownership for Own {
    fn owns(self: &Self, key: &str) -> bool { unreachable!() }
} };
const _: () = { fn implements<F>(it: Box<F>) -> Box<impl ?Sized + keyq_kube::Ownership> where F: std::ops::Fn(&str) -> bool + std::marker::Send + std::marker::Sync + 'static { it } };

use keyq_kube::Pipeline as _;
const _: () = { fn shape(it: &mut keyq_kube::Pipeline) { match it {
    keyq_kube::Pipeline { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Pipeline>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { async fn run<'this>(a0: &'this keyq_kube::Pipeline, a1: impl keyq_kube::Reconciler) -> keyq_kube::Stopped { <keyq_kube::Pipeline>::run(a0, a1).await } };
const _: () = { fn run<'this>(a0: &'this keyq_kube::Pipeline, a1: impl Send + Sync + keyq_kube::Reconciler) { crate::is_send(<keyq_kube::Pipeline>::run(a0, a1)) } };
const _: () = { fn shutdown<'this>(a0: &'this keyq_kube::Pipeline, a1: std::time::Duration) -> () { <keyq_kube::Pipeline>::shutdown(a0, a1) } };
const _: () = { fn builder(a0: impl std::convert::Into<std::string::String>, a1: keyq_kube::informer::Source) -> keyq_kube::PipelineBuilder { <keyq_kube::Pipeline>::builder(a0, a1) } };
const _: () = { fn primary<'this>(a0: &'this keyq_kube::Pipeline, a1: &keyq_kube::informer::Change) -> keyq_kube::Intake { <keyq_kube::Pipeline>::primary(a0, a1) } };
const _: () = { fn secondary<'this>(a0: &'this keyq_kube::Pipeline, a1: usize, a2: &keyq_kube::informer::Change) -> keyq_kube::Intake { <keyq_kube::Pipeline>::secondary(a0, a1, a2) } };
const _: () = { fn trigger<'this>(a0: &'this keyq_kube::Pipeline, a1: &str) -> keyq_kube::Intake { <keyq_kube::Pipeline>::trigger(a0, a1) } };
const _: () = { fn handlers<'this>(a0: &'this keyq_kube::Pipeline) -> std::vec::Vec<std::sync::Arc<dyn keyq_kube::informer::Subscriber>> { <keyq_kube::Pipeline>::handlers(a0) } };
const _: () = { fn step<'this>(a0: &'this keyq_kube::Pipeline, a1: impl std::ops::FnMut(&keyq_kube::Request) -> std::result::Result<keyq_kube::Action, keyq_kube::Failure>) -> bool { <keyq_kube::Pipeline>::step(a0, a1) } };
const _: () = { fn adopt<'this>(a0: &'this keyq_kube::Pipeline, a1: impl std::ops::Fn(&str) -> bool) -> () { <keyq_kube::Pipeline>::adopt(a0, a1) } };
const _: () = { async fn released<'this>(a0: &'this keyq_kube::Pipeline, a1: impl std::ops::Fn(&str) -> bool) -> () { <keyq_kube::Pipeline>::released(a0, a1).await } };
const _: () = { fn released<'this>(a0: &'this keyq_kube::Pipeline, a1: impl Send + Sync + std::ops::Fn(&str) -> bool) { crate::is_send(<keyq_kube::Pipeline>::released(a0, a1)) } };
const _: () = { fn abort<'this>(a0: &'this keyq_kube::Pipeline, a1: impl std::ops::Fn(&str) -> bool) -> () { <keyq_kube::Pipeline>::abort(a0, a1) } };
const _: () = { fn name<'this>(a0: &'this keyq_kube::Pipeline) -> &'this str { <keyq_kube::Pipeline>::name(a0) } };
const _: () = { fn workers<'this>(a0: &'this keyq_kube::Pipeline) -> std::option::Option<usize> { <keyq_kube::Pipeline>::workers(a0) } };
const _: () = { fn cache<'this>(a0: &'this keyq_kube::Pipeline) -> &'this keyq_kube::informer::Store { <keyq_kube::Pipeline>::cache(a0) } };
const _: () = { fn informers<'this>(a0: &'this keyq_kube::Pipeline) -> &'this [keyq_kube::informer::Informer] { <keyq_kube::Pipeline>::informers(a0) } };
const _: () = { fn is_synced<'this>(a0: &'this keyq_kube::Pipeline) -> bool { <keyq_kube::Pipeline>::is_synced(a0) } };
const _: () = { async fn synced<'this>(a0: &'this keyq_kube::Pipeline) -> () { <keyq_kube::Pipeline>::synced(a0).await } };
const _: () = { fn synced<'this>(a0: &'this keyq_kube::Pipeline) { crate::is_send(<keyq_kube::Pipeline>::synced(a0)) } };
const _: () = { fn is_healthy<'this>(a0: &'this keyq_kube::Pipeline) -> bool { <keyq_kube::Pipeline>::is_healthy(a0) } };
const _: () = { fn counters<'this>(a0: &'this keyq_kube::Pipeline) -> keyq_kube::Counters { <keyq_kube::Pipeline>::counters(a0) } };
const _: () = { fn queue_stats<'this>(a0: &'this keyq_kube::Pipeline) -> keyq::Stats { <keyq_kube::Pipeline>::queue_stats(a0) } };
const _: () = { fn queue_timing<'this>(a0: &'this keyq_kube::Pipeline) -> std::option::Option<keyq::Timing> { <keyq_kube::Pipeline>::queue_timing(a0) } };
const _: () = { fn key_state<'this>(a0: &'this keyq_kube::Pipeline, a1: &str) -> keyq::KeyState { <keyq_kube::Pipeline>::key_state(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::Pipeline>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Pipeline>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::PipelineBuilder as _;
const _: () = { fn shape(it: &mut keyq_kube::PipelineBuilder) { match it {
    keyq_kube::PipelineBuilder { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::PipelineBuilder>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn connect(a0: keyq_kube::PipelineBuilder, a1: &keyq_kube::informer::Informers) -> std::result::Result<keyq_kube::Pipeline, keyq_kube::BuildError> { <keyq_kube::PipelineBuilder>::connect(a0, a1) } };
const _: () = { fn build(a0: keyq_kube::PipelineBuilder, a1: keyq_kube::informer::Store) -> std::result::Result<keyq_kube::Pipeline, keyq_kube::BuildError> { <keyq_kube::PipelineBuilder>::build(a0, a1) } };
const _: () = { fn sources<'this>(a0: &'this keyq_kube::PipelineBuilder) -> std::vec::Vec<&'this keyq_kube::informer::Source> { <keyq_kube::PipelineBuilder>::sources(a0) } };
const _: () = { fn primary_with(a0: keyq_kube::PipelineBuilder, a1: impl std::ops::FnOnce(keyq_kube::informer::Source) -> keyq_kube::informer::Source) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::primary_with(a0, a1) } };
const _: () = { fn index(a0: keyq_kube::PipelineBuilder, a1: keyq_kube::informer::Index) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::index(a0, a1) } };
const _: () = { fn watch(a0: keyq_kube::PipelineBuilder, a1: keyq_kube::Watch) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::watch(a0, a1) } };
const _: () = { fn allowed_namespaces(a0: keyq_kube::PipelineBuilder, a1: impl std::iter::IntoIterator<Item = impl std::convert::AsRef<str>>) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::allowed_namespaces(a0, a1) } };
const _: () = { fn restricted_namespaces(a0: keyq_kube::PipelineBuilder, a1: impl std::iter::IntoIterator<Item = impl std::convert::AsRef<str>>) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::restricted_namespaces(a0, a1) } };
const _: () = { fn ownership(a0: keyq_kube::PipelineBuilder, a1: std::sync::Arc<dyn keyq_kube::Ownership>) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::ownership(a0, a1) } };
const _: () = { fn pre_reconcile(a0: keyq_kube::PipelineBuilder, a1: keyq_kube::PreReconcile) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::pre_reconcile(a0, a1) } };
const _: () = { fn target(a0: keyq_kube::PipelineBuilder, a1: impl std::convert::Into<std::string::String>, a2: keyq_kube::Target) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::target(a0, a1, a2) } };
const _: () = { fn max_depth(a0: keyq_kube::PipelineBuilder, a1: usize) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::max_depth(a0, a1) } };
const _: () = { fn behaviour(a0: keyq_kube::PipelineBuilder, a1: keyq_kube::Behaviour) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::behaviour(a0, a1) } };
const _: () = { fn debounce(a0: keyq_kube::PipelineBuilder, a1: std::time::Duration, a2: std::time::Duration) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::debounce(a0, a1, a2) } };
const _: () = { fn resync(a0: keyq_kube::PipelineBuilder, a1: std::time::Duration) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::resync(a0, a1) } };
const _: () = { fn workers(a0: keyq_kube::PipelineBuilder, a1: usize) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::workers(a0, a1) } };
const _: () = { fn unbounded(a0: keyq_kube::PipelineBuilder) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::unbounded(a0) } };
const _: () = { fn timeout(a0: keyq_kube::PipelineBuilder, a1: std::time::Duration) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::timeout(a0, a1) } };
const _: () = { fn max_per_second(a0: keyq_kube::PipelineBuilder, a1: f64) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::max_per_second(a0, a1) } };
const _: () = { fn requeue(a0: keyq_kube::PipelineBuilder, a1: keyq_kube::Requeue) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::requeue(a0, a1) } };
const _: () = { fn retry_backoff(a0: keyq_kube::PipelineBuilder, a1: keyq_kube::Backoff) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::retry_backoff(a0, a1) } };
const _: () = { fn reconcile_gone(a0: keyq_kube::PipelineBuilder, a1: bool) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::reconcile_gone(a0, a1) } };
const _: () = { fn frozen_at(a0: keyq_kube::PipelineBuilder, a1: std::time::SystemTime) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::frozen_at(a0, a1) } };
const _: () = { fn observer(a0: keyq_kube::PipelineBuilder, a1: impl std::ops::Fn(&keyq_kube::Outcome<'_>) + std::marker::Send + std::marker::Sync + 'static) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::observer(a0, a1) } };
const _: () = { fn failure_threshold(a0: keyq_kube::PipelineBuilder, a1: usize) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::failure_threshold(a0, a1) } };
const _: () = { fn timing(a0: keyq_kube::PipelineBuilder, a1: bool) -> keyq_kube::PipelineBuilder { <keyq_kube::PipelineBuilder>::timing(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::PipelineBuilder>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::PreReconcile as _;
const _: () = { fn shape(it: &mut keyq_kube::PreReconcile) { match it {
    keyq_kube::PreReconcile { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::PreReconcile>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new() -> keyq_kube::PreReconcile { <keyq_kube::PreReconcile>::new() } };
const _: () = { fn sentinel(a0: keyq_kube::PreReconcile, a1: impl std::convert::Into<keyq_kube::Sentinel>) -> keyq_kube::PreReconcile { <keyq_kube::PreReconcile>::sentinel(a0, a1) } };
const _: () = { fn enqueue_gate(a0: keyq_kube::PreReconcile, a1: keyq_kube::Gate) -> keyq_kube::PreReconcile { <keyq_kube::PreReconcile>::enqueue_gate(a0, a1) } };
const _: () = { fn reconcile_gate(a0: keyq_kube::PreReconcile, a1: keyq_kube::Gate) -> keyq_kube::PreReconcile { <keyq_kube::PreReconcile>::reconcile_gate(a0, a1) } };
const _: () = { fn event_aware(a0: keyq_kube::PreReconcile, a1: bool) -> keyq_kube::PreReconcile { <keyq_kube::PreReconcile>::event_aware(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::PreReconcile>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::PreReconcile>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::PreReconcile>) -> Box<impl ?Sized + std::default::Default> { it } };

use keyq_kube::Reason as _;
const _: () = { fn shape<'a>(it: &mut keyq_kube::Reason<'a>) { match it {
    keyq_kube::Reason { .. } => { }
} } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::Reason<'a>>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn failure<'a, 'this>(a0: &'this keyq_kube::Reason<'a>) -> std::option::Option<&'a keyq_kube::Failure> { <keyq_kube::Reason<'a>>::failure(a0) } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::Reason<'a>>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::Reason<'a>>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements<'any>(it: Box<keyq_kube::Reason<'any>>) -> Box<impl ?Sized + std::fmt::Display> { it } };
const _: () = { fn implements<'any>(it: Box<keyq_kube::Reason<'any>>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::Reconciler as _;
const _: () = { fn implements<Own>(it: Box<Own>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + 'static> where Own: keyq_kube::Reconciler { it } };
const _: () = { fn reconcile<'this, Own>(a0: &'this Own, a1: keyq_kube::Request) -> impl std::future::Future<Output = std::result::Result<keyq_kube::Action, keyq_kube::Failure>> + std::marker::Send where Own: keyq_kube::Reconciler { <Own as keyq_kube::Reconciler>::reconcile(a0, a1) } };
const _: () = { struct Own; impl keyq_kube::Reconciler for Own {
    fn reconcile(self: &Self, request: keyq_kube::Request) -> impl std::future::Future<Output = std::result::Result<keyq_kube::Action, keyq_kube::Failure>> + std::marker::Send { std::future::pending() }
} };
const _: () = { fn implements<F, Fut>(it: Box<F>) -> Box<impl ?Sized + keyq_kube::Reconciler> where F: std::ops::Fn(keyq_kube::Request) -> Fut + std::marker::Send + std::marker::Sync + 'static, Fut: std::future::Future<Output = std::result::Result<keyq_kube::Action, keyq_kube::Failure>> + std::marker::Send { it } };

use keyq_kube::Reference as _;
const _: () = { fn shape(it: &mut keyq_kube::Reference) { match it {
    keyq_kube::Reference { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Reference>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn new() -> keyq_kube::Reference { <keyq_kube::Reference>::new() } };
const _: () = { fn api_version(a0: keyq_kube::Reference, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::Reference { <keyq_kube::Reference>::api_version(a0, a1) } };
const _: () = { fn kind(a0: keyq_kube::Reference, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::Reference { <keyq_kube::Reference>::kind(a0, a1) } };
const _: () = { fn name(a0: keyq_kube::Reference, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::Reference { <keyq_kube::Reference>::name(a0, a1) } };
const _: () = { fn namespace(a0: keyq_kube::Reference, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::Reference { <keyq_kube::Reference>::namespace(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::Reference>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Reference>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Reference>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Reference>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Reference>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::Request as _;
const _: () = { fn shape(it: &mut keyq_kube::Request) { match it {
    keyq_kube::Request { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Request>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn object<'this>(a0: &'this keyq_kube::Request) -> &'this keyq_kube::object::Object { <keyq_kube::Request>::object(a0) } };
const _: () = { fn key<'this>(a0: &'this keyq_kube::Request) -> &'this str { <keyq_kube::Request>::key(a0) } };
const _: () = { fn is_gone<'this>(a0: &'this keyq_kube::Request) -> bool { <keyq_kube::Request>::is_gone(a0) } };
const _: () = { fn target<'this>(a0: &'this keyq_kube::Request) -> std::option::Option<&'this str> { <keyq_kube::Request>::target(a0) } };
const _: () = { fn sentinels<'this>(a0: &'this keyq_kube::Request) -> &'this keyq::Sentinels { <keyq_kube::Request>::sentinels(a0) } };
const _: () = { fn cause<'this>(a0: &'this keyq_kube::Request) -> keyq_kube::Cause { <keyq_kube::Request>::cause(a0) } };
const _: () = { fn event_id<'this>(a0: &'this keyq_kube::Request) -> u64 { <keyq_kube::Request>::event_id(a0) } };
const _: () = { fn attempts<'this>(a0: &'this keyq_kube::Request) -> u32 { <keyq_kube::Request>::attempts(a0) } };
const _: () = { fn watched<'this>(a0: &'this keyq_kube::Request, a1: usize) -> std::option::Option<&'this keyq_kube::informer::Store> { <keyq_kube::Request>::watched(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::Request>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Request>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::Requeue as _;
const _: () = { fn shape(it: &mut keyq_kube::Requeue) { match it {
    keyq_kube::Requeue { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Requeue>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn after(a0: std::time::Duration) -> keyq_kube::Requeue { <keyq_kube::Requeue>::after(a0) } };
const _: () = { fn after_with(a0: impl std::ops::Fn(&keyq_kube::Facts<'_>) -> std::result::Result<std::option::Option<std::time::Duration>, keyq_kube::BoxError> + std::marker::Send + std::marker::Sync + 'static) -> keyq_kube::Requeue { <keyq_kube::Requeue>::after_with(a0) } };
const _: () = { fn conditions(a0: keyq_kube::Requeue, a1: keyq_kube::Conditions) -> keyq_kube::Requeue { <keyq_kube::Requeue>::conditions(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::Requeue>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Requeue>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::Sentinel as _;
const _: () = { fn shape(it: &mut keyq_kube::Sentinel) { match it {
    keyq_kube::Sentinel { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Sentinel>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn changed(a0: impl std::convert::Into<std::string::String>, a1: keyq_kube::object::Path) -> keyq_kube::sentinel::FieldChange { <keyq_kube::Sentinel>::changed(a0, a1) } };
const _: () = { fn custom(a0: impl std::convert::Into<std::string::String>, a1: impl std::ops::Fn(&keyq_kube::object::Object, &keyq_kube::object::Object) -> bool + std::marker::Send + std::marker::Sync + 'static) -> keyq_kube::Sentinel { <keyq_kube::Sentinel>::custom(a0, a1) } };
const _: () = { fn name<'this>(a0: &'this keyq_kube::Sentinel) -> &'this str { <keyq_kube::Sentinel>::name(a0) } };
const _: () = { fn test<'this>(a0: &'this keyq_kube::Sentinel, a1: &keyq_kube::object::Object, a2: &keyq_kube::object::Object) -> bool { <keyq_kube::Sentinel>::test(a0, a1, a2) } };
const _: () = { fn implements(it: Box<keyq_kube::Sentinel>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Sentinel>) -> Box<impl ?Sized + std::convert::From<keyq_kube::sentinel::FieldChange>> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Sentinel>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::Sentinels as _;

use keyq_kube::Shed as _;
const _: () = { fn shape(it: &mut keyq_kube::Shed) { match it {
    keyq_kube::Shed { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Shed>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn drop() -> keyq_kube::Shed { <keyq_kube::Shed>::drop() } };
const _: () = { fn count() -> keyq_kube::Shed { <keyq_kube::Shed>::count() } };
const _: () = { fn wait() -> keyq_kube::Shed { <keyq_kube::Shed>::wait() } };
const _: () = { fn conditions(a0: keyq_kube::Shed, a1: keyq_kube::Conditions) -> keyq_kube::Shed { <keyq_kube::Shed>::conditions(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::Shed>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Shed>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::Stage as _;
const _: () = { fn shape(it: &mut keyq_kube::Stage) { match it {
    &mut keyq_kube::Stage::WatchGate => {}
    &mut keyq_kube::Stage::Namespace => {}
    &mut keyq_kube::Stage::Ownership => {}
    &mut keyq_kube::Stage::Cache => {}
    &mut keyq_kube::Stage::EnqueueGate => {}
    &mut keyq_kube::Stage::Behaviour => {}
    &mut keyq_kube::Stage::Queue => {}
    &mut keyq_kube::Stage::Shutdown => {}
    &mut keyq_kube::Stage::ReconcileGate => {}
    &mut keyq_kube::Stage::Reconcile => {}
    _ => {}
} } };
const _: () = { fn implements(it: Box<keyq_kube::Stage>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { const fn constant() -> &'static [keyq_kube::Stage] { <keyq_kube::Stage>::ALL } };
const _: () = { fn as_str(a0: keyq_kube::Stage) -> &'static str { <keyq_kube::Stage>::as_str(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::Stage>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stage>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stage>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stage>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stage>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stage>) -> Box<impl ?Sized + std::hash::Hash> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stage>) -> Box<impl ?Sized + std::cmp::PartialOrd> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stage>) -> Box<impl ?Sized + std::cmp::Ord> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stage>) -> Box<impl ?Sized + serde::Serialize> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stage>) -> Box<impl ?Sized + std::fmt::Display> { it } };

use keyq_kube::Stopped as _;
const _: () = { fn shape(it: &mut keyq_kube::Stopped) { match it {
    keyq_kube::Stopped { drained: f0, left: f1, .. } => { let _: *mut bool = f0; let _: *mut usize = f1; }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Stopped>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stopped>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stopped>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stopped>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stopped>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Stopped>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::Target as _;
const _: () = { fn shape(it: &mut keyq_kube::Target) { match it {
    keyq_kube::Target { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Target>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new() -> keyq_kube::Target { <keyq_kube::Target>::new() } };
const _: () = { fn pre_reconcile(a0: keyq_kube::Target, a1: keyq_kube::PreReconcile) -> keyq_kube::Target { <keyq_kube::Target>::pre_reconcile(a0, a1) } };
const _: () = { fn requeue(a0: keyq_kube::Target, a1: keyq_kube::Requeue) -> keyq_kube::Target { <keyq_kube::Target>::requeue(a0, a1) } };
const _: () = { fn timeout(a0: keyq_kube::Target, a1: std::time::Duration) -> keyq_kube::Target { <keyq_kube::Target>::timeout(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::Target>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Target>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Target>) -> Box<impl ?Sized + std::default::Default> { it } };

use keyq_kube::Watch as _;
const _: () = { fn shape(it: &mut keyq_kube::Watch) { match it {
    keyq_kube::Watch { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::Watch>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new(a0: keyq_kube::informer::Source) -> keyq_kube::Watch { <keyq_kube::Watch>::new(a0) } };
const _: () = { fn name(a0: keyq_kube::Watch, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::Watch { <keyq_kube::Watch>::name(a0, a1) } };
const _: () = { fn namespace(a0: keyq_kube::Watch, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::Watch { <keyq_kube::Watch>::namespace(a0, a1) } };
const _: () = { fn on(a0: keyq_kube::Watch, a1: impl std::iter::IntoIterator<Item = keyq_kube::On>) -> keyq_kube::Watch { <keyq_kube::Watch>::on(a0, a1) } };
const _: () = { fn key_from(a0: keyq_kube::Watch, a1: keyq_kube::KeyFrom) -> keyq_kube::Watch { <keyq_kube::Watch>::key_from(a0, a1) } };
const _: () = { fn keys_with(a0: keyq_kube::Watch, a1: impl std::ops::Fn(&keyq_kube::object::Object, &mut std::vec::Vec<std::string::String>) + std::marker::Send + std::marker::Sync + 'static) -> keyq_kube::Watch { <keyq_kube::Watch>::keys_with(a0, a1) } };
const _: () = { fn gate(a0: keyq_kube::Watch, a1: keyq_kube::Gate) -> keyq_kube::Watch { <keyq_kube::Watch>::gate(a0, a1) } };
const _: () = { fn events(a0: keyq_kube::Watch, a1: keyq_kube::EventMatch) -> keyq_kube::Watch { <keyq_kube::Watch>::events(a0, a1) } };
const _: () = { fn index(a0: keyq_kube::Watch, a1: keyq_kube::informer::Index) -> keyq_kube::Watch { <keyq_kube::Watch>::index(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::Watch>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::Watch>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::behaviour::{self as _};

use keyq_kube::behaviour::Behaviour as _;
const _: () = { fn same(it: *mut keyq_kube::behaviour::Behaviour) -> *mut keyq_kube::Behaviour { it } };

use keyq_kube::behaviour::Shed as _;
const _: () = { fn same(it: *mut keyq_kube::behaviour::Shed) -> *mut keyq_kube::Shed { it } };

use keyq_kube::clock::{self as _};

use keyq_kube::clock::TokioClock as _;
const _: () = { fn shape(it: &mut keyq_kube::clock::TokioClock) { match it {
    keyq_kube::clock::TokioClock { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::clock::TokioClock>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn new() -> keyq_kube::clock::TokioClock { <keyq_kube::clock::TokioClock>::new() } };
const _: () = { async fn drive(a0: keyq_kube::clock::TokioClock) -> () { <keyq_kube::clock::TokioClock>::drive(a0).await } };
const _: () = { fn drive(a0: keyq_kube::clock::TokioClock) { crate::is_send(<keyq_kube::clock::TokioClock>::drive(a0)) } };
const _: () = { fn implements(it: Box<keyq_kube::clock::TokioClock>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::clock::TokioClock>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::clock::TokioClock>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_kube::clock::TokioClock>) -> Box<impl ?Sized + keyq::Clock> { it } };

use keyq_kube::gate::{self as _};

use keyq_kube::gate::Condition as _;
const _: () = { fn implements<Own>(it: Box<Own>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + 'static> where Own: keyq_kube::gate::Condition { it } };
const _: () = { fn object(it: &dyn keyq_kube::gate::Condition) {  } };
const _: () = { fn holds<'this, Own>(a0: &'this Own, a1: &keyq_kube::Facts<'_>) -> std::result::Result<bool, keyq_kube::BoxError> where Own: keyq_kube::gate::Condition { <Own as keyq_kube::gate::Condition>::holds(a0, a1) } };
const _: () = { fn sentinels<'this, Own>(a0: &'this Own) -> &'this [std::string::String] where Own: keyq_kube::gate::Condition { <Own as keyq_kube::gate::Condition>::sentinels(a0) } };
const _: () = { fn describe<'this, Own>(a0: &'this Own, a1: &mut std::fmt::Formatter<'_>) -> std::fmt::Result where Own: keyq_kube::gate::Condition { <Own as keyq_kube::gate::Condition>::describe(a0, a1) } };
const _: () = { struct Own; impl keyq_kube::gate::Condition for Own {
    fn holds(self: &Self, facts: &keyq_kube::Facts<'_>) -> std::result::Result<bool, keyq_kube::BoxError> { unreachable!() }
} };
const _: () = { struct Own; impl keyq_kube::gate::Condition for Own {
    fn holds(self: &Self, facts: &keyq_kube::Facts<'_>) -> std::result::Result<bool, keyq_kube::BoxError> { unreachable!() }
    fn sentinels(self: &Self) -> &[std::string::String] { unreachable!() }
    fn describe(self: &Self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { unreachable!() }
} };

use keyq_kube::gate::Conditions as _;
const _: () = { fn same(it: *mut keyq_kube::gate::Conditions) -> *mut keyq_kube::Conditions { it } };

use keyq_kube::gate::Facts as _;
const _: () = { fn same<'a>(it: *mut keyq_kube::gate::Facts<'a>) -> *mut keyq_kube::Facts<'a> { it } };

use keyq_kube::gate::FailPolicy as _;
const _: () = { fn same(it: *mut keyq_kube::gate::FailPolicy) -> *mut keyq_kube::FailPolicy { it } };

use keyq_kube::gate::Gate as _;
const _: () = { fn same(it: *mut keyq_kube::gate::Gate) -> *mut keyq_kube::Gate { it } };

use keyq_kube::gate::sentinel_test as _;
const _: () = { fn sentinel_test(a0: impl std::iter::IntoIterator<Item = impl std::convert::Into<std::string::String>>, a1: impl std::ops::Fn(&keyq_kube::Facts<'_>) -> bool + std::marker::Send + std::marker::Sync + 'static) -> impl keyq_kube::Condition { keyq_kube::gate::sentinel_test(a0, a1) } };
const _: () = { fn sentinel_test(a0: impl Send + Sync + std::iter::IntoIterator<Item = impl Send + Sync + std::convert::Into<std::string::String>>, a1: impl Send + Sync + std::ops::Fn(&keyq_kube::Facts<'_>) -> bool + std::marker::Send + std::marker::Sync + 'static) { crate::is_send(keyq_kube::gate::sentinel_test(a0, a1)) } };

use keyq_kube::informer::{self as _};

use keyq_kube::informer::Cache as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::Cache) { match it {
    keyq_kube::informer::Cache { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Cache>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new() -> keyq_kube::informer::Cache { <keyq_kube::informer::Cache>::new() } };
const _: () = { fn store<'this>(a0: &'this keyq_kube::informer::Cache) -> keyq_kube::informer::Store { <keyq_kube::informer::Cache>::store(a0) } };
const _: () = { fn add_index<'this>(a0: &'this mut keyq_kube::informer::Cache, a1: keyq_kube::informer::Index) -> () { <keyq_kube::informer::Cache>::add_index(a0, a1) } };
const _: () = { fn on_leaving<'this>(a0: &'this mut keyq_kube::informer::Cache, a1: impl std::ops::Fn(&keyq_kube::object::Object) + std::marker::Send + std::marker::Sync + 'static) -> () { <keyq_kube::informer::Cache>::on_leaving(a0, a1) } };
const _: () = { fn put<'this>(a0: &'this mut keyq_kube::informer::Cache, a1: keyq_kube::object::Object) -> keyq_kube::informer::Changes { <keyq_kube::informer::Cache>::put(a0, a1) } };
const _: () = { fn remove<'this>(a0: &'this mut keyq_kube::informer::Cache, a1: keyq_kube::object::Object) -> keyq_kube::informer::Changes { <keyq_kube::informer::Cache>::remove(a0, a1) } };
const _: () = { fn begin_list<'this>(a0: &'this mut keyq_kube::informer::Cache) -> () { <keyq_kube::informer::Cache>::begin_list(a0) } };
const _: () = { fn listed<'this>(a0: &'this mut keyq_kube::informer::Cache, a1: keyq_kube::object::Object) -> keyq_kube::informer::Changes { <keyq_kube::informer::Cache>::listed(a0, a1) } };
const _: () = { fn end_list<'this>(a0: &'this mut keyq_kube::informer::Cache) -> keyq_kube::informer::Changes { <keyq_kube::informer::Cache>::end_list(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Cache>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Cache>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::informer::Change as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::Change) { match it {
    keyq_kube::informer::Change::Create { new: f0, initial: f1, .. } => { let _: *mut keyq_kube::object::Object = f0; let _: *mut bool = f1; }
    keyq_kube::informer::Change::Update { old: f0, new: f1, initial: f2, .. } => { let _: *mut keyq_kube::object::Object = f0; let _: *mut keyq_kube::object::Object = f1; let _: *mut bool = f2; }
    keyq_kube::informer::Change::Delete { last: f0, .. } => { let _: *mut keyq_kube::object::Object = f0; }
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Change>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn object<'this>(a0: &'this keyq_kube::informer::Change) -> &'this keyq_kube::object::Object { <keyq_kube::informer::Change>::object(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Change>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Change>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::informer::Changes as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::Changes) { match it {
    keyq_kube::informer::Changes { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Changes>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Changes>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Changes>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Changes>) -> Box<impl ?Sized + std::iter::Iterator<Item = keyq_kube::informer::Change>> { it } };

use keyq_kube::informer::Flow as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::Flow) { match it {
    &mut keyq_kube::informer::Flow::Continue => {}
    keyq_kube::informer::Flow::Wait { 0: f0 } => { let _: *mut futures::future::BoxFuture<'static, ()> = f0; }
    _ => {}
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Flow>) -> Box<impl ?Sized + std::marker::Send + std::marker::Unpin> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Flow>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::informer::Index as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::Index) { match it {
    keyq_kube::informer::Index { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Index>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new(a0: impl std::convert::Into<std::string::String>, a1: impl std::ops::Fn(&keyq_kube::object::Object) -> std::vec::Vec<std::string::String> + std::marker::Send + std::marker::Sync + 'static) -> keyq_kube::informer::Index { <keyq_kube::informer::Index>::new(a0, a1) } };
const _: () = { fn owner() -> keyq_kube::informer::Index { <keyq_kube::informer::Index>::owner() } };
const _: () = { fn label(a0: impl std::convert::Into<std::string::String>) -> keyq_kube::informer::Index { <keyq_kube::informer::Index>::label(a0) } };
const _: () = { fn name<'this>(a0: &'this keyq_kube::informer::Index) -> &'this str { <keyq_kube::informer::Index>::name(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Index>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Index>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::informer::Informer as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::Informer) { match it {
    keyq_kube::informer::Informer { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Informer>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new(a0: kube::Client, a1: keyq_kube::informer::Source) -> keyq_kube::informer::Informer { <keyq_kube::informer::Informer>::new(a0, a1) } };
const _: () = { fn source<'this>(a0: &'this keyq_kube::informer::Informer) -> &'this keyq_kube::informer::Source { <keyq_kube::informer::Informer>::source(a0) } };
const _: () = { fn store<'this>(a0: &'this keyq_kube::informer::Informer) -> keyq_kube::informer::Store { <keyq_kube::informer::Informer>::store(a0) } };
const _: () = { fn subscribe<'this>(a0: &'this keyq_kube::informer::Informer, a1: std::sync::Arc<dyn keyq_kube::informer::Subscriber>) -> keyq_kube::informer::Subscription { <keyq_kube::informer::Informer>::subscribe(a0, a1) } };
const _: () = { fn add_index<'this>(a0: &'this keyq_kube::informer::Informer, a1: keyq_kube::informer::Index) -> () { <keyq_kube::informer::Informer>::add_index(a0, a1) } };
const _: () = { fn start<'this>(a0: &'this keyq_kube::informer::Informer) -> () { <keyq_kube::informer::Informer>::start(a0) } };
const _: () = { fn is_synced<'this>(a0: &'this keyq_kube::informer::Informer) -> bool { <keyq_kube::informer::Informer>::is_synced(a0) } };
const _: () = { async fn synced<'this>(a0: &'this keyq_kube::informer::Informer) -> () { <keyq_kube::informer::Informer>::synced(a0).await } };
const _: () = { fn synced<'this>(a0: &'this keyq_kube::informer::Informer) { crate::is_send(<keyq_kube::informer::Informer>::synced(a0)) } };
const _: () = { fn stats<'this>(a0: &'this keyq_kube::informer::Informer) -> keyq_kube::informer::Stats { <keyq_kube::informer::Informer>::stats(a0) } };
const _: () = { async fn refetch<'this>(a0: &'this keyq_kube::informer::Informer) -> () { <keyq_kube::informer::Informer>::refetch(a0).await } };
const _: () = { fn refetch<'this>(a0: &'this keyq_kube::informer::Informer) { crate::is_send(<keyq_kube::informer::Informer>::refetch(a0)) } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Informer>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Informer>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::informer::Informers as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::Informers) { match it {
    keyq_kube::informer::Informers { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Informers>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new(a0: kube::Client) -> keyq_kube::informer::Informers { <keyq_kube::informer::Informers>::new(a0) } };
const _: () = { fn client<'this>(a0: &'this keyq_kube::informer::Informers) -> &'this kube::Client { <keyq_kube::informer::Informers>::client(a0) } };
const _: () = { fn informer<'this>(a0: &'this keyq_kube::informer::Informers, a1: keyq_kube::informer::Source) -> keyq_kube::informer::Informer { <keyq_kube::informer::Informers>::informer(a0, a1) } };
const _: () = { fn all<'this>(a0: &'this keyq_kube::informer::Informers) -> std::vec::Vec<keyq_kube::informer::Informer> { <keyq_kube::informer::Informers>::all(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Informers>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Informers>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::informer::Source as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::Source) { match it {
    keyq_kube::informer::Source { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Source>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn kind(a0: impl std::convert::Into<std::string::String>, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::kind(a0, a1) } };
const _: () = { fn new(a0: kube::core::ApiResource) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::new(a0) } };
const _: () = { fn of<K>() -> keyq_kube::informer::Source where K: kube::core::Resource<DynamicType = ()> { <keyq_kube::informer::Source>::of::<K>() } };
const _: () = { fn plural(a0: keyq_kube::informer::Source, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::plural(a0, a1) } };
const _: () = { fn namespace(a0: keyq_kube::informer::Source, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::namespace(a0, a1) } };
const _: () = { fn labels(a0: keyq_kube::informer::Source, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::labels(a0, a1) } };
const _: () = { fn fields(a0: keyq_kube::informer::Source, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::fields(a0, a1) } };
const _: () = { fn config(a0: keyq_kube::informer::Source, a1: kube::runtime::watcher::Config) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::config(a0, a1) } };
const _: () = { fn metadata_only(a0: keyq_kube::informer::Source) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::metadata_only(a0) } };
const _: () = { fn keep_managed_fields(a0: keyq_kube::informer::Source) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::keep_managed_fields(a0) } };
const _: () = { fn exclusive(a0: keyq_kube::informer::Source) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::exclusive(a0) } };
const _: () = { fn whole_only(a0: keyq_kube::informer::Source, a1: impl std::ops::Fn(&str) -> bool + std::marker::Send + std::marker::Sync + 'static) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::whole_only(a0, a1) } };
const _: () = { fn request_timeout(a0: keyq_kube::informer::Source, a1: std::time::Duration) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::request_timeout(a0, a1) } };
const _: () = { fn backoff(a0: keyq_kube::informer::Source, a1: std::time::Duration, a2: std::time::Duration) -> keyq_kube::informer::Source { <keyq_kube::informer::Source>::backoff(a0, a1, a2) } };
const _: () = { fn api_version<'this>(a0: &'this keyq_kube::informer::Source) -> &'this str { <keyq_kube::informer::Source>::api_version(a0) } };
const _: () = { fn group<'this>(a0: &'this keyq_kube::informer::Source) -> &'this str { <keyq_kube::informer::Source>::group(a0) } };
const _: () = { fn kind_name<'this>(a0: &'this keyq_kube::informer::Source) -> &'this str { <keyq_kube::informer::Source>::kind_name(a0) } };
const _: () = { fn plural_name<'this>(a0: &'this keyq_kube::informer::Source) -> std::option::Option<&'this str> { <keyq_kube::informer::Source>::plural_name(a0) } };
const _: () = { fn namespace_name<'this>(a0: &'this keyq_kube::informer::Source) -> std::option::Option<&'this str> { <keyq_kube::informer::Source>::namespace_name(a0) } };
const _: () = { fn label_selector<'this>(a0: &'this keyq_kube::informer::Source) -> std::option::Option<&'this str> { <keyq_kube::informer::Source>::label_selector(a0) } };
const _: () = { fn field_selector<'this>(a0: &'this keyq_kube::informer::Source) -> std::option::Option<&'this str> { <keyq_kube::informer::Source>::field_selector(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Source>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Source>) -> Box<impl ?Sized + std::fmt::Display> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Source>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::informer::Stats as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::Stats) { match it {
    keyq_kube::informer::Stats { objects: f0, stubs: f1, bytes: f2, events: f3, relists: f4, errors: f5, undecodable: f6, silence: f7, synced: f8, last_error: f9, .. } => { let _: *mut usize = f0; let _: *mut usize = f1; let _: *mut usize = f2; let _: *mut u64 = f3; let _: *mut u64 = f4; let _: *mut u64 = f5; let _: *mut u64 = f6; let _: *mut std::option::Option<std::time::Duration> = f7; let _: *mut bool = f8; let _: *mut std::option::Option<std::sync::Arc<keyq_kube::informer::WatchError>> = f9; }
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Stats>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Stats>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Stats>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::informer::Store as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::Store) { match it {
    keyq_kube::informer::Store { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Store>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn get<'this>(a0: &'this keyq_kube::informer::Store, a1: &str) -> std::option::Option<keyq_kube::object::Object> { <keyq_kube::informer::Store>::get(a0, a1) } };
const _: () = { fn contains<'this>(a0: &'this keyq_kube::informer::Store, a1: &str) -> bool { <keyq_kube::informer::Store>::contains(a0, a1) } };
const _: () = { fn len<'this>(a0: &'this keyq_kube::informer::Store) -> usize { <keyq_kube::informer::Store>::len(a0) } };
const _: () = { fn bytes<'this>(a0: &'this keyq_kube::informer::Store) -> usize { <keyq_kube::informer::Store>::bytes(a0) } };
const _: () = { fn is_empty<'this>(a0: &'this keyq_kube::informer::Store) -> bool { <keyq_kube::informer::Store>::is_empty(a0) } };
const _: () = { fn list<'this>(a0: &'this keyq_kube::informer::Store) -> std::vec::Vec<keyq_kube::object::Object> { <keyq_kube::informer::Store>::list(a0) } };
const _: () = { fn keys<'this>(a0: &'this keyq_kube::informer::Store) -> std::vec::Vec<std::sync::Arc<str>> { <keyq_kube::informer::Store>::keys(a0) } };
const _: () = { fn by_index<'this>(a0: &'this keyq_kube::informer::Store, a1: &str, a2: &str) -> std::option::Option<std::vec::Vec<keyq_kube::object::Object>> { <keyq_kube::informer::Store>::by_index(a0, a1, a2) } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Store>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Store>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Store>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::informer::Subscriber as _;
const _: () = { fn implements<Own>(it: Box<Own>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + 'static> where Own: keyq_kube::informer::Subscriber { it } };
const _: () = { fn object(it: &dyn keyq_kube::informer::Subscriber) {  } };
const _: () = { fn change<'this, Own>(a0: &'this Own, a1: &keyq_kube::informer::Change) -> keyq_kube::informer::Flow where Own: keyq_kube::informer::Subscriber { <Own as keyq_kube::informer::Subscriber>::change(a0, a1) } };
const _: () = { fn leaving<'this, Own>(a0: &'this Own, a1: &keyq_kube::object::Object) -> () where Own: keyq_kube::informer::Subscriber { <Own as keyq_kube::informer::Subscriber>::leaving(a0, a1) } };
const _: () = { fn synced<'this, Own>(a0: &'this Own) -> () where Own: keyq_kube::informer::Subscriber { <Own as keyq_kube::informer::Subscriber>::synced(a0) } };
const _: () = { fn error<'this, Own>(a0: &'this Own, a1: &std::sync::Arc<keyq_kube::informer::WatchError>) -> () where Own: keyq_kube::informer::Subscriber { <Own as keyq_kube::informer::Subscriber>::error(a0, a1) } };
const _: () = { struct Own; impl keyq_kube::informer::Subscriber for Own {
    fn change(self: &Self, change: &keyq_kube::informer::Change) -> keyq_kube::informer::Flow { unreachable!() }
} };
const _: () = { struct Own; impl keyq_kube::informer::Subscriber for Own {
    fn change(self: &Self, change: &keyq_kube::informer::Change) -> keyq_kube::informer::Flow { unreachable!() }
    fn leaving(self: &Self, _last: &keyq_kube::object::Object) -> () { unreachable!() }
    fn synced(self: &Self) -> () { unreachable!() }
    fn error(self: &Self, _error: &std::sync::Arc<keyq_kube::informer::WatchError>) -> () { unreachable!() }
} };

use keyq_kube::informer::Subscription as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::Subscription) { match it {
    keyq_kube::informer::Subscription { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Subscription>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::Subscription>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::informer::WatchError as _;
const _: () = { fn shape(it: &mut keyq_kube::informer::WatchError) { match it {
    keyq_kube::informer::WatchError { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::informer::WatchError>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn status<'this>(a0: &'this keyq_kube::informer::WatchError) -> std::option::Option<&'this kube::core::Status> { <keyq_kube::informer::WatchError>::status(a0) } };
const _: () = { fn undecodable<'this>(a0: &'this keyq_kube::informer::WatchError) -> std::option::Option<&'this keyq_kube::object::Error> { <keyq_kube::informer::WatchError>::undecodable(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::informer::WatchError>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::WatchError>) -> Box<impl ?Sized + std::fmt::Display> { it } };
const _: () = { fn implements(it: Box<keyq_kube::informer::WatchError>) -> Box<impl ?Sized + std::error::Error> { it } };

use keyq_kube::object::{self as _};

use keyq_kube::object::Error as _;
const _: () = { fn shape(it: &mut keyq_kube::object::Error) { match it {
    keyq_kube::object::Error { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::object::Error>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn offset<'this>(a0: &'this keyq_kube::object::Error) -> std::option::Option<usize> { <keyq_kube::object::Error>::offset(a0) } };
const _: () = { fn key<'this>(a0: &'this keyq_kube::object::Error) -> std::option::Option<&'this str> { <keyq_kube::object::Error>::key(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::object::Error>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Error>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Error>) -> Box<impl ?Sized + std::error::Error> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Error>) -> Box<impl ?Sized + std::fmt::Display> { it } };

use keyq_kube::object::Json as _;
const _: () = { fn shape<'a>(it: &mut keyq_kube::object::Json<'a>) { match it {
    keyq_kube::object::Json { .. } => { }
} } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::object::Json<'a>>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn parse<'a>(a0: &'a str) -> std::result::Result<keyq_kube::object::Json<'a>, keyq_kube::object::Error> { <keyq_kube::object::Json<'a>>::parse(a0) } };
const _: () = { fn raw<'a>(a0: keyq_kube::object::Json<'a>) -> &'a str { <keyq_kube::object::Json<'a>>::raw(a0) } };
const _: () = { fn kind<'a>(a0: keyq_kube::object::Json<'a>) -> keyq_kube::object::Kind { <keyq_kube::object::Json<'a>>::kind(a0) } };
const _: () = { fn is_null<'a>(a0: keyq_kube::object::Json<'a>) -> bool { <keyq_kube::object::Json<'a>>::is_null(a0) } };
const _: () = { fn is_empty<'a>(a0: keyq_kube::object::Json<'a>) -> bool { <keyq_kube::object::Json<'a>>::is_empty(a0) } };
const _: () = { fn as_str<'a>(a0: keyq_kube::object::Json<'a>) -> std::option::Option<std::borrow::Cow<'a, str>> { <keyq_kube::object::Json<'a>>::as_str(a0) } };
const _: () = { fn as_i64<'a>(a0: keyq_kube::object::Json<'a>) -> std::option::Option<i64> { <keyq_kube::object::Json<'a>>::as_i64(a0) } };
const _: () = { fn as_f64<'a>(a0: keyq_kube::object::Json<'a>) -> std::option::Option<f64> { <keyq_kube::object::Json<'a>>::as_f64(a0) } };
const _: () = { fn as_bool<'a>(a0: keyq_kube::object::Json<'a>) -> std::option::Option<bool> { <keyq_kube::object::Json<'a>>::as_bool(a0) } };
const _: () = { fn text<'a>(a0: keyq_kube::object::Json<'a>) -> std::borrow::Cow<'a, str> { <keyq_kube::object::Json<'a>>::text(a0) } };
const _: () = { fn get<'a>(a0: keyq_kube::object::Json<'a>, a1: &str) -> std::option::Option<keyq_kube::object::Json<'a>> { <keyq_kube::object::Json<'a>>::get(a0, a1) } };
const _: () = { fn index<'a>(a0: keyq_kube::object::Json<'a>, a1: usize) -> std::option::Option<keyq_kube::object::Json<'a>> { <keyq_kube::object::Json<'a>>::index(a0, a1) } };
const _: () = { fn at<'a>(a0: keyq_kube::object::Json<'a>, a1: &keyq_kube::object::Path) -> std::option::Option<keyq_kube::object::Json<'a>> { <keyq_kube::object::Json<'a>>::at(a0, a1) } };
const _: () = { fn entries<'a>(a0: keyq_kube::object::Json<'a>) -> impl std::iter::Iterator<Item = (std::borrow::Cow<'a, str>, keyq_kube::object::Json<'a>)> { <keyq_kube::object::Json<'a>>::entries(a0) } };
const _: () = { fn entries<'a>(a0: keyq_kube::object::Json<'a>) { crate::is_send(<keyq_kube::object::Json<'a>>::entries(a0)) } };
const _: () = { fn items<'a>(a0: keyq_kube::object::Json<'a>) -> impl std::iter::Iterator<Item = keyq_kube::object::Json<'a>> { <keyq_kube::object::Json<'a>>::items(a0) } };
const _: () = { fn items<'a>(a0: keyq_kube::object::Json<'a>) { crate::is_send(<keyq_kube::object::Json<'a>>::items(a0)) } };
const _: () = { fn decode<'a, T>(a0: keyq_kube::object::Json<'a>) -> std::result::Result<T, serde_json::Error> where T: serde::de::Deserialize<'a> { <keyq_kube::object::Json<'a>>::decode::<T>(a0) } };
const _: () = { fn implements<'any>(it: Box<keyq_kube::object::Json<'any>>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::object::Json<'a>>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::object::Json<'a>>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::object::Json<'a>>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::object::Kind as _;
const _: () = { fn shape(it: &mut keyq_kube::object::Kind) { match it {
    &mut keyq_kube::object::Kind::Null => {}
    &mut keyq_kube::object::Kind::Bool => {}
    &mut keyq_kube::object::Kind::Number => {}
    &mut keyq_kube::object::Kind::String => {}
    &mut keyq_kube::object::Kind::Array => {}
    &mut keyq_kube::object::Kind::Object => {}
} } };
const _: () = { fn implements(it: Box<keyq_kube::object::Kind>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Kind>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Kind>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Kind>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Kind>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Kind>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::object::Meta as _;
const _: () = { fn shape(it: &mut keyq_kube::object::Meta) { match it {
    &mut keyq_kube::object::Meta::Name => {}
    &mut keyq_kube::object::Meta::Namespace => {}
    &mut keyq_kube::object::Meta::GenerateName => {}
    &mut keyq_kube::object::Meta::Uid => {}
    &mut keyq_kube::object::Meta::ResourceVersion => {}
    &mut keyq_kube::object::Meta::Generation => {}
    &mut keyq_kube::object::Meta::CreationTimestamp => {}
    &mut keyq_kube::object::Meta::DeletionTimestamp => {}
    &mut keyq_kube::object::Meta::DeletionGracePeriodSeconds => {}
    &mut keyq_kube::object::Meta::Labels => {}
    &mut keyq_kube::object::Meta::Annotations => {}
    &mut keyq_kube::object::Meta::Finalizers => {}
    &mut keyq_kube::object::Meta::OwnerReferences => {}
    &mut keyq_kube::object::Meta::ManagedFields => {}
    _ => {}
} } };
const _: () = { fn implements(it: Box<keyq_kube::object::Meta>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Meta>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Meta>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Meta>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Meta>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Meta>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Meta>) -> Box<impl ?Sized + std::hash::Hash> { it } };

use keyq_kube::object::Object as _;
const _: () = { fn shape(it: &mut keyq_kube::object::Object) { match it {
    keyq_kube::object::Object { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::object::Object>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn is_stub<'this>(a0: &'this keyq_kube::object::Object) -> bool { <keyq_kube::object::Object>::is_stub(a0) } };
const _: () = { fn parse(a0: &[u8]) -> std::result::Result<keyq_kube::object::Object, keyq_kube::object::Error> { <keyq_kube::object::Object>::parse(a0) } };
const _: () = { fn from_value(a0: &(impl serde::Serialize)) -> std::result::Result<keyq_kube::object::Object, keyq_kube::object::Error> { <keyq_kube::object::Object>::from_value(a0) } };
const _: () = { fn key<'this>(a0: &'this keyq_kube::object::Object) -> &'this str { <keyq_kube::object::Object>::key(a0) } };
const _: () = { fn name<'this>(a0: &'this keyq_kube::object::Object) -> &'this str { <keyq_kube::object::Object>::name(a0) } };
const _: () = { fn namespace<'this>(a0: &'this keyq_kube::object::Object) -> std::option::Option<&'this str> { <keyq_kube::object::Object>::namespace(a0) } };
const _: () = { fn uid<'this>(a0: &'this keyq_kube::object::Object) -> &'this str { <keyq_kube::object::Object>::uid(a0) } };
const _: () = { fn resource_version<'this>(a0: &'this keyq_kube::object::Object) -> &'this str { <keyq_kube::object::Object>::resource_version(a0) } };
const _: () = { fn api_version<'this>(a0: &'this keyq_kube::object::Object) -> std::borrow::Cow<'this, str> { <keyq_kube::object::Object>::api_version(a0) } };
const _: () = { fn kind<'this>(a0: &'this keyq_kube::object::Object) -> std::borrow::Cow<'this, str> { <keyq_kube::object::Object>::kind(a0) } };
const _: () = { fn generation<'this>(a0: &'this keyq_kube::object::Object) -> std::option::Option<i64> { <keyq_kube::object::Object>::generation(a0) } };
const _: () = { fn is_deleting<'this>(a0: &'this keyq_kube::object::Object) -> bool { <keyq_kube::object::Object>::is_deleting(a0) } };
const _: () = { fn label<'this>(a0: &'this keyq_kube::object::Object, a1: &str) -> std::option::Option<std::borrow::Cow<'this, str>> { <keyq_kube::object::Object>::label(a0, a1) } };
const _: () = { fn annotation<'this>(a0: &'this keyq_kube::object::Object, a1: &str) -> std::option::Option<std::borrow::Cow<'this, str>> { <keyq_kube::object::Object>::annotation(a0, a1) } };
const _: () = { fn owners<'this>(a0: &'this keyq_kube::object::Object) -> impl std::iter::Iterator<Item = keyq_kube::object::Owner<'this>> { <keyq_kube::object::Object>::owners(a0) } };
const _: () = { fn owners<'this>(a0: &'this keyq_kube::object::Object) { crate::is_send(<keyq_kube::object::Object>::owners(a0)) } };
const _: () = { fn meta<'this>(a0: &'this keyq_kube::object::Object, a1: keyq_kube::object::Meta) -> std::option::Option<keyq_kube::object::Json<'this>> { <keyq_kube::object::Object>::meta(a0, a1) } };
const _: () = { fn get<'this>(a0: &'this keyq_kube::object::Object, a1: &keyq_kube::object::Path) -> std::option::Option<keyq_kube::object::Json<'this>> { <keyq_kube::object::Object>::get(a0, a1) } };
const _: () = { fn root<'this>(a0: &'this keyq_kube::object::Object) -> keyq_kube::object::Json<'this> { <keyq_kube::object::Object>::root(a0) } };
const _: () = { fn as_json<'this>(a0: &'this keyq_kube::object::Object) -> &'this str { <keyq_kube::object::Object>::as_json(a0) } };
const _: () = { fn decode<'this, T>(a0: &'this keyq_kube::object::Object) -> std::result::Result<T, keyq_kube::object::Error> where T: serde::de::DeserializeOwned { <keyq_kube::object::Object>::decode::<T>(a0) } };
const _: () = { fn without_managed_fields<'this>(a0: &'this keyq_kube::object::Object) -> keyq_kube::object::Object { <keyq_kube::object::Object>::without_managed_fields(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::object::Object>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Object>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Object>) -> Box<impl ?Sized + keyq::Named> { it } };

use keyq_kube::object::Owner as _;
const _: () = { fn shape<'a>(it: &mut keyq_kube::object::Owner<'a>) { match it {
    keyq_kube::object::Owner { api_version: f0, kind: f1, name: f2, uid: f3, controller: f4, .. } => { let _: *mut std::borrow::Cow<'a, str> = f0; let _: *mut std::borrow::Cow<'a, str> = f1; let _: *mut std::borrow::Cow<'a, str> = f2; let _: *mut std::borrow::Cow<'a, str> = f3; let _: *mut bool = f4; }
} } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::object::Owner<'a>>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn group<'any, 'this>(a0: &'this keyq_kube::object::Owner<'any>) -> &'this str { <keyq_kube::object::Owner<'any>>::group(a0) } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::object::Owner<'a>>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::object::Owner<'a>>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::object::Owner<'a>>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_kube::object::Owner<'a>>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::object::Path as _;
const _: () = { fn shape(it: &mut keyq_kube::object::Path) { match it {
    keyq_kube::object::Path { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::object::Path>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn parse(a0: &str) -> std::result::Result<keyq_kube::object::Path, keyq_kube::object::PathError> { <keyq_kube::object::Path>::parse(a0) } };
const _: () = { fn from_segments(a0: impl std::iter::IntoIterator<Item = impl std::convert::AsRef<str>>) -> keyq_kube::object::Path { <keyq_kube::object::Path>::from_segments(a0) } };
const _: () = { fn segments<'this>(a0: &'this keyq_kube::object::Path) -> impl std::iter::ExactSizeIterator<Item = &'this str> { <keyq_kube::object::Path>::segments(a0) } };
const _: () = { fn segments<'this>(a0: &'this keyq_kube::object::Path) { crate::is_send(<keyq_kube::object::Path>::segments(a0)) } };
const _: () = { fn reads_managed_fields<'this>(a0: &'this keyq_kube::object::Path) -> bool { <keyq_kube::object::Path>::reads_managed_fields(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::object::Path>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Path>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Path>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Path>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Path>) -> Box<impl ?Sized + std::hash::Hash> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Path>) -> Box<impl ?Sized + std::str::FromStr<Err = keyq_kube::object::PathError>> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::Path>) -> Box<impl ?Sized + std::fmt::Display> { it } };

use keyq_kube::object::PathError as _;
const _: () = { fn shape(it: &mut keyq_kube::object::PathError) { match it {
    keyq_kube::object::PathError { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::object::PathError>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::PathError>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::PathError>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::PathError>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::PathError>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::PathError>) -> Box<impl ?Sized + std::error::Error> { it } };
const _: () = { fn implements(it: Box<keyq_kube::object::PathError>) -> Box<impl ?Sized + std::fmt::Display> { it } };

use keyq_kube::outcome::{self as _};

use keyq_kube::outcome::Cause as _;
const _: () = { fn same(it: *mut keyq_kube::outcome::Cause) -> *mut keyq_kube::Cause { it } };

use keyq_kube::outcome::Counters as _;
const _: () = { fn same(it: *mut keyq_kube::outcome::Counters) -> *mut keyq_kube::Counters { it } };

use keyq_kube::outcome::Outcome as _;
const _: () = { fn same<'a>(it: *mut keyq_kube::outcome::Outcome<'a>) -> *mut keyq_kube::Outcome<'a> { it } };

use keyq_kube::outcome::OutcomeKind as _;
const _: () = { fn same(it: *mut keyq_kube::outcome::OutcomeKind) -> *mut keyq_kube::OutcomeKind { it } };

use keyq_kube::outcome::Reason as _;
const _: () = { fn same<'a>(it: *mut keyq_kube::outcome::Reason<'a>) -> *mut keyq_kube::Reason<'a> { it } };

use keyq_kube::outcome::Stage as _;
const _: () = { fn same(it: *mut keyq_kube::outcome::Stage) -> *mut keyq_kube::Stage { it } };

use keyq_kube::reconcile::{self as _};

use keyq_kube::reconcile::Action as _;
const _: () = { fn same(it: *mut keyq_kube::reconcile::Action) -> *mut keyq_kube::Action { it } };

use keyq_kube::reconcile::Backoff as _;
const _: () = { fn same(it: *mut keyq_kube::reconcile::Backoff) -> *mut keyq_kube::Backoff { it } };

use keyq_kube::reconcile::Failure as _;
const _: () = { fn same(it: *mut keyq_kube::reconcile::Failure) -> *mut keyq_kube::Failure { it } };

use keyq_kube::reconcile::Reconciler as _;
const _: () = { fn implements<Own>(it: Box<Own>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + 'static> where Own: keyq_kube::reconcile::Reconciler { it } };
const _: () = { fn reconcile<'this, Own>(a0: &'this Own, a1: keyq_kube::Request) -> impl std::future::Future<Output = std::result::Result<keyq_kube::Action, keyq_kube::Failure>> + std::marker::Send where Own: keyq_kube::reconcile::Reconciler { <Own as keyq_kube::reconcile::Reconciler>::reconcile(a0, a1) } };
const _: () = { struct Own; impl keyq_kube::reconcile::Reconciler for Own {
    fn reconcile(self: &Self, request: keyq_kube::Request) -> impl std::future::Future<Output = std::result::Result<keyq_kube::Action, keyq_kube::Failure>> + std::marker::Send { std::future::pending() }
} };

use keyq_kube::reconcile::Request as _;
const _: () = { fn same(it: *mut keyq_kube::reconcile::Request) -> *mut keyq_kube::Request { it } };

use keyq_kube::reconcile::Requeue as _;
const _: () = { fn same(it: *mut keyq_kube::reconcile::Requeue) -> *mut keyq_kube::Requeue { it } };

use keyq_kube::runtime::{self as _};

use keyq_kube::runtime::Config as _;
const _: () = { fn shape(it: &mut keyq_kube::runtime::Config) { match it {
    keyq_kube::runtime::Config { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::runtime::Config>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn debounce(a0: keyq_kube::runtime::Config, a1: std::time::Duration) -> keyq_kube::runtime::Config { <keyq_kube::runtime::Config>::debounce(a0, a1) } };
const _: () = { fn concurrency(a0: keyq_kube::runtime::Config, a1: u16) -> keyq_kube::runtime::Config { <keyq_kube::runtime::Config>::concurrency(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_kube::runtime::Config>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::runtime::Config>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::runtime::Config>) -> Box<impl ?Sized + std::default::Default> { it } };

use keyq_kube::runtime::Controller as _;
const _: () = { fn shape<K>(it: &mut keyq_kube::runtime::Controller<K>) where K: std::clone::Clone + kube::core::Resource + std::fmt::Debug + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash { match it {
    keyq_kube::runtime::Controller { .. } => { }
} } };
const _: () = { fn implements<K>(it: Box<keyq_kube::runtime::Controller<K>>) -> Box<impl ?Sized + std::marker::Send> where K: std::clone::Clone + kube::core::Resource + std::fmt::Debug + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash, K: std::marker::Sync + std::marker::Send { it } };
const _: () = { fn implements<K>(it: Box<keyq_kube::runtime::Controller<K>>) -> Box<impl ?Sized + std::marker::Unpin> where K: std::clone::Clone + kube::core::Resource + std::fmt::Debug + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash, <K as kube::core::Resource>::DynamicType: std::marker::Unpin { it } };
const _: () = { fn sentinel<K>(a0: keyq_kube::runtime::Controller<K>, a1: impl std::convert::Into<keyq_kube::Sentinel>) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::sentinel(a0, a1) } };
const _: () = { fn enqueue_gate<K>(a0: keyq_kube::runtime::Controller<K>, a1: keyq_kube::Gate) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::enqueue_gate(a0, a1) } };
const _: () = { fn reconcile_gate<K>(a0: keyq_kube::runtime::Controller<K>, a1: keyq_kube::Gate) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::reconcile_gate(a0, a1) } };
const _: () = { fn event_aware<K>(a0: keyq_kube::runtime::Controller<K>, a1: bool) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::event_aware(a0, a1) } };
const _: () = { fn behaviour<K>(a0: keyq_kube::runtime::Controller<K>, a1: usize, a2: keyq_kube::Behaviour) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::behaviour(a0, a1, a2) } };
const _: () = { fn timeout<K>(a0: keyq_kube::runtime::Controller<K>, a1: std::time::Duration) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::timeout(a0, a1) } };
const _: () = { fn without_managed_fields<K>(a0: keyq_kube::runtime::Controller<K>) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::without_managed_fields(a0) } };
const _: () = { fn cache<'this, K>(a0: &'this keyq_kube::runtime::Controller<K>) -> keyq_kube::informer::Store where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::cache(a0) } };
const _: () = { fn index<K>(a0: keyq_kube::runtime::Controller<K>, a1: keyq_kube::informer::Index) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::index(a0, a1) } };
const _: () = { fn configure<K>(a0: keyq_kube::runtime::Controller<K>, a1: impl std::ops::FnOnce(keyq_kube::PipelineBuilder) -> keyq_kube::PipelineBuilder + std::marker::Send + 'static) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::configure(a0, a1) } };
const _: () = { fn owns<K, Child>(a0: keyq_kube::runtime::Controller<K>, a1: kube::Api<Child>, a2: kube::runtime::watcher::Config) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Child: std::clone::Clone + kube::core::Resource<DynamicType = ()> + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + 'static { <keyq_kube::runtime::Controller<K>>::owns::<Child>(a0, a1, a2) } };
const _: () = { fn owns_with<K, Child>(a0: keyq_kube::runtime::Controller<K>, a1: kube::Api<Child>, a2: <Child as kube::core::Resource>::DynamicType, a3: kube::runtime::watcher::Config) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Child: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + 'static, <Child as kube::core::Resource>::DynamicType: std::fmt::Debug + std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::owns_with::<Child>(a0, a1, a2, a3) } };
const _: () = { fn owns_stream<K, Child>(a0: keyq_kube::runtime::Controller<K>, a1: impl futures::stream::Stream<Item = std::result::Result<Child, kube::runtime::watcher::Error>> + std::marker::Send + 'static) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Child: kube::core::Resource<DynamicType = ()> + std::marker::Send + 'static { <keyq_kube::runtime::Controller<K>>::owns_stream::<Child>(a0, a1) } };
const _: () = { fn owns_stream_with<K, Child>(a0: keyq_kube::runtime::Controller<K>, a1: impl futures::stream::Stream<Item = std::result::Result<Child, kube::runtime::watcher::Error>> + std::marker::Send + 'static, a2: <Child as kube::core::Resource>::DynamicType) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Child: kube::core::Resource + std::marker::Send + 'static, <Child as kube::core::Resource>::DynamicType: std::fmt::Debug + std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::owns_stream_with::<Child>(a0, a1, a2) } };
const _: () = { fn owns_shared_stream<K, Child>(a0: keyq_kube::runtime::Controller<K>, a1: impl futures::stream::Stream<Item = std::sync::Arc<Child>> + std::marker::Send + 'static) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Child: kube::core::Resource<DynamicType = ()> + std::marker::Send + 'static { <keyq_kube::runtime::Controller<K>>::owns_shared_stream::<Child>(a0, a1) } };
const _: () = { fn owns_shared_stream_with<K, Child>(a0: keyq_kube::runtime::Controller<K>, a1: impl futures::stream::Stream<Item = std::sync::Arc<Child>> + std::marker::Send + 'static, a2: <Child as kube::core::Resource>::DynamicType) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Child: kube::core::Resource<DynamicType = ()> + std::marker::Send + 'static, <Child as kube::core::Resource>::DynamicType: std::fmt::Debug + std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::owns_shared_stream_with::<Child>(a0, a1, a2) } };
const _: () = { fn watches<K, Other, I>(a0: keyq_kube::runtime::Controller<K>, a1: kube::Api<Other>, a2: kube::runtime::watcher::Config, a3: impl std::ops::Fn(Other) -> I + std::marker::Sync + std::marker::Send + 'static) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Other: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + 'static, <Other as kube::core::Resource>::DynamicType: std::default::Default + std::fmt::Debug + std::clone::Clone + std::cmp::Eq + std::hash::Hash, I: 'static + std::iter::IntoIterator<Item = kube::runtime::reflector::ObjectRef<K>>, <I as std::iter::IntoIterator>::IntoIter: std::marker::Send { <keyq_kube::runtime::Controller<K>>::watches::<Other, I>(a0, a1, a2, a3) } };
const _: () = { fn watches_with<K, Other, I>(a0: keyq_kube::runtime::Controller<K>, a1: kube::Api<Other>, a2: <Other as kube::core::Resource>::DynamicType, a3: kube::runtime::watcher::Config, a4: impl std::ops::Fn(Other) -> I + std::marker::Sync + std::marker::Send + 'static) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Other: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + 'static, <Other as kube::core::Resource>::DynamicType: std::fmt::Debug + std::clone::Clone + std::cmp::Eq + std::hash::Hash, I: 'static + std::iter::IntoIterator<Item = kube::runtime::reflector::ObjectRef<K>>, <I as std::iter::IntoIterator>::IntoIter: std::marker::Send { <keyq_kube::runtime::Controller<K>>::watches_with::<Other, I>(a0, a1, a2, a3, a4) } };
const _: () = { fn watches_stream<K, Other, I>(a0: keyq_kube::runtime::Controller<K>, a1: impl futures::stream::Stream<Item = std::result::Result<Other, kube::runtime::watcher::Error>> + std::marker::Send + 'static, a2: impl std::ops::Fn(Other) -> I + std::marker::Sync + std::marker::Send + 'static) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Other: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + 'static, <Other as kube::core::Resource>::DynamicType: std::default::Default + std::fmt::Debug + std::clone::Clone, I: 'static + std::iter::IntoIterator<Item = kube::runtime::reflector::ObjectRef<K>>, <I as std::iter::IntoIterator>::IntoIter: std::marker::Send { <keyq_kube::runtime::Controller<K>>::watches_stream::<Other, I>(a0, a1, a2) } };
const _: () = { fn watches_stream_with<K, Other, I>(a0: keyq_kube::runtime::Controller<K>, a1: impl futures::stream::Stream<Item = std::result::Result<Other, kube::runtime::watcher::Error>> + std::marker::Send + 'static, a2: impl std::ops::Fn(Other) -> I + std::marker::Sync + std::marker::Send + 'static, a3: <Other as kube::core::Resource>::DynamicType) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Other: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + 'static, <Other as kube::core::Resource>::DynamicType: std::fmt::Debug + std::clone::Clone, I: 'static + std::iter::IntoIterator<Item = kube::runtime::reflector::ObjectRef<K>>, <I as std::iter::IntoIterator>::IntoIter: std::marker::Send { <keyq_kube::runtime::Controller<K>>::watches_stream_with::<Other, I>(a0, a1, a2, a3) } };
const _: () = { fn watches_shared_stream<K, Other, I>(a0: keyq_kube::runtime::Controller<K>, a1: impl futures::stream::Stream<Item = std::sync::Arc<Other>> + std::marker::Send + 'static, a2: impl std::ops::Fn(std::sync::Arc<Other>) -> I + std::marker::Sync + std::marker::Send + 'static) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Other: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + 'static, <Other as kube::core::Resource>::DynamicType: std::default::Default + std::fmt::Debug + std::clone::Clone, I: 'static + std::iter::IntoIterator<Item = kube::runtime::reflector::ObjectRef<K>>, <I as std::iter::IntoIterator>::IntoIter: std::marker::Send { <keyq_kube::runtime::Controller<K>>::watches_shared_stream::<Other, I>(a0, a1, a2) } };
const _: () = { fn watches_shared_stream_with<K, Other, I>(a0: keyq_kube::runtime::Controller<K>, a1: impl futures::stream::Stream<Item = std::sync::Arc<Other>> + std::marker::Send + 'static, a2: impl std::ops::Fn(std::sync::Arc<Other>) -> I + std::marker::Sync + std::marker::Send + 'static, a3: <Other as kube::core::Resource>::DynamicType) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, Other: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + 'static, <Other as kube::core::Resource>::DynamicType: std::fmt::Debug + std::clone::Clone, I: 'static + std::iter::IntoIterator<Item = kube::runtime::reflector::ObjectRef<K>>, <I as std::iter::IntoIterator>::IntoIter: std::marker::Send { <keyq_kube::runtime::Controller<K>>::watches_shared_stream_with::<Other, I>(a0, a1, a2, a3) } };
const _: () = { fn reconcile_all_on<K>(a0: keyq_kube::runtime::Controller<K>, a1: impl futures::stream::Stream<Item = ()> + std::marker::Send + 'static) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::reconcile_all_on(a0, a1) } };
const _: () = { fn reconcile_on<K>(a0: keyq_kube::runtime::Controller<K>, a1: impl futures::stream::Stream<Item = kube::runtime::reflector::ObjectRef<K>> + std::marker::Send + 'static) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::reconcile_on(a0, a1) } };
const _: () = { fn run<K, ReconcilerFut, Ctx>(a0: keyq_kube::runtime::Controller<K>, a1: impl std::ops::FnMut(std::sync::Arc<K>, std::sync::Arc<Ctx>) -> ReconcilerFut, a2: impl std::ops::Fn(std::sync::Arc<K>, &<ReconcilerFut as futures::future::TryFuture>::Error, std::sync::Arc<Ctx>) -> keyq_kube::runtime::controller::Action, a3: std::sync::Arc<Ctx>) -> impl futures::stream::Stream<Item = std::result::Result<(kube::runtime::reflector::ObjectRef<K>, keyq_kube::runtime::controller::Action), kube::runtime::controller::Error<<ReconcilerFut as futures::future::TryFuture>::Error, kube::runtime::watcher::Error>>> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, <K as kube::core::Resource>::DynamicType: std::fmt::Debug + std::marker::Unpin, ReconcilerFut: futures::future::TryFuture<Ok = keyq_kube::runtime::controller::Action> + std::marker::Send + 'static, <ReconcilerFut as futures::future::TryFuture>::Error: std::error::Error + std::marker::Send + 'static { <keyq_kube::runtime::Controller<K>>::run::<ReconcilerFut, Ctx>(a0, a1, a2, a3) } };
const _: () = { fn run<K, ReconcilerFut, Ctx>(a0: keyq_kube::runtime::Controller<K>, a1: impl Send + Sync + std::ops::FnMut(std::sync::Arc<K>, std::sync::Arc<Ctx>) -> ReconcilerFut, a2: impl Send + Sync + std::ops::Fn(std::sync::Arc<K>, &<ReconcilerFut as futures::future::TryFuture>::Error, std::sync::Arc<Ctx>) -> keyq_kube::runtime::controller::Action, a3: std::sync::Arc<Ctx>) where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, <K as kube::core::Resource>::DynamicType: std::fmt::Debug + std::marker::Unpin, ReconcilerFut: futures::future::TryFuture<Ok = keyq_kube::runtime::controller::Action> + std::marker::Send + 'static, <ReconcilerFut as futures::future::TryFuture>::Error: std::error::Error + std::marker::Send + 'static, ReconcilerFut::Error: Send, K: Send + Sync + 'static, ReconcilerFut: Send + Sync + 'static, Ctx: Send + Sync + 'static { crate::is_send(<keyq_kube::runtime::Controller<K>>::run::<ReconcilerFut, Ctx>(a0, a1, a2, a3)) } };
const _: () = { fn new<K>(a0: kube::Api<K>, a1: kube::runtime::watcher::Config) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, <K as kube::core::Resource>::DynamicType: std::default::Default { <keyq_kube::runtime::Controller<K>>::new(a0, a1) } };
const _: () = { fn new_with<K>(a0: kube::Api<K>, a1: kube::runtime::watcher::Config, a2: <K as kube::core::Resource>::DynamicType) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::new_with(a0, a1, a2) } };
const _: () = { fn for_stream<K>(a0: impl futures::stream::Stream<Item = std::result::Result<K, kube::runtime::watcher::Error>> + std::marker::Send + 'static, a1: kube::runtime::reflector::Store<K>) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, <K as kube::core::Resource>::DynamicType: std::default::Default { <keyq_kube::runtime::Controller<K>>::for_stream(a0, a1) } };
const _: () = { fn for_stream_with<K>(a0: impl futures::stream::Stream<Item = std::result::Result<K, kube::runtime::watcher::Error>> + std::marker::Send + 'static, a1: kube::runtime::reflector::Store<K>, a2: <K as kube::core::Resource>::DynamicType) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::for_stream_with(a0, a1, a2) } };
const _: () = { fn for_shared_stream<K>(a0: impl futures::stream::Stream<Item = std::sync::Arc<K>> + std::marker::Send + 'static, a1: kube::runtime::reflector::Store<K>) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone, <K as kube::core::Resource>::DynamicType: std::default::Default { <keyq_kube::runtime::Controller<K>>::for_shared_stream(a0, a1) } };
const _: () = { fn for_shared_stream_with<K>(a0: impl futures::stream::Stream<Item = std::sync::Arc<K>> + std::marker::Send + 'static, a1: kube::runtime::reflector::Store<K>, a2: <K as kube::core::Resource>::DynamicType) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::for_shared_stream_with(a0, a1, a2) } };
const _: () = { fn with_config<K>(a0: keyq_kube::runtime::Controller<K>, a1: keyq_kube::runtime::Config) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::with_config(a0, a1) } };
const _: () = { fn trigger_backoff<K>(a0: keyq_kube::runtime::Controller<K>, a1: impl kube::runtime::utils::Backoff + 'static) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::trigger_backoff(a0, a1) } };
const _: () = { fn store<'this, K>(a0: &'this keyq_kube::runtime::Controller<K>) -> kube::runtime::reflector::Store<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::store(a0) } };
const _: () = { fn graceful_shutdown_on<K>(a0: keyq_kube::runtime::Controller<K>, a1: impl std::future::Future<Output = ()> + std::marker::Send + std::marker::Sync + 'static) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::graceful_shutdown_on(a0, a1) } };
const _: () = { fn shutdown_on_signal<K>(a0: keyq_kube::runtime::Controller<K>) -> keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + serde::de::DeserializeOwned + std::fmt::Debug + std::marker::Send + std::marker::Sync + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash + std::clone::Clone { <keyq_kube::runtime::Controller<K>>::shutdown_on_signal(a0) } };

use keyq_kube::runtime::Predicate as _;

use keyq_kube::runtime::PredicateConfig as _;

use keyq_kube::runtime::WatchStreamExt as _;

use keyq_kube::runtime::applier as _;
const _: () = { fn applier<K, QueueStream, ReconcilerFut, Ctx>(a0: impl std::ops::FnMut(std::sync::Arc<K>, std::sync::Arc<Ctx>) -> ReconcilerFut, a1: impl std::ops::Fn(std::sync::Arc<K>, &<ReconcilerFut as futures::future::TryFuture>::Error, std::sync::Arc<Ctx>) -> keyq_kube::runtime::controller::Action, a2: std::sync::Arc<Ctx>, a3: kube::runtime::reflector::Store<K>, a4: QueueStream, a5: keyq_kube::runtime::Config) -> impl futures::stream::Stream<Item = std::result::Result<(kube::runtime::reflector::ObjectRef<K>, keyq_kube::runtime::controller::Action), kube::runtime::controller::Error<<ReconcilerFut as futures::future::TryFuture>::Error, <QueueStream as futures::stream::TryStream>::Error>>> where K: std::clone::Clone + kube::core::Resource + 'static, <K as kube::core::Resource>::DynamicType: std::fmt::Debug + std::cmp::Eq + std::hash::Hash + std::clone::Clone + std::marker::Unpin, ReconcilerFut: futures::future::TryFuture<Ok = keyq_kube::runtime::controller::Action> + std::marker::Unpin, <ReconcilerFut as futures::future::TryFuture>::Error: std::error::Error + 'static, QueueStream: futures::stream::TryStream, <QueueStream as futures::stream::TryStream>::Ok: std::convert::Into<kube::runtime::controller::ReconcileRequest<K>>, <QueueStream as futures::stream::TryStream>::Error: std::error::Error + 'static { keyq_kube::runtime::applier::<K, QueueStream, ReconcilerFut, Ctx>(a0, a1, a2, a3, a4, a5) } };
const _: () = { fn applier<K, QueueStream, ReconcilerFut, Ctx>(a0: impl Send + Sync + std::ops::FnMut(std::sync::Arc<K>, std::sync::Arc<Ctx>) -> ReconcilerFut, a1: impl Send + Sync + std::ops::Fn(std::sync::Arc<K>, &<ReconcilerFut as futures::future::TryFuture>::Error, std::sync::Arc<Ctx>) -> keyq_kube::runtime::controller::Action, a2: std::sync::Arc<Ctx>, a3: kube::runtime::reflector::Store<K>, a4: QueueStream, a5: keyq_kube::runtime::Config) where K: std::clone::Clone + kube::core::Resource + 'static, <K as kube::core::Resource>::DynamicType: std::fmt::Debug + std::cmp::Eq + std::hash::Hash + std::clone::Clone + std::marker::Unpin, ReconcilerFut: futures::future::TryFuture<Ok = keyq_kube::runtime::controller::Action> + std::marker::Unpin, <ReconcilerFut as futures::future::TryFuture>::Error: std::error::Error + 'static, QueueStream: futures::stream::TryStream, <QueueStream as futures::stream::TryStream>::Ok: std::convert::Into<kube::runtime::controller::ReconcileRequest<K>>, <QueueStream as futures::stream::TryStream>::Error: std::error::Error + 'static, ReconcilerFut::Error: Send, QueueStream::Error: Send, K: Send + Sync + 'static, QueueStream: Send + Sync + 'static, ReconcilerFut: Send + Sync + 'static, Ctx: Send + Sync + 'static { crate::is_send(keyq_kube::runtime::applier::<K, QueueStream, ReconcilerFut, Ctx>(a0, a1, a2, a3, a4, a5)) } };

use keyq_kube::runtime::conditions::{self as _};

use keyq_kube::runtime::controller::{self as _};

use keyq_kube::runtime::controller::Action as _;
const _: () = { fn shape(it: &mut keyq_kube::runtime::controller::Action) { match it {
    keyq_kube::runtime::controller::Action { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::runtime::controller::Action>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { const fn requeue(a0: std::time::Duration) -> keyq_kube::runtime::controller::Action { <keyq_kube::runtime::controller::Action>::requeue(a0) } };
const _: () = { const fn await_change() -> keyq_kube::runtime::controller::Action { <keyq_kube::runtime::controller::Action>::await_change() } };
const _: () = { fn implements(it: Box<keyq_kube::runtime::controller::Action>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::runtime::controller::Action>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_kube::runtime::controller::Action>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_kube::runtime::controller::Action>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq_kube::runtime::controller::Config as _;
const _: () = { fn same(it: *mut keyq_kube::runtime::controller::Config) -> *mut keyq_kube::runtime::Config { it } };

use keyq_kube::runtime::controller::Controller as _;
const _: () = { fn same<K>(it: *mut keyq_kube::runtime::controller::Controller<K>) -> *mut keyq_kube::runtime::Controller<K> where K: std::clone::Clone + kube::core::Resource + std::fmt::Debug + 'static, <K as kube::core::Resource>::DynamicType: std::cmp::Eq + std::hash::Hash { it } };

use keyq_kube::runtime::controller::Error as _;

use keyq_kube::runtime::controller::ReconcileReason as _;

use keyq_kube::runtime::controller::ReconcileRequest as _;

use keyq_kube::runtime::controller::RunnerError as _;

use keyq_kube::runtime::controller::applier as _;
const _: () = { fn applier<K, QueueStream, ReconcilerFut, Ctx>(a0: impl std::ops::FnMut(std::sync::Arc<K>, std::sync::Arc<Ctx>) -> ReconcilerFut, a1: impl std::ops::Fn(std::sync::Arc<K>, &<ReconcilerFut as futures::future::TryFuture>::Error, std::sync::Arc<Ctx>) -> keyq_kube::runtime::controller::Action, a2: std::sync::Arc<Ctx>, a3: kube::runtime::reflector::Store<K>, a4: QueueStream, a5: keyq_kube::runtime::Config) -> impl futures::stream::Stream<Item = std::result::Result<(kube::runtime::reflector::ObjectRef<K>, keyq_kube::runtime::controller::Action), kube::runtime::controller::Error<<ReconcilerFut as futures::future::TryFuture>::Error, <QueueStream as futures::stream::TryStream>::Error>>> where K: std::clone::Clone + kube::core::Resource + 'static, <K as kube::core::Resource>::DynamicType: std::fmt::Debug + std::cmp::Eq + std::hash::Hash + std::clone::Clone + std::marker::Unpin, ReconcilerFut: futures::future::TryFuture<Ok = keyq_kube::runtime::controller::Action> + std::marker::Unpin, <ReconcilerFut as futures::future::TryFuture>::Error: std::error::Error + 'static, QueueStream: futures::stream::TryStream, <QueueStream as futures::stream::TryStream>::Ok: std::convert::Into<kube::runtime::controller::ReconcileRequest<K>>, <QueueStream as futures::stream::TryStream>::Error: std::error::Error + 'static { keyq_kube::runtime::controller::applier::<K, QueueStream, ReconcilerFut, Ctx>(a0, a1, a2, a3, a4, a5) } };
const _: () = { fn applier<K, QueueStream, ReconcilerFut, Ctx>(a0: impl Send + Sync + std::ops::FnMut(std::sync::Arc<K>, std::sync::Arc<Ctx>) -> ReconcilerFut, a1: impl Send + Sync + std::ops::Fn(std::sync::Arc<K>, &<ReconcilerFut as futures::future::TryFuture>::Error, std::sync::Arc<Ctx>) -> keyq_kube::runtime::controller::Action, a2: std::sync::Arc<Ctx>, a3: kube::runtime::reflector::Store<K>, a4: QueueStream, a5: keyq_kube::runtime::Config) where K: std::clone::Clone + kube::core::Resource + 'static, <K as kube::core::Resource>::DynamicType: std::fmt::Debug + std::cmp::Eq + std::hash::Hash + std::clone::Clone + std::marker::Unpin, ReconcilerFut: futures::future::TryFuture<Ok = keyq_kube::runtime::controller::Action> + std::marker::Unpin, <ReconcilerFut as futures::future::TryFuture>::Error: std::error::Error + 'static, QueueStream: futures::stream::TryStream, <QueueStream as futures::stream::TryStream>::Ok: std::convert::Into<kube::runtime::controller::ReconcileRequest<K>>, <QueueStream as futures::stream::TryStream>::Error: std::error::Error + 'static, ReconcilerFut::Error: Send, QueueStream::Error: Send, K: Send + Sync + 'static, QueueStream: Send + Sync + 'static, ReconcilerFut: Send + Sync + 'static, Ctx: Send + Sync + 'static { crate::is_send(keyq_kube::runtime::controller::applier::<K, QueueStream, ReconcilerFut, Ctx>(a0, a1, a2, a3, a4, a5)) } };

use keyq_kube::runtime::controller::current_request as _;
const _: () = { fn current_request() -> std::option::Option<keyq_kube::Request> { keyq_kube::runtime::controller::current_request() } };

use keyq_kube::runtime::controller::trigger_owners as _;

use keyq_kube::runtime::controller::trigger_self as _;

use keyq_kube::runtime::controller::trigger_with as _;

use keyq_kube::runtime::events::{self as _};

use keyq_kube::runtime::finalizer as _;
const _: () = { async fn finalizer<K, ReconcileFut>(a0: &kube::Api<K>, a1: &str, a2: std::sync::Arc<K>, a3: impl std::ops::FnOnce(kube::runtime::finalizer::Event<K>) -> ReconcileFut) -> std::result::Result<keyq_kube::runtime::controller::Action, kube::runtime::finalizer::Error<<ReconcileFut as futures::future::TryFuture>::Error>> where K: kube::core::Resource + std::clone::Clone + serde::de::DeserializeOwned + serde::Serialize + std::fmt::Debug, ReconcileFut: futures::future::TryFuture<Ok = keyq_kube::runtime::controller::Action>, <ReconcileFut as futures::future::TryFuture>::Error: std::error::Error + 'static { keyq_kube::runtime::finalizer::<K, ReconcileFut>(a0, a1, a2, a3).await } };
const _: () = { fn finalizer<K, ReconcileFut>(a0: &kube::Api<K>, a1: &str, a2: std::sync::Arc<K>, a3: impl Send + Sync + std::ops::FnOnce(kube::runtime::finalizer::Event<K>) -> ReconcileFut) where K: kube::core::Resource + std::clone::Clone + serde::de::DeserializeOwned + serde::Serialize + std::fmt::Debug, ReconcileFut: futures::future::TryFuture<Ok = keyq_kube::runtime::controller::Action>, <ReconcileFut as futures::future::TryFuture>::Error: std::error::Error + 'static, ReconcileFut::Error: Send, K: Send + Sync + 'static, ReconcileFut: Send + Sync + 'static { crate::is_send(keyq_kube::runtime::finalizer::<K, ReconcileFut>(a0, a1, a2, a3)) } };

use keyq_kube::runtime::finalizer::{self as _};

use keyq_kube::runtime::finalizer::Error as _;

use keyq_kube::runtime::finalizer::Event as _;

use keyq_kube::runtime::finalizer::finalizer as _;
const _: () = { async fn finalizer<K, ReconcileFut>(a0: &kube::Api<K>, a1: &str, a2: std::sync::Arc<K>, a3: impl std::ops::FnOnce(kube::runtime::finalizer::Event<K>) -> ReconcileFut) -> std::result::Result<keyq_kube::runtime::controller::Action, kube::runtime::finalizer::Error<<ReconcileFut as futures::future::TryFuture>::Error>> where K: kube::core::Resource + std::clone::Clone + serde::de::DeserializeOwned + serde::Serialize + std::fmt::Debug, ReconcileFut: futures::future::TryFuture<Ok = keyq_kube::runtime::controller::Action>, <ReconcileFut as futures::future::TryFuture>::Error: std::error::Error + 'static { keyq_kube::runtime::finalizer::finalizer::<K, ReconcileFut>(a0, a1, a2, a3).await } };
const _: () = { fn finalizer<K, ReconcileFut>(a0: &kube::Api<K>, a1: &str, a2: std::sync::Arc<K>, a3: impl Send + Sync + std::ops::FnOnce(kube::runtime::finalizer::Event<K>) -> ReconcileFut) where K: kube::core::Resource + std::clone::Clone + serde::de::DeserializeOwned + serde::Serialize + std::fmt::Debug, ReconcileFut: futures::future::TryFuture<Ok = keyq_kube::runtime::controller::Action>, <ReconcileFut as futures::future::TryFuture>::Error: std::error::Error + 'static, ReconcileFut::Error: Send, K: Send + Sync + 'static, ReconcileFut: Send + Sync + 'static { crate::is_send(keyq_kube::runtime::finalizer::finalizer::<K, ReconcileFut>(a0, a1, a2, a3)) } };

use keyq_kube::runtime::metadata_watcher as _;

use keyq_kube::runtime::predicates::{self as _};

use keyq_kube::runtime::reflector::{self as _};

use keyq_kube::runtime::reflector as _;

use keyq_kube::runtime::scheduler::{self as _};

use keyq_kube::runtime::scheduler as _;

use keyq_kube::runtime::utils::{self as _};

use keyq_kube::runtime::wait::{self as _};

use keyq_kube::runtime::watcher::{self as _};

use keyq_kube::runtime::watcher as _;

use keyq_kube::secondary::{self as _};

use keyq_kube::secondary::EventMatch as _;
const _: () = { fn same(it: *mut keyq_kube::secondary::EventMatch) -> *mut keyq_kube::EventMatch { it } };

use keyq_kube::secondary::KeyFrom as _;
const _: () = { fn same(it: *mut keyq_kube::secondary::KeyFrom) -> *mut keyq_kube::KeyFrom { it } };

use keyq_kube::secondary::On as _;
const _: () = { fn same(it: *mut keyq_kube::secondary::On) -> *mut keyq_kube::On { it } };

use keyq_kube::secondary::Reference as _;
const _: () = { fn same(it: *mut keyq_kube::secondary::Reference) -> *mut keyq_kube::Reference { it } };

use keyq_kube::secondary::Watch as _;
const _: () = { fn same(it: *mut keyq_kube::secondary::Watch) -> *mut keyq_kube::Watch { it } };

use keyq_kube::sentinel::{self as _};

use keyq_kube::sentinel::Builtin as _;
const _: () = { fn same(it: *mut keyq_kube::sentinel::Builtin) -> *mut keyq_kube::Builtin { it } };

use keyq_kube::sentinel::FieldChange as _;
const _: () = { fn shape(it: &mut keyq_kube::sentinel::FieldChange) { match it {
    keyq_kube::sentinel::FieldChange { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::sentinel::FieldChange>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn from(a0: keyq_kube::sentinel::FieldChange, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::sentinel::FieldChange { <keyq_kube::sentinel::FieldChange>::from(a0, a1) } };
const _: () = { fn to(a0: keyq_kube::sentinel::FieldChange, a1: impl std::convert::Into<std::string::String>) -> keyq_kube::sentinel::FieldChange { <keyq_kube::sentinel::FieldChange>::to(a0, a1) } };
const _: () = { fn capture(a0: keyq_kube::sentinel::FieldChange) -> keyq_kube::sentinel::FieldChange { <keyq_kube::sentinel::FieldChange>::capture(a0) } };
const _: () = { fn implements(it: Box<keyq_kube::sentinel::FieldChange>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::sentinel::FieldChange>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::sentinel::Sentinel as _;
const _: () = { fn same(it: *mut keyq_kube::sentinel::Sentinel) -> *mut keyq_kube::Sentinel { it } };

use keyq_kube::sentinel::SentinelSet as _;
const _: () = { fn shape(it: &mut keyq_kube::sentinel::SentinelSet) { match it {
    keyq_kube::sentinel::SentinelSet { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_kube::sentinel::SentinelSet>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new(a0: impl std::iter::IntoIterator<Item = keyq_kube::Sentinel>) -> std::result::Result<keyq_kube::sentinel::SentinelSet, keyq_kube::BuildError> { <keyq_kube::sentinel::SentinelSet>::new(a0) } };
const _: () = { fn compute<'this>(a0: &'this keyq_kube::sentinel::SentinelSet, a1: &keyq_kube::object::Object, a2: &keyq_kube::object::Object) -> keyq::Sentinels { <keyq_kube::sentinel::SentinelSet>::compute(a0, a1, a2) } };
const _: () = { fn implements(it: Box<keyq_kube::sentinel::SentinelSet>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_kube::sentinel::SentinelSet>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_kube::target::{self as _};

use keyq_kube::target::ANNOTATIONS as _;
const _: &[&str] = keyq_kube::target::ANNOTATIONS;

use keyq_kube::target::PreReconcile as _;
const _: () = { fn same(it: *mut keyq_kube::target::PreReconcile) -> *mut keyq_kube::PreReconcile { it } };

use keyq_kube::target::Target as _;
const _: () = { fn same(it: *mut keyq_kube::target::Target) -> *mut keyq_kube::Target { it } };
