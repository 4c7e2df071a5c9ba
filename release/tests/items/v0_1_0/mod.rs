//! Written by scripts/pin-release. Do not edit.

#[rustfmt::skip]
mod keyq_items;
#[rustfmt::skip]
mod keyq_kube_items;
#[rustfmt::skip]
mod keyq_operator_items;
