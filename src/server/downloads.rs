//! Exports that are streamed as files, by the API and by the console.

use actix_web::{HttpResponse, HttpResponseBuilder, web::Bytes};
use cg_domain::{Result, core::ids::SessionId, identity::caller::Caller};
use cg_service::{Service, orgs, sessions, users};
use futures_util::{Stream, TryStreamExt};

use super::error::ApiError;
use crate::wire::SessionExportParams;

const JSON_LINES: &str = "application/jsonl";

pub async fn export_file(response: HttpResponseBuilder, service: &Service, caller: &Caller) -> Result<HttpResponse> {
    Ok(download(response, JSON_LINES, orgs::export(service, caller).await?))
}

pub async fn user_file(response: HttpResponseBuilder, service: &Service, caller: &Caller) -> Result<HttpResponse> {
    Ok(download(response, JSON_LINES, users::export(service, caller).await?))
}

pub async fn session_file(
    response: HttpResponseBuilder,
    service: &Service,
    caller: &Caller,
    id: SessionId,
    params: &SessionExportParams,
) -> Result<HttpResponse> {
    let (syntax, media_type) = params.syntax();
    Ok(download(response, media_type, sessions::export(service, caller, id, syntax, params.with_bodies()).await?))
}

fn download(
    mut response: HttpResponseBuilder,
    media_type: &str,
    file: impl Stream<Item = Result<impl Into<Bytes> + 'static>> + 'static,
) -> HttpResponse {
    response.content_type(media_type).insert_header(("Cache-Control", "no-store"));
    response.streaming(file.map_ok(Into::into).map_err(ApiError::from))
}
