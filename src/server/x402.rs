//! x402 over HTTP: the payment comes in a header, and the quote or the receipt goes out in one.

use actix_web::{HttpRequest, HttpResponse, Responder, body::BoxBody};
use cg_domain::{Code, Result, payments::x402};
use cg_service::{
    Service,
    payments::{Paid, PaymentAttempt, Priced},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    openapi::OperationDoc,
    reply::JsonReply,
    request::{base_url, header},
    routes::Output,
};
use crate::wire::{self, PAYMENT_HEADER, PaymentDue, QUOTE_HEADER, RECEIPT_HEADER};

/// `X-Payment-Token` may hold the payment too. Clients send that one unasked, so a bad one must not fail a free recall.
pub fn payment_attempt(request: &HttpRequest) -> Result<PaymentAttempt> {
    if let Some(text) = header(request, PAYMENT_HEADER) {
        let unreadable = || Code::InvalidParameter.at(PAYMENT_HEADER, "must be an x402 payment: JSON in base64");
        return Ok(wire::payment_attempt(Some(x402::from_header(text).ok_or_else(unreadable)?)));
    }
    let of_version_1 = || Err(format!("`X-PAYMENT` is of x402 version 1; send version 2 as `{PAYMENT_HEADER}`"));
    let token = header(request, "X-Payment-Token").map(|text| x402::from_header(text).unwrap_or_default());
    Ok(wire::payment_attempt(token).or_else(|| header(request, "X-PAYMENT").map(|_| of_version_1())))
}

/// The reply of an endpoint that may cost money.
pub enum Payable<T> {
    Delivered(JsonReply<T>),
    PaymentRequired(JsonReply<PaymentDue, 402>),
}

impl<T: Serialize> Payable<T> {
    pub fn free(body: T) -> Self {
        Self::Delivered(JsonReply::new(body))
    }

    /// `lead_in` starts the sentence that a 402 ends with the price.
    pub fn new<Item>(
        service: &Service,
        request: &HttpRequest,
        lead_in: &str,
        outcome: Priced<Item>,
        to_wire: impl FnOnce(Paid<Item>) -> T,
    ) -> Self {
        match outcome {
            Ok(paid) => {
                let receipt = paid.receipt.as_ref().map(|it| (RECEIPT_HEADER, x402::to_header(&wire::settlement(it))));
                Self::Delivered(JsonReply::with_headers(to_wire(paid), receipt))
            }
            Err(due) => {
                let due =
                    PaymentDue::new(due, lead_in, &base_url(service, request), &service.settings.payment_currency);
                let quote = due.x402.as_ref().map(|quote| (QUOTE_HEADER, x402::to_header(quote)));
                Self::PaymentRequired(JsonReply::with_headers(due, quote))
            }
        }
    }
}

impl<T> Responder for Payable<T> {
    type Body = BoxBody;

    fn respond_to(self, request: &HttpRequest) -> HttpResponse {
        match self {
            Self::Delivered(reply) => reply.respond_to(request),
            Self::PaymentRequired(reply) => reply.respond_to(request),
        }
    }
}

impl<T: ToSchema + 'static> Output<T> for Payable<T> {
    fn document(doc: &mut OperationDoc) {
        doc.optional_header(PAYMENT_HEADER);
        doc.json_reply::<T>(200);
        doc.json_reply::<PaymentDue>(402);
    }
}
