//! How one replica runs, as fields and as command-line flags.

use std::net::SocketAddr;
use std::time::Duration;

use crate::client;
use crate::duration::parse_duration;
use crate::error::Error;
use crate::lease::{NamespacedName, Pace};
use crate::observe::logs::LogFormat;

const MOST_SHARDS: u16 = 256;
/// The Leases of a sharded operator carry its name in a label.
const LONGEST_LABEL: usize = 63;

/// How a [`Replica`](super::Replica) runs. Flatten it into a clap parser to get the flags of
/// `keyq run`, or start from the default and set fields.
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct Options {
    /// Serve /metrics, /healthz and /readyz here, and the routes behind explain and top
    #[arg(long, value_name = "ADDR", value_parser = listen_address)]
    pub listen: Option<SocketAddr>,
    /// Answer explain and top from any address, not only from loopback
    #[arg(long, requires = "listen")]
    pub expose_debug: bool,
    /// How to write the log on standard error; RUST_LOG sets its level
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    pub log_format: LogFormat,
    /// How long a shutdown, or the hand-over of a shard, waits for work to end
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, default_value = "20s")]
    pub shutdown_timeout: Duration,
    /// How long the API server may leave a reconciler's request unanswered
    #[arg(long, value_name = "DURATION", value_parser = request_timeout, default_value = "35s")]
    pub request_timeout: Duration,
    /// How replicas divide the work.
    #[command(flatten)]
    pub leases: LeaseOptions,
    /// How long a Lease stays with a replica that has gone silent
    #[arg(long, value_name = "DURATION", value_parser = lease_duration, default_value = "15s")]
    #[arg(requires = "lease")]
    pub lease_duration: Duration,
}

/// How replicas divide the work. By default they do not: each does all of it.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct LeaseOptions {
    /// Elect one leader among the replicas that name this Lease
    #[arg(long, value_name = "NAMESPACE/NAME")]
    pub lease: Option<NamespacedName>,
    /// Spread this many shards over those replicas instead, with a Lease for each
    #[arg(long, value_name = "N", requires = "lease")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=i64::from(MOST_SHARDS)))]
    pub shards: Option<u16>,
    /// Keep a mark on each Lease, so that its next holder gets the events that had not finished
    #[arg(long, requires = "lease")]
    pub resume: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: None,
            expose_debug: false,
            log_format: LogFormat::default(),
            shutdown_timeout: Duration::from_secs(20),
            request_timeout: client::TIME_LIMIT,
            leases: LeaseOptions::default(),
            lease_duration: Duration::from_secs(15),
        }
    }
}

impl Options {
    pub(super) fn pace(&self) -> Result<Pace, Error> {
        Pace::new(self.lease_duration).map_err(Error)
    }
}

impl LeaseOptions {
    /// Checks that the fields fit together, as [`Replica::new`](crate::Replica::new) does. For
    /// `keyq-operator` alone; it may change in any release.
    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        let fault = match (&self.lease, self.shards) {
            (None, _) if self.resume => "resuming needs a Lease name".into(),
            (_, None) => return Ok(()),
            (None, _) => "sharding needs a Lease name".into(),
            (_, Some(shards)) if !(1..=MOST_SHARDS).contains(&shards) => {
                format!("there can be 1 to {MOST_SHARDS} shards, not {shards}")
            }
            (Some(lease), _) if lease.name.len() > LONGEST_LABEL => {
                format!(
                    "with shards, the name in {lease} can have {LONGEST_LABEL} characters at most"
                )
            }
            _ => return Ok(()),
        };
        Err(Error(fault))
    }
}

fn lease_duration(text: &str) -> Result<Duration, String> {
    let duration = parse_duration(text)?;
    Pace::new(duration).map(|_| duration)
}

fn request_timeout(text: &str) -> Result<Duration, String> {
    let limit = Some(parse_duration(text)?).filter(|limit| !limit.is_zero());
    limit.ok_or_else(|| "every request has a time limit: give one above 0, such as 35s".into())
}

/// Also takes `:8080`, as Go programs do, and `localhost:8080`.
fn listen_address(text: &str) -> Result<SocketAddr, String> {
    let address = match text.split_once(':') {
        Some(("", port)) => format!("0.0.0.0:{port}").parse(),
        Some(("localhost", port)) => format!("127.0.0.1:{port}").parse(),
        _ => text.parse(),
    };
    address.map_err(|_| "expected an address and a port, such as 127.0.0.1:8080 or :8080".into())
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Flags {
        #[command(flatten)]
        options: Options,
    }

    fn parse(flags: &str) -> Result<Options, String> {
        let flags = Flags::try_parse_from(format!("run {flags}").split_whitespace());
        let options = flags.map_err(|error| error.to_string())?.options;
        options.leases.check().map_err(|error| error.to_string())?;
        Ok(options)
    }

    #[test]
    fn no_flags_mean_the_default_options() {
        assert_eq!(format!("{:?}", parse("").unwrap()), format!("{:?}", Options::default()));
    }

    #[test]
    fn a_bare_port_means_every_interface() {
        assert_eq!(parse("--listen :81").unwrap().listen, Some(([0, 0, 0, 0], 81).into()));
    }

    #[test]
    fn a_bad_flag_is_refused_with_the_cause() {
        for (flags, cause) in [
            ("--shards 3", "--lease"),
            ("--resume", "--lease"),
            ("--lease a/b --shards 0", "1..=256"),
            ("--lease b", "NAMESPACE/NAME"),
            ("--lease a/b --lease-duration 3s", "4s"),
            ("--lease a/b --lease-duration 4500ms", "whole"),
            ("--lease a/b --lease-duration 9000w", "1h"),
            ("--listen 8080", "127.0.0.1:8080"),
            ("--request-timeout 0", "above 0"),
            ("--expose-debug", "--listen"),
            (&format!("--shards 2 --lease a/{}", "b".repeat(64)), "63 characters"),
        ] {
            assert!(parse(flags).unwrap_err().contains(cause), "{flags}");
        }
    }
}
