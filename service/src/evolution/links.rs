//! Linking items to their evidence, and reading the chain that those links make.

use std::collections::HashSet;

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    access::policy::Visibility,
    core::{
        ids::{LinkId, MemoryId},
        limits,
        principal::Principal,
    },
    evolution::{
        evidence::{DEPTH_MAX, EvidenceChain, ITEMS_MAX, Node},
        link::{self, LINKS_PER_MEMORY_MAX, Link, Relation},
    },
    identity::{caller::Caller, keys::KeyScope},
    memories::{
        Memory,
        grant::Grant,
        item::{Item, ItemId},
    },
};
use cg_sql::{Conn, evolution::links};

use crate::{
    Service, core,
    memories::{self, VisibleMemories},
};

/// How many memories the search for a cycle may visit.
const ANCESTORS_MAX: usize = 10_000;

/// Loads items by id, in the order given. Items that the caller cannot see are left out, and locked ones have no text.
pub async fn expand(service: &Service, caller: &Caller, ids: &[ItemId]) -> Result<Vec<Item>> {
    caller.must_have(KeyScope::Read)?;
    limits::at_most_items("ids", ids.len(), limits::EXPANDED_ITEMS_MAX)?;
    let reader = caller.principal();
    let load = async { load_items(&service.db.reader(&reader).await?, &reader, ids).await };
    let found = core::audited(service, caller, "expand", load).await?;
    Ok(found.into_iter().flatten().filter(|it| it.memory.is_readable() || it.memory.is_locked()).collect())
}

/// Links one of the caller's own items to another item.
pub async fn link(
    service: &Service,
    caller: &Caller,
    [from, to]: [ItemId; 2],
    relation: Relation,
    strength: f64,
) -> Result<Link> {
    caller.must_read_and(KeyScope::Write)?;
    limits::within("strength", strength, 0.0..=1.0)?;
    let from = get_item(service, caller, from).await?.place();
    let to = get_item(service, caller, to).await?.place();
    let link = Link { created_by: Some(caller.agent.id), ..Link::new(from, relation, to, strength, clock::now()) };
    service.tenants.write(&caller.org.id, AddLink { caller: caller.principal(), link }).await
}

/// Deletes a link from one of the caller's own items, unless the service made it.
pub async fn unlink(service: &Service, caller: &Caller, id: LinkId) -> Result<()> {
    caller.must_read_and(KeyScope::Write)?;
    service.tenants.write(&caller.org.id, RemoveLink { caller: caller.principal(), id }).await
}

/// Follows the links from an item to its evidence. Items that the caller cannot read leave no id, count or effect.
pub async fn evidence(service: &Service, caller: &Caller, id: ItemId) -> Result<EvidenceChain> {
    let root = get_item(service, caller, id).await?;
    let reader = caller.principal();
    let conn = service.db.reader(&reader).await?;
    let mut visible = VisibleMemories::new();
    let mut visited = HashSet::from([root.id()]);
    let mut nodes = Vec::new();
    let mut level = vec![root];
    let mut truncated = false;
    for depth in 0..=DEPTH_MAX {
        let all = links::from(&conn, &Vec::from_iter(level.iter().map(|it| it.memory.id))).await?;
        let missing = HashSet::<_>::from_iter(all.iter().map(|it| it.to.memory).filter(|id| !visible.contains_key(id)));
        visible.extend(
            memories::load_visible(
                &conn,
                &reader,
                &Vec::from_iter(missing).into_iter().take(20 * ITEMS_MAX).collect::<Vec<_>>(),
                clock::now(),
            )
            .await?,
        );
        let mut next = Vec::new();
        for item in level {
            // A claim's tie to its memory needs no row, and has no factor.
            let tie = item
                .claim()
                .map(|_| (Link::to_own_memory(item.place(), item.memory.created_at), Item::whole(&item.memory)));
            let end = |link: &Link| {
                Some((
                    link.clone(),
                    Item::new(visible.get(&link.to.memory).filter(|it| it.is_evidence())?, link.to.claim)?,
                ))
            };
            let mut links = Vec::new();
            for (link, to) in all.iter().filter(|it| it.from == item.place()).filter_map(end).chain(tie) {
                let has_room = visited.contains(&to.id()) || (depth < DEPTH_MAX && visited.len() < ITEMS_MAX);
                truncated |= !has_room;
                links.extend(has_room.then_some(link));
                next.extend((has_room && visited.insert(to.id())).then_some(to));
            }
            nodes.push(Node { item, depth, links });
        }
        level = next;
        if level.is_empty() {
            break;
        }
    }
    drop(conn);
    service.compute.run(move || EvidenceChain::new(nodes, truncated)).await
}

/// The item for each of `ids` that the reader can see, including locked and withdrawn ones.
pub(super) async fn load_items(conn: &Conn, reader: &Principal, ids: &[ItemId]) -> Result<Vec<Option<Item>>> {
    let places = cg_sql::memories::places(conn, ids).await?;
    let visible =
        memories::load_visible(conn, reader, &Vec::from_iter(places.values().map(|it| it.memory)), clock::now())
            .await?;
    Ok(ids.iter().map(|id| places.get(id).and_then(|it| Item::new(visible.get(&it.memory)?, it.claim))).collect())
}

/// The item, if the caller may see its text.
pub(super) async fn get_item(service: &Service, caller: &Caller, id: ItemId) -> Result<Item> {
    caller.must_have(KeyScope::Read)?;
    let reader = caller.principal();
    let item = load_items(&service.db.reader(&reader).await?, &reader, &[id])
        .await?
        .pop()
        .flatten()
        .ok_or_else(ItemId::not_found)?;
    if item.memory.is_locked() {
        Err(Code::PaymentRequired.because("this item is priced, and your org has not bought it"))
    } else {
        Ok(item)
    }
}

/// Whether `ancestor` is this memory or one of its sources, however far back.
async fn descends_from(unit: &UnitOfWork, memory: MemoryId, ancestor: MemoryId) -> Result<bool> {
    let mut visited = HashSet::from([memory]);
    let mut level = vec![memory];
    while !level.is_empty() && !visited.contains(&ancestor) {
        let lineage = links::from(&unit.tx, &level).await?.into_iter().filter(|it| it.relation.is_lineage());
        level = lineage.map(|it| it.to.memory).filter(|id| visited.insert(*id)).collect();
        limits::at_most_items("to", visited.len(), ANCESTORS_MAX).map_err(|error| error.within("its lineage"))?;
    }
    Ok(visited.contains(&ancestor))
}

async fn load_target(unit: &UnitOfWork, link: &Link) -> Result<Option<Memory>> {
    Ok(cg_sql::memories::load(&unit.tx, &[link.to.memory]).await?.into_values().next())
}

/// The org sees a link's audit entry only if it can read both ends.
fn audit(unit: &mut UnitOfWork, action: &str, link: LinkId, from: &Memory, to: Option<&Memory>) {
    let entry = unit.entry(action, &from.access_attrs.owner).about(&from.access_attrs).with("link_id", link);
    unit.audit(entry.naming(to.map_or(Visibility::Private, |it| it.access_attrs.policy.visibility)));
}

struct AddLink {
    caller: Principal,
    link: Link,
}

impl Write for AddLink {
    type Output = Link;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Link> {
        let link = &self.link;
        let from = cg_sql::memories::get(&unit.tx, self.link.from.memory).await?;
        Grant::own(&self.caller, &from, unit.now)?;
        let known = links::from(&unit.tx, &[from.id]).await?;
        if known.iter().all(|it| it.id != link.id) {
            limits::at_most_items("links", known.len() + 1, LINKS_PER_MEMORY_MAX)?;
        }
        let to = load_target(unit, link).await?;
        if link.relation.is_lineage() {
            // Withdrawal runs in the source's own transaction, which cannot reach another org's memories.
            let source = to.as_ref().filter(|it| it.access_attrs.owner.org == self.caller.org);
            let source = source.ok_or_else(|| {
                Code::Conflict.because("a source must be of your own org; cite this one with `supported_by`")
            })?;
            if source.is_withdrawn() || source.is_expired(unit.now) {
                return Err(
                    Code::Conflict.because("this source is out of recall; restore it, or cite it with `supported_by`")
                );
            }
            if descends_from(unit, source.id, from.id).await? {
                return Err(Code::Conflict.because("this link would make a memory one of its own sources"));
            }
            if !link::covers(&source.access_attrs, &from.access_attrs) {
                return Err(link::too_wide());
            }
        } else if link.from == link.to {
            return Err(Code::BrokenRule.at("to", "must be another item"));
        }
        links::save(&unit.tx, std::slice::from_ref(link)).await?;
        audit(unit, "link_items", link.id, &from, to.as_ref());
        links::get(&unit.tx, link.id).await?.ok_or_else(LinkId::not_found)
    }
}

struct RemoveLink {
    caller: Principal,
    id: LinkId,
}

impl Write for RemoveLink {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let link = links::get(&unit.tx, self.id).await?.ok_or_else(LinkId::not_found)?;
        let from = cg_sql::memories::get(&unit.tx, link.from.memory).await?;
        Grant::own(&self.caller, &from, unit.now)
            .map_err(|error| if error.code == Code::NotFound { LinkId::not_found() } else { error })?;
        // Without the link, the derived text would outlive the erasure of its source.
        if link.created_by.is_none() {
            return Err(Code::Conflict.because("the service made this link; delete or archive the memory instead"));
        }
        let to = load_target(unit, &link).await?;
        audit(unit, "unlink_items", link.id, &from, to.as_ref());
        links::delete(&unit.tx, &[self.id]).await
    }
}
