//! Restoring an org from its export.

use cg_domain::{
    core::ids::{AgentId, OrgId},
    orgs::export::Grants,
};
use cg_service::orgs;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::wire::Flag;

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RestoreParams {
    /// Allow adding to an org that is here already.
    #[param(value_type = Option<bool>)]
    pub merge: Option<Flag>,
    /// Required if the file shares data with orgs whose names exist here.
    #[param(inline)]
    pub grants: Option<Grants>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Imported {
    pub org_id: OrgId,
    /// The file holds only what `exported_by` could read.
    pub partial: bool,
    pub exported_by: AgentId,
    pub added: u64,
    /// Records that were here already, just so.
    pub unchanged: u64,
    /// Records that are different here, or are part of something that is. What is here stays.
    pub differing: u64,
    /// On a local service, a key for `exported_by` if that agent is new here. Else empty.
    pub api_key: String,
}

impl From<orgs::Imported> for Imported {
    fn from(orgs::Imported { header, records, tally, key }: orgs::Imported) -> Self {
        Self {
            org_id: header.org_id,
            partial: header.partial,
            exported_by: header.exported_by,
            added: tally.added,
            unchanged: tally.unchanged,
            differing: records - tally.added - tally.unchanged,
            api_key: key.map(|key| key.secret).unwrap_or_default(),
        }
    }
}
