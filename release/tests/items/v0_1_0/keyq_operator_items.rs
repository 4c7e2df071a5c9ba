//! Written by scripts/pin-release. Do not edit.

use keyq_operator::Config as _;
const _: () = { fn shape(it: &mut keyq_operator::Config) { match it {
    keyq_operator::Config { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_operator::Config>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn load(a0: impl std::convert::AsRef<std::path::Path>) -> std::result::Result<keyq_operator::Config, keyq_operator::ConfigError> { <keyq_operator::Config>::load(a0) } };
const _: () = { fn read(a0: &str, a1: impl std::io::Read) -> std::result::Result<keyq_operator::Config, keyq_operator::ConfigError> { <keyq_operator::Config>::read(a0, a1) } };
const _: () = { fn warnings<'this>(a0: &'this keyq_operator::Config) -> &'this [keyq_operator::Diagnostic] { <keyq_operator::Config>::warnings(a0) } };
const _: () = { fn implements(it: Box<keyq_operator::Config>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_operator::ConfigError as _;
const _: () = { fn shape(it: &mut keyq_operator::ConfigError) { match it {
    keyq_operator::ConfigError { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_operator::ConfigError>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn diagnostics<'this>(a0: &'this keyq_operator::ConfigError) -> &'this [keyq_operator::Diagnostic] { <keyq_operator::ConfigError>::diagnostics(a0) } };
const _: () = { fn implements(it: Box<keyq_operator::ConfigError>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_operator::ConfigError>) -> Box<impl ?Sized + std::fmt::Display> { it } };
const _: () = { fn implements(it: Box<keyq_operator::ConfigError>) -> Box<impl ?Sized + std::error::Error> { it } };

use keyq_operator::Context as _;
const _: () = { fn shape(it: &mut keyq_operator::Context) { match it {
    keyq_operator::Context { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_operator::Context>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn client<'this>(a0: &'this keyq_operator::Context) -> kube::Client { <keyq_operator::Context>::client(a0) } };
const _: () = { fn controller<'this>(a0: &'this keyq_operator::Context) -> &'this str { <keyq_operator::Context>::controller(a0) } };
const _: () = { fn args<'this, T>(a0: &'this keyq_operator::Context) -> std::result::Result<T, serde_json::Error> where T: serde::de::DeserializeOwned { <keyq_operator::Context>::args::<T>(a0) } };
const _: () = { fn implements(it: Box<keyq_operator::Context>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_operator::Context>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_operator::Diagnostic as _;
const _: () = { fn shape(it: &mut keyq_operator::Diagnostic) { match it {
    keyq_operator::Diagnostic { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_operator::Diagnostic>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn is_error<'this>(a0: &'this keyq_operator::Diagnostic) -> bool { <keyq_operator::Diagnostic>::is_error(a0) } };
const _: () = { fn line<'this>(a0: &'this keyq_operator::Diagnostic) -> std::option::Option<usize> { <keyq_operator::Diagnostic>::line(a0) } };
const _: () = { fn message<'this>(a0: &'this keyq_operator::Diagnostic) -> &'this str { <keyq_operator::Diagnostic>::message(a0) } };
const _: () = { fn help<'this>(a0: &'this keyq_operator::Diagnostic) -> std::option::Option<&'this str> { <keyq_operator::Diagnostic>::help(a0) } };
const _: () = { fn implements(it: Box<keyq_operator::Diagnostic>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_operator::Diagnostic>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_operator::Diagnostic>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_operator::Diagnostic>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq_operator::Diagnostic>) -> Box<impl ?Sized + std::cmp::PartialOrd> { it } };
const _: () = { fn implements(it: Box<keyq_operator::Diagnostic>) -> Box<impl ?Sized + std::cmp::Ord> { it } };
const _: () = { fn implements(it: Box<keyq_operator::Diagnostic>) -> Box<impl ?Sized + std::fmt::Display> { it } };

use keyq_operator::Operator as _;
const _: () = { fn shape(it: &mut keyq_operator::Operator) { match it {
    keyq_operator::Operator { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_operator::Operator>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn new() -> keyq_operator::Operator { <keyq_operator::Operator>::new() } };
const _: () = { fn hook<F, R>(a0: keyq_operator::Operator, a1: impl std::convert::Into<std::string::String>, a2: F) -> keyq_operator::Operator where F: std::ops::Fn(keyq_kube::Request, keyq_operator::Context) -> R + std::marker::Send + std::marker::Sync + 'static, R: std::future::Future<Output = std::result::Result<keyq_kube::Action, keyq_kube::Failure>> + std::marker::Send + 'static { <keyq_operator::Operator>::hook::<F, R>(a0, a1, a2) } };
const _: () = { fn constructor<F, R>(a0: keyq_operator::Operator, a1: impl std::convert::Into<std::string::String>, a2: F) -> keyq_operator::Operator where F: std::ops::Fn(keyq_operator::Context) -> std::result::Result<R, keyq_kube::BoxError> + std::marker::Send + std::marker::Sync + 'static, R: keyq_kube::Reconciler { <keyq_operator::Operator>::constructor::<F, R>(a0, a1, a2) } };
const _: () = { fn including_gone(a0: keyq_operator::Operator, a1: impl std::convert::Into<std::string::String>) -> keyq_operator::Operator { <keyq_operator::Operator>::including_gone(a0, a1) } };
const _: () = { fn build<'this>(a0: &'this keyq_operator::Operator, a1: &keyq_operator::Config, a2: &kube::Client) -> std::result::Result<std::vec::Vec<(keyq_kube::PipelineBuilder, impl keyq_kube::Reconciler + use<>)>, keyq_kube::BoxError> { <keyq_operator::Operator>::build(a0, a1, a2) } };
const _: () = { fn main(a0: keyq_operator::Operator) -> std::process::ExitCode { <keyq_operator::Operator>::main(a0) } };
const _: () = { fn implements(it: Box<keyq_operator::Operator>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_operator::Operator>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_operator::Replay as _;
const _: () = { fn shape<'a>(it: &mut keyq_operator::Replay<'a>) { match it {
    keyq_operator::Replay { .. } => { }
} } };
const _: () = { fn implements<'a>(it: Box<keyq_operator::Replay<'a>>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn new<'a>(a0: &'a keyq_operator::Config) -> keyq_operator::Replay<'a> { <keyq_operator::Replay<'a>>::new(a0) } };
const _: () = { fn now<'a>(a0: keyq_operator::Replay<'a>, a1: std::time::SystemTime) -> keyq_operator::Replay<'a> { <keyq_operator::Replay<'a>>::now(a0, a1) } };
const _: () = { fn hold_after<'a>(a0: keyq_operator::Replay<'a>, a1: u64) -> keyq_operator::Replay<'a> { <keyq_operator::Replay<'a>>::hold_after(a0, a1) } };
const _: () = { fn run<'a, 'this>(a0: &'this keyq_operator::Replay<'a>, a1: &str, a2: impl std::io::Read, a3: impl std::io::Write) -> std::result::Result<keyq_operator::Summary, keyq_operator::ReplayError> { <keyq_operator::Replay<'a>>::run(a0, a1, a2, a3) } };
const _: () = { fn implements<'a>(it: Box<keyq_operator::Replay<'a>>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements<'a>(it: Box<keyq_operator::Replay<'a>>) -> Box<impl ?Sized + std::fmt::Debug> { it } };

use keyq_operator::ReplayError as _;
const _: () = { fn shape(it: &mut keyq_operator::ReplayError) { match it {
    keyq_operator::ReplayError { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_operator::ReplayError>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin> { it } };
const _: () = { fn line<'this>(a0: &'this keyq_operator::ReplayError) -> std::option::Option<usize> { <keyq_operator::ReplayError>::line(a0) } };
const _: () = { fn implements(it: Box<keyq_operator::ReplayError>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_operator::ReplayError>) -> Box<impl ?Sized + std::fmt::Display> { it } };
const _: () = { fn implements(it: Box<keyq_operator::ReplayError>) -> Box<impl ?Sized + std::error::Error> { it } };

use keyq_operator::Summary as _;
const _: () = { fn shape(it: &mut keyq_operator::Summary) { match it {
    keyq_operator::Summary { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_operator::Summary>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn events<'this>(a0: &'this keyq_operator::Summary) -> u64 { <keyq_operator::Summary>::events(a0) } };
const _: () = { fn outcomes<'this>(a0: &'this keyq_operator::Summary, a1: keyq_kube::OutcomeKind) -> u64 { <keyq_operator::Summary>::outcomes(a0, a1) } };
const _: () = { fn implements(it: Box<keyq_operator::Summary>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_operator::Summary>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_operator::Summary>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_operator::Summary>) -> Box<impl ?Sized + std::fmt::Display> { it } };

use keyq_operator::serve::{self as _};

use keyq_operator::serve::Error as _;
const _: () = { fn shape(it: &mut keyq_operator::serve::Error) { match it {
    keyq_operator::serve::Error { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Error>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Error>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Error>) -> Box<impl ?Sized + std::error::Error> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Error>) -> Box<impl ?Sized + std::fmt::Display> { it } };

use keyq_operator::serve::LeaseOptions as _;
const _: () = { fn shape(it: &mut keyq_operator::serve::LeaseOptions) { match it {
    keyq_operator::serve::LeaseOptions { lease: f0, shards: f1, .. } => { let _: *mut std::option::Option<keyq_operator::serve::NamespacedName> = f0; let _: *mut std::option::Option<u16> = f1; }
} } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LeaseOptions>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LeaseOptions>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LeaseOptions>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LeaseOptions>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LeaseOptions>) -> Box<impl ?Sized + clap::FromArgMatches> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LeaseOptions>) -> Box<impl ?Sized + clap::Args> { it } };

use keyq_operator::serve::LogFormat as _;
const _: () = { fn shape(it: &mut keyq_operator::serve::LogFormat) { match it {
    &mut keyq_operator::serve::LogFormat::Text => {}
    &mut keyq_operator::serve::LogFormat::Json => {}
    _ => {}
} } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LogFormat>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LogFormat>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LogFormat>) -> Box<impl ?Sized + std::marker::Copy> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LogFormat>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LogFormat>) -> Box<impl ?Sized + std::default::Default> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LogFormat>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LogFormat>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::LogFormat>) -> Box<impl ?Sized + clap::ValueEnum> { it } };

use keyq_operator::serve::NamespacedName as _;
const _: () = { fn shape(it: &mut keyq_operator::serve::NamespacedName) { match it {
    keyq_operator::serve::NamespacedName { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_operator::serve::NamespacedName>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::NamespacedName>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::NamespacedName>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::NamespacedName>) -> Box<impl ?Sized + std::cmp::PartialEq> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::NamespacedName>) -> Box<impl ?Sized + std::cmp::Eq> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::NamespacedName>) -> Box<impl ?Sized + std::str::FromStr<Err = std::string::String>> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::NamespacedName>) -> Box<impl ?Sized + std::fmt::Display> { it } };

use keyq_operator::serve::Options as _;
const _: () = { fn shape(it: &mut keyq_operator::serve::Options) { match it {
    keyq_operator::serve::Options { listen: f0, expose_debug: f1, log_format: f2, shutdown_timeout: f3, leases: f4, lease_duration: f5, .. } => { let _: *mut std::option::Option<std::net::SocketAddr> = f0; let _: *mut bool = f1; let _: *mut keyq_operator::serve::LogFormat = f2; let _: *mut std::time::Duration = f3; let _: *mut keyq_operator::serve::LeaseOptions = f4; let _: *mut std::time::Duration = f5; }
} } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Options>) -> Box<impl ?Sized + std::marker::Send + std::marker::Sync + std::marker::Unpin + std::panic::UnwindSafe + std::panic::RefUnwindSafe> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Options>) -> Box<impl ?Sized + std::clone::Clone> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Options>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Options>) -> Box<impl ?Sized + clap::FromArgMatches> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Options>) -> Box<impl ?Sized + clap::Args> { it } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Options>) -> Box<impl ?Sized + std::default::Default> { it } };

use keyq_operator::serve::Replica as _;
const _: () = { fn shape(it: &mut keyq_operator::serve::Replica) { match it {
    keyq_operator::serve::Replica { .. } => { }
} } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Replica>) -> Box<impl ?Sized + std::marker::Send + std::marker::Unpin> { it } };
const _: () = { async fn new(a0: kube::Client, a1: keyq_operator::serve::Options) -> std::result::Result<keyq_operator::serve::Replica, keyq_operator::serve::Error> { <keyq_operator::serve::Replica>::new(a0, a1).await } };
const _: () = { fn new(a0: kube::Client, a1: keyq_operator::serve::Options) { crate::is_send(<keyq_operator::serve::Replica>::new(a0, a1)) } };
const _: () = { fn add<'this>(a0: &'this mut keyq_operator::serve::Replica, a1: keyq_kube::PipelineBuilder, a2: impl keyq_kube::Reconciler) -> std::result::Result<keyq_kube::Pipeline, keyq_operator::serve::Error> { <keyq_operator::serve::Replica>::add(a0, a1, a2) } };
const _: () = { async fn run(a0: keyq_operator::serve::Replica) -> std::result::Result<(), keyq_operator::serve::Error> { <keyq_operator::serve::Replica>::run(a0).await } };
const _: () = { fn run(a0: keyq_operator::serve::Replica) { crate::is_send(<keyq_operator::serve::Replica>::run(a0)) } };
const _: () = { async fn run_until(a0: keyq_operator::serve::Replica, a1: impl std::future::Future<Output = ()>) -> std::result::Result<(), keyq_operator::serve::Error> { <keyq_operator::serve::Replica>::run_until(a0, a1).await } };
const _: () = { fn run_until(a0: keyq_operator::serve::Replica, a1: impl Send + Sync + std::future::Future<Output = ()>) { crate::is_send(<keyq_operator::serve::Replica>::run_until(a0, a1)) } };
const _: () = { fn implements(it: Box<keyq_operator::serve::Replica>) -> Box<impl ?Sized + std::fmt::Debug> { it } };
