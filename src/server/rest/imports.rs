//! Importing documents and records.

use actix_web::web::Json;
use cg_service::imports;

use super::Service;
use crate::{
    server::{
        error::ApiResult,
        extract::{Auth, Body, ParamGroups},
        reply::List,
        routes::Routes,
    },
    wire::{self, ImportRequest, ImportedSource, Intake, PageParams, SourceParams},
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("evolution");
    api.add(
        wire::IMPORT_RECORDS,
        import_records,
        "Import files or records. Sending one again changes nothing, or replaces its memory",
    );
    api.add(wire::LIST_SOURCES, list_sources, "List the files that the caller has imported");
}

async fn import_records(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<ImportRequest>,
) -> ApiResult<Json<Intake>> {
    Ok(Json(imports::import_records(&service, &caller, body.into()).await?.into()))
}

async fn list_sources(
    service: Service,
    Auth(caller): Auth,
    ParamGroups((params, page)): ParamGroups<(SourceParams, PageParams)>,
) -> ApiResult<List<ImportedSource>> {
    let (limit, cursor) = page.by_text(500)?;
    let (scope, source) = cursor.split_once(' ').unwrap_or_default();
    let prefix = params.prefix.unwrap_or_default();
    let (sources, next) =
        imports::list_sources(&service, &caller, &prefix, &(source.into(), scope.into()), limit).await?;
    let next = next.map(|(source, scope)| wire::text_cursor(&format!("{scope} {source}")));
    Ok(List::with_cursor(sources.into_iter().map(Into::into), next))
}
