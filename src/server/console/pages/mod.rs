//! The pages, by feature.

mod evolution;
mod federation;
mod identity;
mod live;
mod memories;
mod node;
mod orgs;
mod overview;
mod payments;
mod recall;
mod sessions;
mod trust;
mod users;
mod workflows;

use actix_web::web;

use super::{no_action, page};

/// What every page needs.
mod prelude {
    pub(super) use actix_web::HttpResponse;
    pub(super) use askama::Template;
    pub(super) use cg_domain::{
        Result,
        core::paging::{Page, PageRequest},
    };
    pub(super) use serde_json::json;

    pub(super) use crate::{
        server::console::{
            ActionOutcome, PageContext,
            context::Names,
            display::{Amount, Moment, Words},
            no_action, render,
        },
        wire,
    };

    pub(super) const PAGE_SIZE: usize = 30;

    pub(super) fn first_page(limit: usize) -> PageRequest {
        PageRequest { limit, after: None }
    }

    pub(super) fn convert_all<T, Shown: From<T>>(items: Vec<T>) -> Vec<Shown> {
        items.into_iter().map(Into::into).collect()
    }
}

pub fn configure(app: &mut web::ServiceConfig) {
    page(app, "", overview::show, no_action);
    page(app, "/knowledge", memories::browse::show, memories::browse::act);
    page(app, "/memories/{id}", memories::detail::show, memories::detail::act);
    page(app, "/claims/{id}", trust::review::show_claim, trust::review::act);
    page(app, "/review", trust::review::show_queue, trust::review::act);
    page(app, "/graph", recall::graph::show, no_action);
    page(app, "/graph/around", recall::graph::around, no_action);
    page(app, "/graph/path", recall::graph::path, no_action);
    page(app, "/scopes", evolution::scopes, no_action);
    page(app, "/evidence/{id}", evolution::evidence, no_action);
    page(app, "/skills", evolution::skills, evolution::act_on_skill);
    page(app, "/recall", recall::lab::show, no_action);
    page(app, "/users", users::list, users::assign);
    page(app, "/users/one", users::show, users::act);
    page(app, "/sessions", sessions::list, no_action);
    page(app, "/sessions/{id}", sessions::show, sessions::act);
    page(app, "/workflows", workflows::list, no_action);
    page(app, "/runs/{id}", workflows::show, workflows::act);
    page(app, "/agents", trust::profiles::list, no_action);
    page(app, "/agents/{id}", trust::profiles::show, trust::profiles::act);
    page(app, "/live", live::activity::show, live::activity::act);
    page(app, "/live/events", live::activity::events, no_action);
    page(app, "/keys", identity::keys::show, identity::keys::act);
    page(app, super::CONSENT_PATH, identity::consent::show, identity::consent::act);
    page(app, "/team", identity::team::show, identity::team::act);
    page(app, "/usage", orgs::usage::show, no_action);
    page(app, "/payments", payments::show, payments::act);
    page(app, "/webhooks", live::webhooks::show, live::webhooks::act);
    page(app, "/audit", orgs::audit::show, no_action);
    page(app, "/settings", orgs::settings::show, orgs::settings::act);
    page(app, "/health", node::show, no_action);
    page(app, "/orgs", orgs::admin::show, orgs::admin::act);
    page(app, "/federation", federation::show, federation::act);
}
