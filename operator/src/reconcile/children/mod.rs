//! Makes an owner's children what its plan says.

mod ending;
mod prune;
mod repair;
mod write;

use std::collections::HashMap;

use keyq_kube::informer::Store;
use keyq_kube::object::{Json as Live, Object};
use keyq_kube::{Facts, Request};
use serde_json::Value as Json;

use super::Fault;
use super::api::Address;
use super::family::Family;
use super::mux::Shared;
use super::ownership::{self, GENERATIONS, OWNER_UID, Owner};
use super::primary::Primary;
use crate::config::kinds::Kind;
use crate::config::plan::{Child, Plan, Stage};
use crate::expr::Input;
use crate::secrets::Secrets;

/// Calls `read` with what templates see of `object`, in the run for `request`.
pub(super) fn with_input<T>(
    (object, request): (&Object, &Request),
    children: Option<&str>,
    secrets: &Secrets,
    read: impl FnOnce(&Input) -> T,
) -> T {
    let facts = Facts::new(object, request.sentinels());
    let input = Input::new(&facts).with_secrets(secrets);
    read(
        &children
            .and_then(|text| Live::parse(text).ok())
            .map_or(input, |json| input.with_children(json)),
    )
}

struct Wanted<'a> {
    declared: &'a Child,
    address: Address,
    manifest: Json,
}

pub(super) struct Children<'a> {
    shared: &'a Shared,
    request: &'a Request,
    owner: Owner<'a>,
    secrets: Secrets,
}

impl<'a> Children<'a> {
    pub fn new(shared: &'a Shared, request: &'a Request, primary: &Primary<'_>) -> Self {
        let owner = Owner {
            object: request.object(),
            controller: &shared.name,
            siblings: &shared.siblings,
            lineage: ownership::lineage(request.object(), primary.address()),
        };
        Self { shared, request, owner, secrets: primary.secrets.clone() }
    }

    /// Applies `onCreate` and `onReconcile`, and then deletes the children that they no longer want.
    pub async fn converge(
        &self,
        plan: &'a Plan,
        primary: &mut Primary<'_>,
        family: &mut Family<'a>,
    ) -> Result<(), Fault> {
        let wanted = self.apply_all(plan.living().collect(), primary, family).await?;
        if primary.is_going() || family.lacks_one {
            return Ok(());
        }
        self.prune(plan, &wanted, primary, family).await
    }

    async fn apply_all(
        &self,
        declared: Vec<&'a Child>,
        primary: &mut Primary<'_>,
        family: &mut Family<'a>,
    ) -> Result<Wishes<'a>, Fault> {
        let (later, first): (Vec<_>, Vec<_>) =
            declared.into_iter().partition(|child| child.reads_children);
        let mut wanted = Wishes::default();
        for child in first {
            if let Some(new) = self.render(child, None).await? {
                wanted.join(new)?;
            }
        }
        // One rejected child does not keep the others from being repaired.
        let mut fault = None;
        for one in &wanted.list {
            fault = fault.or(self.apply(one, primary, family).await.err());
        }
        fault.map_or(Ok(()), Err)?;

        for child in later {
            if family.lacks_one || (child.stage != Stage::Delete && primary.is_going()) {
                break;
            }
            let Some(new) = self.render(child, Some(&family.view().await?)).await? else {
                continue;
            };
            let earlier = wanted.find(&new.address);
            if let Some(old) =
                earlier.filter(|old| old.declared.in_step && child.stage == Stage::Reconcile)
            {
                return Err(twice(old, &new));
            }
            if let Some(at) = wanted.join(new)? {
                self.apply(&wanted.list[at], primary, family).await?;
            }
        }
        Ok(wanted)
    }

    async fn render(
        &self,
        declared: &'a Child,
        children: Option<&str>,
    ) -> Result<Option<Wanted<'a>>, Fault> {
        let failed = |why| Fault::template(&declared.place, why);
        let owner = self.owner.object;
        let exists = |name: &str| {
            let mut stores = self.stores_of(&declared.kind);
            stores.any(|store| self.labelled_in(store).iter().any(|child| child.name() == name))
        };
        let rendered = with_input((owner, self.request), children, &self.secrets, |input| {
            declared.render(owner, input, exists)
        });
        let Some(mut manifest) = rendered.map_err(failed)? else { return Ok(None) };
        if declared.kind.is_secret() {
            self.secrets.note(&manifest["data"]);
        } else if declared.copies_secret_out() {
            self.secrets.note_copy();
        }
        if self.owner.is_last_generation() {
            let place = &declared.place;
            let why =
                format!("{place}: this controller has made {GENERATIONS} generations already");
            // Insisting would keep every such object for ever, and nobody has asked for it.
            if declared.stage == Stage::Delete {
                tracing::warn!(why, "not created");
                return Ok(None);
            }
            return Err(Fault::new("TooDeep", why));
        }

        let endpoint = self.shared.api.endpoint(&declared.kind).await?;
        let metadata = &mut manifest["metadata"];
        let written = metadata.as_object_mut().and_then(|metadata| metadata.remove("namespace"));
        let namespace = written.as_ref().and_then(Json::as_str).or(owner.namespace());
        let namespace = namespace.filter(|_| endpoint.namespaced).map(str::to_owned);
        match &namespace {
            Some(namespace) => {
                self.shared.restricted.check(namespace).map_err(|why| {
                    Fault::new("NamespaceRestricted", format_args!("{}: {why}", declared.place))
                })?;
                metadata["namespace"] = namespace.as_str().into();
            }
            None if endpoint.namespaced => {
                return Err(failed("it needs a namespace, since its owner has none".into()));
            }
            None => {}
        }
        let address = Address {
            endpoint,
            namespace,
            name: metadata["name"].as_str().unwrap_or_default().into(),
        };
        self.owner.stamp(&mut manifest, &address, declared.stage == Stage::Delete);
        Ok(Some(Wanted { declared, address, manifest }))
    }

    fn store(&self, index: usize) -> Option<&Store> {
        self.request.watched(self.shared.first_watch + index)
    }

    fn stores_of(&self, kind: &Kind) -> impl Iterator<Item = &Store> {
        let watches = self.shared.watched.iter().enumerate();
        watches
            .filter(move |(_, (watched, _))| watched == kind)
            .filter_map(|(at, _)| self.store(at))
    }

    /// Those with the owner's label.
    fn labelled_in(&self, store: &Store) -> Vec<Object> {
        store.by_index(&format!("label:{OWNER_UID}"), self.owner.object.uid()).unwrap_or_default()
    }
}

/// The children that are wanted, in order.
#[derive(Default)]
struct Wishes<'a> {
    list: Vec<Wanted<'a>>,
    /// Each one's place, by its identity.
    places: HashMap<String, usize>,
}

impl<'a> Wishes<'a> {
    fn find(&self, address: &Address) -> Option<&Wanted<'a>> {
        self.places.get(&address.identity()).map(|at| &self.list[*at])
    }

    /// Adds `new`, and gives its place unless it yields. `onReconcile` wins over `onCreate`.
    fn join(&mut self, new: Wanted<'a>) -> Result<Option<usize>, Fault> {
        let at = *self.places.entry(new.address.identity()).or_insert(self.list.len());
        let Some(old) = self.list.get_mut(at) else {
            self.list.push(new);
            return Ok(Some(at));
        };
        match (old.declared.stage, new.declared.stage) {
            (Stage::Create, Stage::Reconcile) => {
                *old = new;
                Ok(Some(at))
            }
            (Stage::Reconcile, Stage::Create) => Ok(None),
            _ => Err(twice(old, &new)),
        }
    }
}

fn twice(old: &Wanted, new: &Wanted) -> Fault {
    Fault::template(
        &new.declared.place,
        format_args!("{} is also made by {}", new.address, old.declared.place),
    )
}
