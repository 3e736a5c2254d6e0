//! Exports that are streamed as files, by the API and by the console.

use actix_web::{HttpResponse, HttpResponseBuilder, web::Bytes};
use cg_domain::{core::ids::SessionId, identity::caller::Caller};
use cg_service::{Service, orgs, sessions};
use futures_util::TryStreamExt;

use super::error::ApiError;
use crate::wire::SessionExportParams;

pub async fn export_file(
    mut response: HttpResponseBuilder,
    service: &Service,
    caller: &Caller,
) -> cg_domain::Result<HttpResponse> {
    let file = orgs::export(service, caller).await?.map_ok(Bytes::from).map_err(ApiError::from);
    Ok(response.content_type("application/jsonl").insert_header(("Cache-Control", "no-store")).streaming(file))
}

pub async fn session_file(
    mut response: HttpResponseBuilder,
    service: &Service,
    caller: &Caller,
    id: SessionId,
    params: &SessionExportParams,
) -> cg_domain::Result<HttpResponse> {
    let (syntax, media_type) = params.syntax();
    let file = sessions::export(service, caller, id, syntax, params.with_bodies()).await?;
    response.content_type(media_type).insert_header(("Cache-Control", "no-store"));
    Ok(response.streaming(file.map_ok(Bytes::from).map_err(ApiError::from)))
}
