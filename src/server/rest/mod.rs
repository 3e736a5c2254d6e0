//! The REST handlers, one file for each feature of `wire`.
//!
//! `add_routes` pairs each endpoint with its handler and its OpenAPI text. A handler reads its request, calls an
//! operation and maps the result to a wire type.

mod evolution;
mod federation;
mod identity;
mod imports;
mod live;
mod memories;
mod node;
mod orgs;
mod payments;
mod recall;
mod sessions;
mod trust;
mod users;
mod workflows;

use actix_web::web;

use super::routes::Routes;
use crate::wire::{AccessPolicy, Admission, Authentication};

type Service = web::Data<cg_service::Service>;
type Federation = web::Data<cg_federation::Federation>;

pub fn add_routes(routes: &mut Routes) {
    memories::add_routes(routes);
    recall::add_routes(routes);
    users::add_routes(routes);
    sessions::add_routes(routes);
    workflows::add_routes(routes);
    evolution::add_routes(routes);
    imports::add_routes(routes);
    trust::add_routes(routes);
    live::add_routes(routes);
    payments::add_routes(routes);
    identity::add_routes(routes);
    orgs::add_routes(routes);
    federation::add_routes(routes);
    node::add_routes(routes);

    // An unknown path needs a key before it gets its 404, except where callers have no agent's key to send.
    routes.guard_prefix("/v1/", AccessPolicy::new(Authentication::AgentKey, Admission::Read));
    for prefix in ["/v1/admin/", "/v1/federation/"] {
        routes.guard_prefix(prefix, AccessPolicy::new(Authentication::Anonymous, Admission::Read));
    }
}
