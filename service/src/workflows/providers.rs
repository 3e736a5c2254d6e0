//! Pushing providers, reading them, and evaluating one with no run. Nothing here executes anything.

use std::{collections::BTreeMap, sync::Arc};

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    access::policy::{Policy, PolicyChange},
    core::{
        ids::WorkflowId,
        limits::{self, LIST_ITEMS_MAX},
        paging::{Page, PageRequest},
    },
    identity::{caller::Caller, keys::KeyScope},
    orgs::StorageUsage,
    sessions::Session,
    workflows::{
        binding::{self, Binding},
        digest,
        evaluate::{Evaluation, State},
        provider::Provider,
        stored::{self, Workflow},
    },
};
use cg_sql::identity::agents;
use serde_json::json;

use crate::{Service, core, identity};

#[derive(Debug, Clone)]
pub struct NewWorkflow {
    pub files: BTreeMap<String, String>,
    pub policy: PolicyChange,
    /// Ids, names or emails.
    pub approvers: Vec<String>,
    pub bindings: Vec<Binding>,
}

/// Stores a version of a provider. Pushing identical files and settings again returns the existing version.
pub async fn push(
    service: &Service,
    caller: &Caller,
    NewWorkflow { files, mut policy, approvers, bindings }: NewWorkflow,
) -> Result<Workflow> {
    caller.must_read_and(KeyScope::Write)?;
    limits::at_most_items("approvers", approvers.len(), LIST_ITEMS_MAX)?;
    binding::check(&bindings)?;
    let directory =
        identity::grantee_directory_for(service, caller, policy.grantees().chain(approvers.iter().map(String::as_str)))
            .await?;
    directory.resolve(&mut policy, "")?;
    let mut approvers = approvers.iter().map(|it| directory.member("approvers", it)).collect::<Result<Vec<_>>>()?;
    approvers.sort();
    approvers.dedup();
    let policy = Policy::default().changed(&policy, "")?;
    let rules = core::content_rules(service, &caller.org).await?;
    let provider = service.compute.run(move || stored::admit(files, &rules)).await??;
    limits::at_most_chars("version", &provider.manifest.version, limits::NAME_CHARS_MAX)?;
    let workflow = Workflow {
        id: clock::new_id(),
        owner: caller.principal(),
        provider: provider.manifest.id.clone(),
        version: provider.manifest.version.clone(),
        description: provider.manifest.description.replace('\0', ""),
        digest: digest::of_value(&json!(Vec::from_iter(provider.files.iter().map(|(path, it)| [path, &it.digest])))),
        policy,
        approvers,
        bindings,
        created_at: clock::now(),
    };
    service.tenants.write(&caller.org.id, PushWorkflow { caller: caller.clone(), workflow, provider }).await
}

pub async fn list(service: &Service, caller: &Caller, page: &PageRequest) -> Result<Page<Workflow>> {
    caller.must_have(KeyScope::Read)?;
    cg_sql::workflows::list(&service.db.tenant(&caller.org.id).await?, &caller.principal(), page).await
}

pub async fn get(service: &Service, caller: &Caller, id: WorkflowId) -> Result<(Workflow, Arc<Provider>)> {
    caller.must_have(KeyScope::Read)?;
    service.workflows.runs.workflow(&service.db.reader(&caller.principal()).await?, &caller.principal(), id).await
}

/// Evaluates a graph from an entry point against `state`, without a run.
pub async fn evaluate(
    service: &Service,
    caller: &Caller,
    id: WorkflowId,
    [graph, entry]: [String; 2],
    state: State,
) -> Result<Evaluation> {
    let (_, provider) = get(service, caller, id).await?;
    Ok(service.compute.run(move || provider.evaluate(&graph, &entry, &state).map(|it| it.evaluation)).await??)
}

/// The sessions that run this workflow: the caller's own, or for an approver all of its org's.
pub async fn list_runs(
    service: &Service,
    caller: &Caller,
    id: WorkflowId,
    is_operator: bool,
    page: &PageRequest,
) -> Result<Page<Session>> {
    let (workflow, _) = get(service, caller, id).await?;
    let approvers = workflow.approvers_in(&caller.org.id);
    let own =
        Some(caller.principal()).filter(|it| !(approvers.contains(&it.agent) || (is_operator && approvers.is_empty())));
    cg_sql::workflows::runs(&service.db.tenant(&caller.org.id).await?, id, &caller.principal(), own.is_some(), page)
        .await
}

pub async fn delete(service: &Service, caller: &Caller, id: WorkflowId) -> Result<()> {
    caller.must_read_and(KeyScope::Write)?;
    let (workflow, _) = get(service, caller, id).await?;
    if workflow.owner != caller.principal() {
        return Err(Code::Forbidden.because("only the agent that pushed a workflow may delete it"));
    }
    service.tenants.write(&caller.org.id, DeleteWorkflow(workflow)).await
}

struct PushWorkflow {
    caller: Caller,
    workflow: Workflow,
    provider: Provider,
}

impl Write for PushWorkflow {
    type Output = Workflow;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Workflow> {
        let new = &self.workflow;
        if let Some(old) = cg_sql::workflows::same_version(&unit.tx, new).await? {
            let is_same = (&old.digest, &old.policy, &old.approvers, &old.bindings)
                == (&new.digest, &new.policy, &new.approvers, &new.bindings);
            let taken = || {
                Code::Conflict.because(format!(
                    "{} {} has been pushed with other files or settings; raise the version",
                    new.provider, new.version
                ))
            };
            return is_same.then_some(old).ok_or_else(taken);
        }
        identity::check_may_publish(&unit.tx, &self.caller, &new.policy).await?;
        for approver in &new.approvers {
            agents::get(&unit.tx, &new.owner.org, *approver).await.map_err(|error| error.within("approvers"))?;
        }
        unit.reserve(StorageUsage::of_memories(0, self.bytes())).await?;
        let files =
            self.provider.files.iter().map(|(path, it)| (path.as_str(), str::from_utf8(&it.bytes).unwrap_or_default()));
        cg_sql::workflows::insert(&unit.tx, new, &Vec::from_iter(files)).await?;
        unit.audit(unit.entry("push_workflow", &new.owner).naming(new.policy.visibility).with("workflow_id", new.id));
        Ok(new.clone())
    }

    fn bytes(&self) -> usize {
        self.provider.files.iter().map(|(path, it)| path.len() + it.bytes.len()).sum()
    }
}

struct DeleteWorkflow(Workflow);

impl Write for DeleteWorkflow {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let Workflow { id, owner, policy, .. } = &self.0;
        unit.audit(unit.entry("delete_workflow", owner).naming(policy.visibility).with("workflow_id", id));
        cg_sql::workflows::delete(&unit.tx, *id).await
    }
}
