//! Orgs: settings, administration, usage, audit, content policy, export and restore.

mod audit;
mod content_policy;
mod org;
mod restore;
mod usage;

use cg_domain::core::ids::OrgId;

pub use self::{audit::*, content_policy::*, org::*, restore::*, usage::*};
use super::{Authentication::AdminKey, Endpoint, InvitationRequest, Invited, PageParams, Raw};

pub const GET_ORG: Endpoint<(), (), (), Org> = Endpoint::get("/v1/org");
pub const UPDATE_ORG: Endpoint<(), (), OrgRequest, Org> = Endpoint::patch("/v1/org");
pub const ERASE_OWN_ORG: Endpoint<(), (), ErasureRequest, Org> = Endpoint::post("/v1/org/erase");
/// With `format=csv` the reply is CSV.
pub const GET_USAGE: Endpoint<(), (UsageParams, PageParams), (), Vec<Usage>> = Endpoint::get("/v1/usage");
/// JSON Lines.
pub const EXPORT_ORG: Endpoint<(), (), (), Raw> = Endpoint::get("/v1/export");

pub const ADMIN_CREATE_ORG: Endpoint<(), (), NewOrgRequest, CreatedOrg> =
    Endpoint::post("/v1/admin/orgs").auth(AdminKey);
pub const ADMIN_LIST_ORGS: Endpoint<(), PageParams, (), Vec<Org>> = Endpoint::get("/v1/admin/orgs").auth(AdminKey);
pub const ADMIN_GET_ORG: Endpoint<OrgId, (), (), Org> = Endpoint::get("/v1/admin/orgs/{org}").auth(AdminKey);
pub const ADMIN_SET_ORG_QUOTAS: Endpoint<OrgId, (), QuotaRequest, Org> =
    Endpoint::patch("/v1/admin/orgs/{org}/quotas").auth(AdminKey);
pub const ADMIN_SUSPEND_ORG: Endpoint<OrgId, (), (), Org> =
    Endpoint::post("/v1/admin/orgs/{org}/suspend").auth(AdminKey);
pub const ADMIN_RESUME_ORG: Endpoint<OrgId, (), (), Org> = Endpoint::post("/v1/admin/orgs/{org}/resume").auth(AdminKey);
pub const ADMIN_ERASE_ORG: Endpoint<OrgId, (), (), Org> = Endpoint::delete("/v1/admin/orgs/{org}").auth(AdminKey);
pub const ADMIN_INVITE_TO_ORG: Endpoint<OrgId, (), InvitationRequest, Invited> =
    Endpoint::post("/v1/admin/orgs/{org}/invitations").auth(AdminKey);
/// With `format=csv` the reply is CSV.
pub const ADMIN_GET_USAGE: Endpoint<(), (OrgParams, UsageParams, PageParams), (), Vec<Usage>> =
    Endpoint::get("/v1/admin/usage").auth(AdminKey);
/// The body is the reply of `EXPORT_ORG`.
pub const ADMIN_RESTORE_ORG: Endpoint<(), RestoreParams, Raw, Imported> =
    Endpoint::post("/v1/admin/import").auth(AdminKey);

pub const GET_CONTENT_POLICY: Endpoint<(), PolicyParams, (), PolicyVersion> = Endpoint::get("/v1/policy");
/// The body is the policy as YAML or JSON.
pub const SET_CONTENT_POLICY: Endpoint<(), (), Raw, PolicyVersion> = Endpoint::put("/v1/policy");

pub const LIST_AUDIT: Endpoint<(), (AuditParams, PageParams), (), Vec<Audit>> = Endpoint::get("/v1/audit");
