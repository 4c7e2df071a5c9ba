//! Written by scripts/pin-release. Do not edit.

use keyq::Added as _;
const _: () = { fn same(it: *mut keyq::Added) -> *mut keyq::Added<()> { it } };
const _: () = { fn shape<P>(it: &mut keyq::Added<P>) { match it {
    keyq::Added::Queued { event_id: f0 } => { let _: *mut u64 = f0; }
    &mut keyq::Added::Coalesced => {}
    keyq::Added::Refused { 0: f0 } => { let _: *mut std::option::Option<P> = f0; }
    keyq::Added::ShutDown { 0: f0 } => { let _: *mut std::option::Option<P> = f0; }
    _ => {}
} } };
const _: () = { fn implements<P>(it: Box<keyq::Added<P>>) -> Box<impl ?Sized + std::marker::Send> where P: std::marker::Send { it } };
const _: () = { fn implements<P>(it: Box<keyq::Added<P>>) -> Box<impl ?Sized + std::marker::Sync> where P: std::marker::Sync { it } };
const _: () = { fn implements<P>(it: Box<keyq::Added<P>>) -> Box<impl ?Sized + std::marker::Unpin> where P: std::marker::Unpin { it } };
const _: () = { fn implements<P>(it: Box<keyq::Added<P>>) -> Box<impl ?Sized + std::panic::UnwindSafe> where P: std::panic::UnwindSafe { it } };
const _: () = { fn implements<P>(it: Box<keyq::Added<P>>) -> Box<impl ?Sized + std::panic::RefUnwindSafe> where P: std::panic::RefUnwindSafe { it } };
const _: () = { fn is_accepted<'this, P>(a0: &'this keyq::Added<P>) -> bool { <keyq::Added<P>>::is_accepted(a0) } };
const _: () = { fn into_payload<P>(a0: keyq::Added<P>) -> std::option::Option<P> { <keyq::Added<P>>::into_payload(a0) } };
const _: () = { fn implements<P>(it: Box<keyq::Added<P>>) -> Box<impl ?Sized + std::clone::Clone> where P: std::clone::Clone { it } };
const _: () = { fn implements<P>(it: Box<keyq::Added<P>>) -> Box<impl ?Sized + std::marker::Copy> where P: std::marker::Copy { it } };
const _: () = { fn implements<P>(it: Box<keyq::Added<P>>) -> Box<impl ?Sized + std::fmt::Debug> where P: std::fmt::Debug { it } };
const _: () = { fn implements<P>(it: Box<keyq::Added<P>>) -> Box<impl ?Sized + std::cmp::PartialEq> where P: std::cmp::PartialEq { it } };
const _: () = { fn implements<P>(it: Box<keyq::Added<P>>) -> Box<impl ?Sized + std::cmp::Eq> where P: std::cmp::Eq { it } };

use keyq::AsKey as _;

use keyq::BuildError as _;
const _: () = { fn shape(it: &mut keyq::BuildError) { match it {
    keyq::BuildError { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq::BuildError>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn setting<'this>(a0: &'this keyq::BuildError) -> &'this str { <keyq::BuildError>::setting(a0) } };
const _: () = { fn implements(it: Box<keyq::BuildError>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::BuildError>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::BuildError>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq::BuildError>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq::BuildError>) -> Box<impl ?Sized + std::fmt::Display> { it } };
const _: () = { fn implements(it: Box<keyq::BuildError>) -> Box<impl ?Sized + std::error::Error> { it } };

use keyq::Builder as _;
const _: () = { fn same<K>(it: *mut keyq::Builder<K>) -> *mut keyq::Builder<K, ()> { it } };
const _: () = { fn shape<K, P>(it: &mut keyq::Builder<K, P>) { match it {
    keyq::Builder { .. } => { }
} } };
const _: () = { fn implements<K, P>(it: Box<keyq::Builder<K, P>>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn capacity<K, P>(a0: keyq::Builder<K, P>, a1: usize) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::capacity(a0, a1) } };
const _: () = { fn threshold<K, P>(a0: keyq::Builder<K, P>, a1: usize) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::threshold(a0, a1) } };
const _: () = { fn per_key_limit<K, P>(a0: keyq::Builder<K, P>, a1: usize) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::per_key_limit(a0, a1) } };
const _: () = { fn backoff<K, P>(a0: keyq::Builder<K, P>, a1: std::time::Duration, a2: std::time::Duration) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::backoff(a0, a1, a2) } };
const _: () = { fn backoff_multiplier<K, P>(a0: keyq::Builder<K, P>, a1: f64) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::backoff_multiplier(a0, a1) } };
const _: () = { fn jitter<K, P>(a0: keyq::Builder<K, P>, a1: f64) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::jitter(a0, a1) } };
const _: () = { fn retry_policy<K, P>(a0: keyq::Builder<K, P>, a1: impl std::ops::Fn(&K, u32) -> std::option::Option<std::time::Duration> + std::marker::Send + std::marker::Sync + 'static) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::retry_policy(a0, a1) } };
const _: () = { fn retry_rate<K, P>(a0: keyq::Builder<K, P>, a1: f64, a2: u32) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::retry_rate(a0, a1, a2) } };
const _: () = { fn max_attempts<K, P>(a0: keyq::Builder<K, P>, a1: u32) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::max_attempts(a0, a1) } };
const _: () = { fn on_give_up<K, P>(a0: keyq::Builder<K, P>, a1: impl std::ops::Fn(&K, std::option::Option<P>) + std::marker::Send + std::marker::Sync + 'static) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::on_give_up(a0, a1) } };
const _: () = { fn respect_backoff<K, P>(a0: keyq::Builder<K, P>, a1: bool) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::respect_backoff(a0, a1) } };
const _: () = { fn debounce<K, P>(a0: keyq::Builder<K, P>, a1: std::time::Duration, a2: std::time::Duration) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::debounce(a0, a1, a2) } };
const _: () = { fn timer_jitter<K, P>(a0: keyq::Builder<K, P>, a1: f64) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::timer_jitter(a0, a1) } };
const _: () = { fn lane_share<K, P>(a0: keyq::Builder<K, P>, a1: u32) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::lane_share(a0, a1) } };
const _: () = { fn idle_entries<K, P>(a0: keyq::Builder<K, P>, a1: usize) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::idle_entries(a0, a1) } };
const _: () = { fn timing<K, P>(a0: keyq::Builder<K, P>, a1: bool) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::timing(a0, a1) } };
const _: () = { fn clock<K, P>(a0: keyq::Builder<K, P>, a1: impl keyq::Clock) -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::clock(a0, a1) } };
const _: () = { fn build<K, P>(a0: keyq::Builder<K, P>) -> std::result::Result<keyq::Queue<K, P>, keyq::BuildError> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Builder<K, P>>::build(a0) } };
const _: () = { fn implements<K, P>(it: Box<keyq::Builder<K, P>>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq::Clock as _;
const _: () = { fn implements<Own>(it: Box<Own>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + 'static> where Own: keyq::Clock { it } };
const _: () = { fn object(it: &dyn keyq::Clock) {  } };
const _: () = { fn now<'this, Own>(a0: &'this Own) -> std::time::Duration where Own: keyq::Clock { <Own as keyq::Clock>::now(a0) } };
const _: () = { fn wake_at<'this, Own>(a0: &'this Own, a1: std::time::Duration, a2: std::task::Waker) -> () where Own: keyq::Clock { <Own as keyq::Clock>::wake_at(a0, a1, a2) } };
const _: () = { struct Own; impl keyq::Clock for Own {
    fn now(self: &Self) -> std::time::Duration { unreachable!() }
    fn wake_at(self: &Self, deadline: std::time::Duration, waker: std::task::Waker) -> () { unreachable!() }
} };
const _: () = { fn implements(it: Box<keyq::ManualClock>) -> Box<impl ?Sized + keyq::Clock> { it } };

use keyq::Gvk as _;
const _: () = { fn shape(it: &mut keyq::Gvk) { match it {
    keyq::Gvk { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq::Gvk>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn new(a0: &str, a1: &str, a2: &str) -> keyq::Gvk { <keyq::Gvk>::new(a0, a1, a2) } };
const _: () = { fn group(a0: keyq::Gvk) -> &'static str { <keyq::Gvk>::group(a0) } };
const _: () = { fn version(a0: keyq::Gvk) -> &'static str { <keyq::Gvk>::version(a0) } };
const _: () = { fn kind(a0: keyq::Gvk) -> &'static str { <keyq::Gvk>::kind(a0) } };
const _: () = { fn implements(it: Box<keyq::Gvk>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::Gvk>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq::Gvk>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq::Gvk>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq::Gvk>) -> Box<impl ?Sized + std::hash::Hash> { it } };
const _: () = { fn implements(it: Box<keyq::Gvk>) -> Box<impl ?Sized + std::fmt::Display> { it } };
const _: () = { fn implements(it: Box<keyq::Gvk>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::Gvk>) -> Box<impl ?Sized + serde::Serialize> { it } };

use keyq::Histogram as _;
const _: () = { fn shape(it: &mut keyq::Histogram) { match it {
    keyq::Histogram { buckets: f0, count: f1, sum: f2, .. } => { let _: *mut std::vec::Vec<(std::time::Duration, u64)> = f0; let _: *mut u64 = f1; let _: *mut std::time::Duration = f2; }
} } };
const _: () = { fn implements(it: Box<keyq::Histogram>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq::Histogram>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::Histogram>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::Histogram>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq::Histogram>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq::Histogram>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq::KeyState as _;
const _: () = { fn shape(it: &mut keyq::KeyState) { match it {
    keyq::KeyState { pending: f0, running: f1, backing_off: f2, timer: f3, attempts: f4, .. } => { let _: *mut usize = f0; let _: *mut bool = f1; let _: *mut bool = f2; let _: *mut std::option::Option<std::time::Duration> = f3; let _: *mut u32 = f4; }
} } };
const _: () = { fn implements(it: Box<keyq::KeyState>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq::KeyState>) -> Box<impl ?Sized + serde::Serialize> { it } };
const _: () = { fn implements(it: Box<keyq::KeyState>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::KeyState>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq::KeyState>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::KeyState>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq::KeyState>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq::KeyState>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq::Leftover as _;
const _: () = { fn same<K>(it: *mut keyq::Leftover<K>) -> *mut keyq::Leftover<K, ()> { it } };
const _: () = { fn shape<K, P>(it: &mut keyq::Leftover<K, P>) { match it {
    keyq::Leftover { key: f0, event_id: f1, payload: f2, .. } => { let _: *mut K = f0; let _: *mut u64 = f1; let _: *mut std::option::Option<P> = f2; }
} } };
const _: () = { fn implements<K, P>(it: Box<keyq::Leftover<K, P>>) -> Box<impl ?Sized + std::marker::Send> where K: std::marker::Send, P: std::marker::Send { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Leftover<K, P>>) -> Box<impl ?Sized + std::marker::Sync> where K: std::marker::Sync, P: std::marker::Sync { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Leftover<K, P>>) -> Box<impl ?Sized + std::marker::Unpin> where K: std::marker::Unpin, P: std::marker::Unpin { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Leftover<K, P>>) -> Box<impl ?Sized + std::panic::UnwindSafe> where K: std::panic::UnwindSafe, P: std::panic::UnwindSafe { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Leftover<K, P>>) -> Box<impl ?Sized + std::panic::RefUnwindSafe> where K: std::panic::RefUnwindSafe, P: std::panic::RefUnwindSafe { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Leftover<K, P>>) -> Box<impl ?Sized + std::clone::Clone> where K: std::clone::Clone, P: std::clone::Clone { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Leftover<K, P>>) -> Box<impl ?Sized + std::fmt::Debug> where K: std::fmt::Debug, P: std::fmt::Debug { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Leftover<K, P>>) -> Box<impl ?Sized + std::cmp::PartialEq> where K: std::cmp::PartialEq, P: std::cmp::PartialEq { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Leftover<K, P>>) -> Box<impl ?Sized + std::cmp::Eq> where K: std::cmp::Eq, P: std::cmp::Eq { it } };

use keyq::ManualClock as _;
const _: () = { fn shape(it: &mut keyq::ManualClock) { match it {
    keyq::ManualClock { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq::ManualClock>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn new() -> keyq::ManualClock { <keyq::ManualClock>::new() } };
const _: () = { fn advance<'this>(a0: &'this keyq::ManualClock, a1: std::time::Duration) -> () { <keyq::ManualClock>::advance(a0, a1) } };
const _: () = { fn implements(it: Box<keyq::ManualClock>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::ManualClock>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::ManualClock>) -> Box<impl ?Sized + std::default::Default> { it } };

use keyq::Named as _;
const _: () = { fn object(it: &dyn keyq::Named) {  } };
const _: () = { fn namespace<'this, Own>(a0: &'this Own) -> std::option::Option<&'this str> where Own: keyq::Named { <Own as keyq::Named>::namespace(a0) } };
const _: () = { fn name<'this, Own>(a0: &'this Own) -> &'this str where Own: keyq::Named { <Own as keyq::Named>::name(a0) } };
const _: () = { struct Own; impl keyq::Named for Own {
    fn namespace(self: &Self) -> std::option::Option<&str> { unreachable!() }
    fn name(self: &Self) -> &str { unreachable!() }
} };
const _: () = { fn implements<A, B>(it: Box<(A, B)>) -> Box<impl ?Sized + keyq::Named> where A: std::convert::AsRef<str>, B: std::convert::AsRef<str> { it } };

use keyq::Offer as _;
const _: () = { fn same<'a, K, P, Q>(it: *mut keyq::Offer<'a, K, P, Q>) -> *mut keyq::Offer<'a, K, P, Q, fn(keyq::Pressure) -> bool> { it } };
const _: () = { fn shape<'a, K, P, Q, J>(it: &mut keyq::Offer<'a, K, P, Q, J>) { match it {
    keyq::Offer { .. } => { }
} } };
const _: () = { fn implements<'a, K, P, Q, J>(it: Box<keyq::Offer<'a, K, P, Q, J>>) -> Box<impl ?Sized + std::marker::Send> where Q: std::marker::Send, J: std::marker::Send, P: std::marker::Send, K: std::marker::Send + std::marker::Sync { it } };
const _: () = { fn implements<'a, K, P, Q, J>(it: Box<keyq::Offer<'a, K, P, Q, J>>) -> Box<impl ?Sized + std::marker::Sync> where Q: std::marker::Sync, J: std::marker::Sync, P: std::marker::Sync + std::marker::Send, K: std::marker::Send + std::marker::Sync { it } };
const _: () = { fn implements<'a, K, P, Q, J>(it: Box<keyq::Offer<'a, K, P, Q, J>>) -> Box<impl ?Sized + std::marker::Unpin> where Q: std::marker::Unpin, J: std::marker::Unpin, P: std::marker::Unpin { it } };
const _: () = { fn payload<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>, a1: P) -> keyq::Offer<'a, K, P, Q, J> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::payload(a0, a1) } };
const _: () = { fn event<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>) -> keyq::Offer<'a, K, P, Q, J> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::event(a0) } };
const _: () = { fn priority<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>, a1: keyq::Priority) -> keyq::Offer<'a, K, P, Q, J> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::priority(a0, a1) } };
const _: () = { fn marks<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>, a1: u8) -> keyq::Offer<'a, K, P, Q, J> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::marks(a0, a1) } };
const _: () = { fn force<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>) -> keyq::Offer<'a, K, P, Q, J> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::force(a0) } };
const _: () = { fn respect_backoff<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>) -> keyq::Offer<'a, K, P, Q, J> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::respect_backoff(a0) } };
const _: () = { fn skip_backoff<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>) -> keyq::Offer<'a, K, P, Q, J> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::skip_backoff(a0) } };
const _: () = { fn rate_limited<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>) -> keyq::Offer<'a, K, P, Q, J> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::rate_limited(a0) } };
const _: () = { fn admit<'a, K, P, Q, J, F>(a0: keyq::Offer<'a, K, P, Q, J>, a1: F) -> keyq::Offer<'a, K, P, Q, F> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool, F: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::admit::<F>(a0, a1) } };
const _: () = { fn add<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>) -> keyq::Added<P> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::add(a0) } };
const _: () = { fn add_blocking<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>) -> keyq::Added<P> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::add_blocking(a0) } };
const _: () = { async fn add_async<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>) -> keyq::Added<P> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::add_async(a0).await } };
const _: () = { fn add_async<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>) where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool, K: Send + Sync + 'static, P: Send + Sync + 'static, Q: Send + Sync + 'static, J: Send + Sync + 'static { crate::is_send(<keyq::Offer<'a, K, P, Q, J>>::add_async(a0)) } };
const _: () = { fn add_after<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>, a1: std::time::Duration) -> keyq::Added<P> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::add_after(a0, a1) } };
const _: () = { fn move_timer<'a, K, P, Q, J>(a0: keyq::Offer<'a, K, P, Q, J>, a1: std::time::Duration) -> keyq::Added<P> where Q: keyq::AsKey<K>, J: std::ops::FnMut(keyq::Pressure) -> bool { <keyq::Offer<'a, K, P, Q, J>>::move_timer(a0, a1) } };
const _: () = { fn implements<'any, K, P, Q, J>(it: Box<keyq::Offer<'any, K, P, Q, J>>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq::Pending as _;
const _: () = { fn shape<K>(it: &mut keyq::Pending<K>) { match it {
    keyq::Pending { key: f0, event_id: f1, priority: f2, .. } => { let _: *mut K = f0; let _: *mut u64 = f1; let _: *mut keyq::Priority = f2; }
} } };
const _: () = { fn implements<K>(it: Box<keyq::Pending<K>>) -> Box<impl ?Sized + std::marker::Send> where K: std::marker::Send { it } };
const _: () = { fn implements<K>(it: Box<keyq::Pending<K>>) -> Box<impl ?Sized + std::marker::Sync> where K: std::marker::Sync { it } };
const _: () = { fn implements<K>(it: Box<keyq::Pending<K>>) -> Box<impl ?Sized + std::marker::Unpin> where K: std::marker::Unpin { it } };
const _: () = { fn implements<K>(it: Box<keyq::Pending<K>>) -> Box<impl ?Sized + std::panic::UnwindSafe> where K: std::panic::UnwindSafe { it } };
const _: () = { fn implements<K>(it: Box<keyq::Pending<K>>) -> Box<impl ?Sized + std::panic::RefUnwindSafe> where K: std::panic::RefUnwindSafe { it } };
const _: () = { fn implements<K>(it: Box<keyq::Pending<K>>) -> Box<impl ?Sized + serde::Serialize> where K: serde::Serialize { it } };
const _: () = { fn implements<K>(it: Box<keyq::Pending<K>>) -> Box<impl ?Sized + std::clone::Clone> where K: std::clone::Clone { it } };
const _: () = { fn implements<K>(it: Box<keyq::Pending<K>>) -> Box<impl ?Sized + std::fmt::Debug> where K: std::fmt::Debug { it } };
const _: () = { fn implements<K>(it: Box<keyq::Pending<K>>) -> Box<impl ?Sized + std::cmp::PartialEq> where K: std::cmp::PartialEq { it } };
const _: () = { fn implements<K>(it: Box<keyq::Pending<K>>) -> Box<impl ?Sized + std::cmp::Eq> where K: std::cmp::Eq { it } };

use keyq::Pressure as _;
const _: () = { fn shape(it: &mut keyq::Pressure) { match it {
    keyq::Pressure { depth: f0, at_limit: f1, key_at_limit: f2, .. } => { let _: *mut usize = f0; let _: *mut bool = f1; let _: *mut bool = f2; }
} } };
const _: () = { fn implements(it: Box<keyq::Pressure>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq::Pressure>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::Pressure>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq::Pressure>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::Pressure>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq::Pressure>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq::Priority as _;
const _: () = { fn shape(it: &mut keyq::Priority) { match it {
    &mut keyq::Priority::Low => {}
    &mut keyq::Priority::Normal => {}
    &mut keyq::Priority::High => {}
} } };
const _: () = { fn implements(it: Box<keyq::Priority>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { const fn constant() -> [keyq::Priority; 3] { <keyq::Priority>::ALL } };
const _: () = { fn implements(it: Box<keyq::Priority>) -> Box<impl ?Sized + serde::Serialize> { it } };
const _: () = { fn implements(it: Box<keyq::Priority>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::Priority>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq::Priority>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::Priority>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq::Priority>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq::Priority>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq::Priority>) -> Box<impl ?Sized + std::cmp::PartialOrd> { it } };
const _: () = { fn implements(it: Box<keyq::Priority>) -> Box<impl ?Sized + std::cmp::Ord> { it } };
const _: () = { fn implements(it: Box<keyq::Priority>) -> Box<impl ?Sized + std::hash::Hash> { it } };

use keyq::Queue as _;
const _: () = { fn same<K>(it: *mut keyq::Queue<K>) -> *mut keyq::Queue<K, ()> { it } };
const _: () = { fn shape<K, P>(it: &mut keyq::Queue<K, P>) { match it {
    keyq::Queue { .. } => { }
} } };
const _: () = { fn implements<K, P>(it: Box<keyq::Queue<K, P>>) -> Box<impl ?Sized + std::marker::Send> where K: std::marker::Send + std::marker::Sync, P: std::marker::Send { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Queue<K, P>>) -> Box<impl ?Sized + std::marker::Sync> where K: std::marker::Send + std::marker::Sync, P: std::marker::Send { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Queue<K, P>>) -> Box<impl ?Sized + std::marker::Unpin> { it } };
const _: () = { fn new<K, P>() -> keyq::Queue<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Queue<K, P>>::new() } };
const _: () = { fn builder<K, P>() -> keyq::Builder<K, P> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { <keyq::Queue<K, P>>::builder() } };
const _: () = { fn add<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: impl keyq::AsKey<K>) -> keyq::Added<P> { <keyq::Queue<K, P>>::add(a0, a1) } };
const _: () = { fn add_with<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: impl keyq::AsKey<K>, a2: P) -> keyq::Added<P> { <keyq::Queue<K, P>>::add_with(a0, a1, a2) } };
const _: () = { fn add_event<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: impl keyq::AsKey<K>, a2: P) -> keyq::Added<P> { <keyq::Queue<K, P>>::add_event(a0, a1, a2) } };
const _: () = { fn add_after<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: impl keyq::AsKey<K>, a2: std::time::Duration) -> keyq::Added<P> { <keyq::Queue<K, P>>::add_after(a0, a1, a2) } };
const _: () = { fn add_many<'this, K, P, Q>(a0: &'this keyq::Queue<K, P>, a1: impl std::iter::IntoIterator<Item = Q>) -> std::vec::Vec<Q> where Q: keyq::AsKey<K> + std::marker::Copy { <keyq::Queue<K, P>>::add_many::<Q>(a0, a1) } };
const _: () = { fn offer<'this, K, P, Q>(a0: &'this keyq::Queue<K, P>, a1: Q) -> keyq::Offer<'this, K, P, Q> where Q: keyq::AsKey<K> { <keyq::Queue<K, P>>::offer::<Q>(a0, a1) } };
const _: () = { fn cancel_timer<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: impl keyq::AsKey<K>) -> bool { <keyq::Queue<K, P>>::cancel_timer(a0, a1) } };
const _: () = { fn forget<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: impl keyq::AsKey<K>) -> () { <keyq::Queue<K, P>>::forget(a0, a1) } };
const _: () = { fn remove<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: impl keyq::AsKey<K>) -> usize { <keyq::Queue<K, P>>::remove(a0, a1) } };
const _: () = { fn try_get<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> std::option::Option<keyq::Work<K, P>> { <keyq::Queue<K, P>>::try_get(a0) } };
const _: () = { fn try_get_many<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: usize) -> std::vec::Vec<keyq::Work<K, P>> { <keyq::Queue<K, P>>::try_get_many(a0, a1) } };
const _: () = { fn get<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> std::option::Option<keyq::Work<K, P>> { <keyq::Queue<K, P>>::get(a0) } };
const _: () = { fn get_timeout<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: std::time::Duration) -> std::option::Option<keyq::Work<K, P>> { <keyq::Queue<K, P>>::get_timeout(a0, a1) } };
const _: () = { async fn recv<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> std::option::Option<keyq::Work<K, P>> { <keyq::Queue<K, P>>::recv(a0).await } };
const _: () = { fn recv<'this, K, P>(a0: &'this keyq::Queue<K, P>) where K: Send + Sync + 'static, P: Send + Sync + 'static { crate::is_send(<keyq::Queue<K, P>>::recv(a0)) } };
const _: () = { fn stream<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> keyq::WorkStream<K, P> { <keyq::Queue<K, P>>::stream(a0) } };
const _: () = { fn shutdown<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> () { <keyq::Queue<K, P>>::shutdown(a0) } };
const _: () = { fn is_shut_down<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> bool { <keyq::Queue<K, P>>::is_shut_down(a0) } };
const _: () = { fn drain<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: std::option::Option<std::time::Duration>) -> bool { <keyq::Queue<K, P>>::drain(a0, a1) } };
const _: () = { async fn drain_async<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> () { <keyq::Queue<K, P>>::drain_async(a0).await } };
const _: () = { fn drain_async<'this, K, P>(a0: &'this keyq::Queue<K, P>) where K: Send + Sync + 'static, P: Send + Sync + 'static { crate::is_send(<keyq::Queue<K, P>>::drain_async(a0)) } };
const _: () = { fn wait_idle<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: std::option::Option<std::time::Duration>) -> bool { <keyq::Queue<K, P>>::wait_idle(a0, a1) } };
const _: () = { async fn idle<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> () { <keyq::Queue<K, P>>::idle(a0).await } };
const _: () = { fn idle<'this, K, P>(a0: &'this keyq::Queue<K, P>) where K: Send + Sync + 'static, P: Send + Sync + 'static { crate::is_send(<keyq::Queue<K, P>>::idle(a0)) } };
const _: () = { fn stop<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> std::vec::Vec<keyq::Leftover<K, P>> where K: std::clone::Clone { <keyq::Queue<K, P>>::stop(a0) } };
const _: () = { fn len<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> usize { <keyq::Queue<K, P>>::len(a0) } };
const _: () = { fn is_empty<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> bool { <keyq::Queue<K, P>>::is_empty(a0) } };
const _: () = { fn depth<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> usize { <keyq::Queue<K, P>>::depth(a0) } };
const _: () = { fn stats<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> keyq::Stats { <keyq::Queue<K, P>>::stats(a0) } };
const _: () = { fn state<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: impl keyq::AsKey<K>) -> keyq::KeyState { <keyq::Queue<K, P>>::state(a0, a1) } };
const _: () = { fn payload<'this, K, P>(a0: &'this keyq::Queue<K, P>, a1: impl keyq::AsKey<K>, a2: u64) -> std::option::Option<P> where P: std::clone::Clone + std::marker::Sync { <keyq::Queue<K, P>>::payload(a0, a1, a2) } };
const _: () = { fn dump<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> std::vec::Vec<keyq::Pending<K>> where K: std::clone::Clone { <keyq::Queue<K, P>>::dump(a0) } };
const _: () = { fn timing<'this, K, P>(a0: &'this keyq::Queue<K, P>) -> std::option::Option<keyq::Timing> { <keyq::Queue<K, P>>::timing(a0) } };
const _: () = { fn implements<K, P>(it: Box<keyq::Queue<K, P>>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Queue<K, P>>) -> Box<impl ?Sized + std::default::Default> where K: std::hash::Hash + std::cmp::Eq + std::marker::Send + std::marker::Sync + 'static, P: std::marker::Send + 'static { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Queue<K, P>>) -> Box<impl ?Sized + std::panic::UnwindSafe> { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Queue<K, P>>) -> Box<impl ?Sized + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Queue<K, P>>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements<P>(it: Box<keyq::Workqueue<P>>) -> Box<impl ?Sized + std::convert::From<keyq::Queue<keyq::Resource, P>>> { it } };

use keyq::QueueItem as _;
const _: () = { fn shape(it: &mut keyq::QueueItem) { match it {
    keyq::QueueItem { key: f0, gvk: f1, event_id: f2 } => { let _: *mut std::string::String = f0; let _: *mut keyq::Gvk = f1; let _: *mut u64 = f2; }
} } };
const _: () = { fn implements(it: Box<keyq::QueueItem>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq::QueueItem>) -> Box<impl ?Sized + serde::Serialize> { it } };
const _: () = { fn implements(it: Box<keyq::QueueItem>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::QueueItem>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::QueueItem>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq::QueueItem>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq::QueueItem>) -> Box<impl ?Sized + std::hash::Hash> { it } };

use keyq::Resource as _;
const _: () = { fn shape(it: &mut keyq::Resource) { match it {
    keyq::Resource { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq::Resource>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn new(a0: &str, a1: keyq::Gvk) -> keyq::Resource { <keyq::Resource>::new(a0, a1) } };
const _: () = { fn of(a0: &(impl keyq::Named + ?std::marker::Sized), a1: keyq::Gvk) -> keyq::Resource { <keyq::Resource>::of(a0, a1) } };
const _: () = { fn key<'this>(a0: &'this keyq::Resource) -> &'this str { <keyq::Resource>::key(a0) } };
const _: () = { fn gvk<'this>(a0: &'this keyq::Resource) -> keyq::Gvk { <keyq::Resource>::gvk(a0) } };
const _: () = { fn implements(it: Box<keyq::Resource>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::Resource>) -> Box<impl ?Sized + std::hash::Hash> { it } };
const _: () = { fn implements(it: Box<keyq::Resource>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq::Resource>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq::Resource>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::Resource>) -> Box<impl ?Sized + serde::Serialize> { it } };

use keyq::SentinelNames as _;
const _: () = { fn shape(it: &mut keyq::SentinelNames) { match it {
    keyq::SentinelNames { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq::SentinelNames>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { const fn constant() -> usize { <keyq::SentinelNames>::MAX } };
const _: () = { fn new(a0: impl std::iter::IntoIterator<Item = impl std::convert::AsRef<str>>) -> keyq::SentinelNames { <keyq::SentinelNames>::new(a0) } };
const _: () = { fn index_of(a0: keyq::SentinelNames, a1: &str) -> std::option::Option<usize> { <keyq::SentinelNames>::index_of(a0, a1) } };
const _: () = { fn implements(it: Box<keyq::SentinelNames>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::SentinelNames>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq::SentinelNames>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq::SentinelNames>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq::Sentinels as _;
const _: () = { fn shape(it: &mut keyq::Sentinels) { match it {
    keyq::Sentinels { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq::Sentinels>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn new() -> keyq::Sentinels { <keyq::Sentinels>::new() } };
const _: () = { fn from_bits(a0: keyq::SentinelNames, a1: u64) -> keyq::Sentinels { <keyq::Sentinels>::from_bits(a0, a1) } };
const _: () = { fn insert<'this>(a0: &'this mut keyq::Sentinels, a1: impl std::convert::AsRef<str>, a2: impl std::convert::AsRef<str>) -> () { <keyq::Sentinels>::insert(a0, a1, a2) } };
const _: () = { fn get<'this>(a0: &'this keyq::Sentinels, a1: &str) -> std::option::Option<&'this str> { <keyq::Sentinels>::get(a0, a1) } };
const _: () = { fn flag<'this>(a0: &'this keyq::Sentinels, a1: &str) -> std::option::Option<bool> { <keyq::Sentinels>::flag(a0, a1) } };
const _: () = { fn iter<'this>(a0: &'this keyq::Sentinels) -> impl std::iter::Iterator<Item = (&'this str, &'this str)> { <keyq::Sentinels>::iter(a0) } };
const _: () = { fn iter<'this>(a0: &'this keyq::Sentinels) { crate::is_send(<keyq::Sentinels>::iter(a0)) } };
const _: () = { fn len<'this>(a0: &'this keyq::Sentinels) -> usize { <keyq::Sentinels>::len(a0) } };
const _: () = { fn is_empty<'this>(a0: &'this keyq::Sentinels) -> bool { <keyq::Sentinels>::is_empty(a0) } };
const _: () = { fn implements(it: Box<keyq::Sentinels>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::Sentinels>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements<'any>(it: Box<keyq::Sentinels>) -> Box<impl ?Sized + std::ops::Index<&'any str, Output = str>> { it } };
const _: () = { fn implements<N, V>(it: Box<keyq::Sentinels>) -> Box<impl ?Sized + std::iter::FromIterator<(N, V)>> where N: std::convert::AsRef<str>, V: std::convert::AsRef<str> { it } };
const _: () = { fn implements<N, V, const LEN: usize>(it: Box<keyq::Sentinels>) -> Box<impl ?Sized + std::convert::From<[(N, V); LEN]>> where N: std::convert::AsRef<str>, V: std::convert::AsRef<str> { it } };
const _: () = { fn implements(it: Box<keyq::Sentinels>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq::Sentinels>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq::Sentinels>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::Sentinels>) -> Box<impl ?Sized + serde::Serialize> { it } };

use keyq::Stats as _;
const _: () = { fn shape(it: &mut keyq::Stats) { match it {
    keyq::Stats { pending: f0, pending_by_lane: f1, running: f2, timers: f3, backing_off: f4, slots: f5, entries: f6, adds: f7, coalesced: f8, refused: f9, retries: f10, given_up: f11, timers_dropped: f12, .. } => { let _: *mut usize = f0; let _: *mut [usize; 3] = f1; let _: *mut usize = f2; let _: *mut usize = f3; let _: *mut usize = f4; let _: *mut usize = f5; let _: *mut usize = f6; let _: *mut u64 = f7; let _: *mut u64 = f8; let _: *mut u64 = f9; let _: *mut u64 = f10; let _: *mut u64 = f11; let _: *mut u64 = f12; }
} } };
const _: () = { fn implements(it: Box<keyq::Stats>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq::Stats>) -> Box<impl ?Sized + serde::Serialize> { it } };
const _: () = { fn implements(it: Box<keyq::Stats>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::Stats>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq::Stats>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::Stats>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq::Stats>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq::Stats>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq::Timing as _;
const _: () = { fn shape(it: &mut keyq::Timing) { match it {
    keyq::Timing { wait: f0, work: f1, unfinished: f2, longest_running: f3, oldest_pending: f4, .. } => { let _: *mut keyq::Histogram = f0; let _: *mut keyq::Histogram = f1; let _: *mut std::time::Duration = f2; let _: *mut std::time::Duration = f3; let _: *mut std::time::Duration = f4; }
} } };
const _: () = { fn implements(it: Box<keyq::Timing>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq::Timing>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq::Timing>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq::Timing>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq::Timing>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq::Timing>) -> Box<impl ?Sized + std::cmp::Eq> { it } };

use keyq::Work as _;
const _: () = { fn same<K>(it: *mut keyq::Work<K>) -> *mut keyq::Work<K, ()> { it } };
const _: () = { fn shape<K, P>(it: &mut keyq::Work<K, P>) { match it {
    keyq::Work { .. } => { }
} } };
const _: () = { fn implements<K, P>(it: Box<keyq::Work<K, P>>) -> Box<impl ?Sized + std::marker::Unpin> { it } };
const _: () = { fn key<'this, K, P>(a0: &'this keyq::Work<K, P>) -> &'this K { <keyq::Work<K, P>>::key(a0) } };
const _: () = { fn event_id<'this, K, P>(a0: &'this keyq::Work<K, P>) -> u64 { <keyq::Work<K, P>>::event_id(a0) } };
const _: () = { fn payload<'this, K, P>(a0: &'this keyq::Work<K, P>) -> std::option::Option<&'this P> { <keyq::Work<K, P>>::payload(a0) } };
const _: () = { fn attempts<'this, K, P>(a0: &'this keyq::Work<K, P>) -> u32 { <keyq::Work<K, P>>::attempts(a0) } };
const _: () = { fn priority<'this, K, P>(a0: &'this keyq::Work<K, P>) -> keyq::Priority { <keyq::Work<K, P>>::priority(a0) } };
const _: () = { fn marks<'this, K, P>(a0: &'this keyq::Work<K, P>) -> u8 { <keyq::Work<K, P>>::marks(a0) } };
const _: () = { fn mark<'this, K, P>(a0: &'this mut keyq::Work<K, P>, a1: u8) -> () { <keyq::Work<K, P>>::mark(a0, a1) } };
const _: () = { fn done<K, P>(a0: keyq::Work<K, P>) -> () { <keyq::Work<K, P>>::done(a0) } };
const _: () = { fn finish<K, P>(a0: keyq::Work<K, P>) -> std::option::Option<P> { <keyq::Work<K, P>>::finish(a0) } };
const _: () = { fn requeue_after<K, P>(a0: keyq::Work<K, P>, a1: std::time::Duration) -> () { <keyq::Work<K, P>>::requeue_after(a0, a1) } };
const _: () = { fn retry<K, P>(a0: keyq::Work<K, P>) -> () { <keyq::Work<K, P>>::retry(a0) } };
const _: () = { fn retry_after<K, P>(a0: keyq::Work<K, P>, a1: std::time::Duration) -> () { <keyq::Work<K, P>>::retry_after(a0, a1) } };
const _: () = { fn fail<K, P>(a0: keyq::Work<K, P>) -> std::option::Option<P> { <keyq::Work<K, P>>::fail(a0) } };
const _: () = { fn item<'this, P>(a0: &'this keyq::Work<keyq::Resource, P>) -> keyq::QueueItem { <keyq::Work<keyq::Resource, P>>::item(a0) } };
const _: () = { fn implements<K, P>(it: Box<keyq::Work<K, P>>) -> Box<impl ?Sized + std::marker::Send> where K: std::marker::Send + std::marker::Sync, P: std::marker::Send { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Work<K, P>>) -> Box<impl ?Sized + std::marker::Sync> where K: std::marker::Send + std::marker::Sync, P: std::marker::Send + std::marker::Sync { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Work<K, P>>) -> Box<impl ?Sized + std::panic::UnwindSafe> where K: std::panic::RefUnwindSafe, P: std::panic::UnwindSafe { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Work<K, P>>) -> Box<impl ?Sized + std::panic::RefUnwindSafe> where K: std::panic::RefUnwindSafe, P: std::panic::RefUnwindSafe { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::Work<K, P>>) -> Box<impl ?Sized + std::fmt::Debug> where K: std::fmt::Debug, P: std::fmt::Debug { it } };

use keyq::WorkStream as _;
const _: () = { fn same<K>(it: *mut keyq::WorkStream<K>) -> *mut keyq::WorkStream<K, ()> { it } };
const _: () = { fn shape<K, P>(it: &mut keyq::WorkStream<K, P>) { match it {
    keyq::WorkStream { .. } => { }
} } };
const _: () = { fn implements<K, P>(it: Box<keyq::WorkStream<K, P>>) -> Box<impl ?Sized + std::marker::Send> where K: std::marker::Send + std::marker::Sync, P: std::marker::Send { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::WorkStream<K, P>>) -> Box<impl ?Sized + std::marker::Sync> where K: std::marker::Send + std::marker::Sync, P: std::marker::Send { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::WorkStream<K, P>>) -> Box<impl ?Sized + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::WorkStream<K, P>>) -> Box<impl ?Sized + futures::stream::Stream<Item = keyq::Work<K, P>>> { it } };
const _: () = { fn implements<K, P>(it: Box<keyq::WorkStream<K, P>>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq::Workqueue as _;
const _: () = { fn same(it: *mut keyq::Workqueue) -> *mut keyq::Workqueue<keyq::Sentinels> { it } };
const _: () = { fn shape<P>(it: &mut keyq::Workqueue<P>) { match it {
    keyq::Workqueue { .. } => { }
} } };
const _: () = { fn implements<P>(it: Box<keyq::Workqueue<P>>) -> Box<impl ?Sized + std::marker::Send> where P: std::marker::Send { it } };
const _: () = { fn implements<P>(it: Box<keyq::Workqueue<P>>) -> Box<impl ?Sized + std::marker::Sync> where P: std::marker::Send { it } };
const _: () = { fn implements<P>(it: Box<keyq::Workqueue<P>>) -> Box<impl ?Sized + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn new() -> keyq::Workqueue { <keyq::Workqueue>::new() } };
const _: () = { fn enqueue<'this, P>(a0: &'this keyq::Workqueue<P>, a1: &(impl keyq::Named + ?std::marker::Sized), a2: keyq::Gvk) -> keyq::Added<P> { <keyq::Workqueue<P>>::enqueue(a0, a1, a2) } };
const _: () = { fn enqueue_with_key<'this, P>(a0: &'this keyq::Workqueue<P>, a1: &str, a2: keyq::Gvk) -> keyq::Added<P> { <keyq::Workqueue<P>>::enqueue_with_key(a0, a1, a2) } };
const _: () = { fn enqueue_with_sentinels<'this, P>(a0: &'this keyq::Workqueue<P>, a1: &(impl keyq::Named + ?std::marker::Sized), a2: keyq::Gvk, a3: P) -> keyq::Added<P> { <keyq::Workqueue<P>>::enqueue_with_sentinels(a0, a1, a2, a3) } };
const _: () = { fn enqueue_with_key_sentinels<'this, P>(a0: &'this keyq::Workqueue<P>, a1: &str, a2: keyq::Gvk, a3: P) -> keyq::Added<P> { <keyq::Workqueue<P>>::enqueue_with_key_sentinels(a0, a1, a2, a3) } };
const _: () = { fn enqueue_with_event_sentinels<'this, P>(a0: &'this keyq::Workqueue<P>, a1: &(impl keyq::Named + ?std::marker::Sized), a2: keyq::Gvk, a3: P) -> keyq::Added<P> { <keyq::Workqueue<P>>::enqueue_with_event_sentinels(a0, a1, a2, a3) } };
const _: () = { fn enqueue_with_key_event_sentinels<'this, P>(a0: &'this keyq::Workqueue<P>, a1: &str, a2: keyq::Gvk, a3: P) -> keyq::Added<P> { <keyq::Workqueue<P>>::enqueue_with_key_event_sentinels(a0, a1, a2, a3) } };
const _: () = { fn offer_for<'k, 'this, P>(a0: &'this keyq::Workqueue<P>, a1: &'k str, a2: keyq::Gvk) -> keyq::Offer<'this, keyq::Resource, P, (&'k str, keyq::Gvk)> { <keyq::Workqueue<P>>::offer_for(a0, a1, a2) } };
const _: () = { fn sentinels<'this, P>(a0: &'this keyq::Workqueue<P>, a1: &keyq::QueueItem) -> std::option::Option<P> where P: std::clone::Clone + std::marker::Sync { <keyq::Workqueue<P>>::sentinels(a0, a1) } };
const _: () = { fn implements<P>(it: Box<keyq::Workqueue<P>>) -> Box<impl ?Sized + std::ops::Deref<Target = keyq::Queue<keyq::Resource, P>>> { it } };
const _: () = { fn implements(it: Box<keyq::Workqueue>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements<P>(it: Box<keyq::Workqueue<P>>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements<P>(it: Box<keyq::Workqueue<P>>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
