//! `keyq rbac`.

use std::io::{self, Write};
use std::path::PathBuf;

use super::{Failure, load, tell};
use crate::rbac::Roles;
use crate::serve::{LeaseOptions, NamespacedName};

const EXAMPLES: &str = "\
Examples:
  keyq rbac operator.yaml
  keyq rbac operator.yaml --service-account shop/web --lease shop/web | kubectl apply -f -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The configuration file
    config: PathBuf,
    /// Also print bindings to this service account
    #[arg(long, value_name = "NAMESPACE/NAME")]
    service_account: Option<NamespacedName>,
    /// The name of the roles [default: the service account's, or keyq]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten, next_help_heading = "As given to run")]
    leases: LeaseOptions,
}

pub(super) fn rbac(arguments: Arguments) -> Result<(), Failure> {
    let config = load(&arguments.config)?;
    arguments.leases.check().map_err(Failure::message)?;
    let account = arguments.service_account;
    let account = account.map(|one| (one.namespace().to_owned(), one.name().to_owned()));
    let name = arguments.name.or_else(|| Some(account.as_ref()?.1.clone()));
    let mut roles = Roles::new(name.unwrap_or_else(|| "keyq".into()), account);
    roles.allow_config(&config);
    roles.allow_leases(&arguments.leases);
    for warning in roles.warnings() {
        tell(format_args!("warning: {warning}"));
    }
    Ok(write!(io::stdout(), "{roles}")?)
}
