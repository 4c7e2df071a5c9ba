//! Kubernetes operators from YAML, and the `keyq` command.

#![forbid(unsafe_code)]
