//! x402 over HTTP: the payment that comes in a header, and the quote or the receipt that goes out in one.

use actix_web::{HttpMessage, HttpRequest, HttpResponse};
use cg_actors::{
    Service, Turn,
    operations::{Paid, Priced, Tender},
};
use cg_domain::{Code, Result, payment::x402};
use serde::Serialize;

use super::gate::header;
use crate::wire::{self, PAYMENT_HEADER, PaymentDue, QUOTE_HEADER, RECEIPT_HEADER};

/// `X-Payment-Token` holds the same, but clients send it unasked, so a bad one must not fail a free recall.
pub fn tender(request: &HttpRequest) -> Result<Tender> {
    if let Some(text) = header(request, PAYMENT_HEADER) {
        let unreadable = || Code::InvalidParameter.at(PAYMENT_HEADER, "must be an x402 payment: JSON in base64");
        return Ok(wire::payment_attempt(Some(x402::from_header(text).ok_or_else(unreadable)?)));
    }
    let of_version_1 = || Err(format!("`X-PAYMENT` is of x402 version 1; send version 2 as `{PAYMENT_HEADER}`"));
    let token = header(request, "X-Payment-Token").map(|text| x402::from_header(text).unwrap_or_default());
    Ok(wire::payment_attempt(token).or_else(|| header(request, "X-PAYMENT").map(|_| of_version_1())))
}

/// The request's turn, which a purchase gives up while it waits.
pub fn turn(request: &HttpRequest) -> Turn {
    request.extensions().get().cloned().unwrap_or_default()
}

/// The address at which the caller reaches this service.
pub fn base_url(service: &Service, request: &HttpRequest) -> String {
    let asked_at = || {
        let host =
            header(request, "Host").or_else(|| request.uri().authority().map(|it| it.as_str())).unwrap_or("localhost");
        format!("{}://{host}", if request.app_config().secure() { "https" } else { "http" })
    };
    service.settings.public_base_url.as_deref().map_or_else(asked_at, |url| url.trim().trim_end_matches('/').into())
}

pub fn respond<T, Body: Serialize>(
    service: &Service,
    request: &HttpRequest,
    opening: &str,
    outcome: Priced<T>,
    body: impl FnOnce(Paid<T>) -> Body,
) -> HttpResponse {
    match outcome {
        Ok(paid) => {
            let mut response = HttpResponse::Ok();
            if let Some(receipt) = &paid.receipt {
                response.insert_header((RECEIPT_HEADER, x402::to_header(&wire::settlement(receipt))));
            }
            response.json(body(paid))
        }
        Err(due) => {
            let due = PaymentDue::new(due, opening, &base_url(service, request), &service.settings.payment_currency);
            let mut response = HttpResponse::PaymentRequired();
            if let Some(quote) = &due.x402 {
                response.insert_header((QUOTE_HEADER, x402::to_header(quote)));
            }
            response.json(due)
        }
    }
}
