//! Importing documents and records.

use actix_web::web::Json;
use cg_service::imports;

use super::Service;
use crate::{
    server::{
        error::ApiResult,
        extract::{Auth, Body},
        routes::Routes,
    },
    wire::{self, ImportRequest, Intake},
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("evolution");
    api.add(
        wire::IMPORT_RECORDS,
        import_records,
        "Import files or records. Sending one again changes nothing, or replaces its memory",
    );
}

async fn import_records(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ImportRequest>,
) -> ApiResult<Json<Intake>> {
    Ok(Json(imports::import_records(&service, &caller, body.into()).await?.into()))
}
