use std::{error::Error, fmt, time::Duration};

use kube::core::Status;

use crate::object;

/// Something that went wrong with a watch, in words for its operator. The watch goes on regardless.
#[derive(Debug)]
pub struct WatchError {
    pub(crate) stage: Stage,
    /// As RBAC spells it, once that is known: `deployments.apps`.
    pub(super) resource: String,
    pub(super) namespace: Option<String>,
    /// The kind exists, but has no namespaces.
    pub(super) cluster_scoped: bool,
    pub(crate) fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Discover,
    List,
    Open,
    Read,
}

#[derive(Debug)]
pub(crate) enum Fault {
    Refused(Box<Status>),
    Transport(kube::Error),
    Silent(Duration),
    /// An answer that cannot be read at all, so that nobody knows which objects it was about.
    Garbled(object::Error),
    /// One bad object in a good answer.
    Undecodable(object::Error),
    NoVersion,
    /// A list at an earlier version was answered at another.
    NoPast,
    /// A watch that the server ended at once, with nothing new.
    EndedAtOnce,
    /// The server is at an earlier version than the cache.
    RolledBack {
        ours: u64,
        servers: u64,
    },
}

impl Fault {
    pub(super) fn code(&self) -> Option<u16> {
        if let Self::Refused(status) = self { Some(status.code) } else { None }
    }

    /// Whether resuming from the last version would fail for ever, or miss something.
    pub(super) fn needs_list(&self) -> bool {
        match self {
            Self::Refused(status) => {
                let mut causes = status.details.iter().flat_map(|details| &details.causes);
                matches!(status.code, 404 | 410)
                    || causes.any(|cause| cause.reason == "ResourceVersionTooLarge")
            }
            Self::Garbled(_) | Self::NoVersion | Self::NoPast | Self::RolledBack { .. } => true,
            Self::Transport(_) | Self::Silent(_) | Self::Undecodable(_) | Self::EndedAtOnce => {
                false
            }
        }
    }

    pub(super) fn retry_after(&self) -> Duration {
        let Self::Refused(status) = self else { return Duration::ZERO };
        Duration::from_secs(
            status
                .details
                .as_ref()
                .map_or(0, |details| details.retry_after_seconds.min(300))
                .into(),
        )
    }
}

impl From<kube::Error> for Fault {
    fn from(error: kube::Error) -> Self {
        if let kube::Error::Api(status) = error {
            Self::Refused(status)
        } else {
            Self::Transport(error)
        }
    }
}

impl WatchError {
    fn verb(&self) -> &'static str {
        match self.stage {
            Stage::Discover => "discover",
            Stage::List => "list",
            Stage::Open | Stage::Read => "watch",
        }
    }

    /// The API server's answer, if it refused.
    pub fn status(&self) -> Option<&Status> {
        if let Fault::Refused(status) = &self.fault { Some(status) } else { None }
    }

    /// What is wrong with one object, if that is all that went wrong.
    pub fn undecodable(&self) -> Option<&object::Error> {
        if let Fault::Undecodable(error) = &self.fault { Some(error) } else { None }
    }
}

impl fmt::Display for WatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, resource) = (self.verb(), &self.resource);
        let place = self
            .namespace
            .as_ref()
            .map_or("across the cluster".into(), |name| format!("in namespace {name}"));
        if let Fault::Undecodable(error) = &self.fault {
            return write!(f, "skipped one of the {resource} {place}: {error}");
        }
        write!(f, "cannot {verb} {resource} {place}: ")?;
        match &self.fault {
            Fault::Refused(status) => {
                match status.code {
                    403 if self.stage != Stage::Discover => {
                        write!(f, "grant the verb `{verb}` on `{resource}`; ")?
                    }
                    404 if self.cluster_scoped => {
                        f.write_str("this kind is cluster-scoped: remove the namespace; ")?
                    }
                    404 => f.write_str("there is no such resource yet: is its CRD installed? ")?,
                    _ => {}
                }
                write!(f, "the server answered {}: {}", status.code, status.message)
            }
            Fault::Transport(error) => {
                // kube's own text stops at "client error (Connect)"; the reason is at the end of the chain.
                let root =
                    std::iter::successors(error.source(), |&cause| cause.source()).take(16).last();
                let (text, root) =
                    (error.to_string(), root.map(ToString::to_string).unwrap_or_default());
                if text.contains(&root) { f.write_str(&text) } else { write!(f, "{text}: {root}") }
            }
            Fault::Silent(time) => write!(f, "the server said nothing for {time:?}"),
            Fault::Garbled(error) | Fault::Undecodable(error) => {
                write!(f, "the answer is unreadable: {error}")
            }
            Fault::NoVersion => {
                f.write_str("the list has no resourceVersion, so it cannot be watched")
            }
            Fault::NoPast => f.write_str("the server does not list at an earlier version"),
            Fault::EndedAtOnce => f.write_str("the server keeps ending the watch at once"),
            Fault::RolledBack { ours, servers } => write!(
                f,
                "the server is back at version {servers}, and the cache is at {ours}: was etcd restored?"
            ),
        }
    }
}

impl Error for WatchError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.fault {
            Fault::Refused(status) => Some(&**status),
            Fault::Transport(error) => Some(error),
            Fault::Garbled(error) | Fault::Undecodable(error) => Some(error),
            Fault::Silent(_)
            | Fault::NoVersion
            | Fault::NoPast
            | Fault::EndedAtOnce
            | Fault::RolledBack { .. } => None,
        }
    }
}
