//! The pages. Each file has those of one part of the menu.

mod agents;
mod audit;
mod evolution;
mod graph;
mod keys;
mod knowledge;
mod live;
mod memory;
mod operator;
mod overview;
mod payments;
mod recall;
mod review;
mod sessions;
mod settings;
mod team;
mod usage;
mod webhooks;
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
            Done, Visit, no_action, render,
            show::{Amount, Moment, Words},
            visit::Names,
        },
        wire,
    };

    pub(super) const PAGE_SIZE: usize = 30;

    pub(super) fn first(limit: usize) -> PageRequest {
        PageRequest { limit, after: None }
    }

    pub(super) fn shown<T, Shown: From<T>>(items: Vec<T>) -> Vec<Shown> {
        items.into_iter().map(Into::into).collect()
    }
}

pub fn configure(app: &mut web::ServiceConfig) {
    page(app, "", overview::show, no_action);
    page(app, "/knowledge", knowledge::show, knowledge::act);
    page(app, "/memories/{id}", memory::show, memory::act);
    page(app, "/claims/{id}", review::show_claim, review::act);
    page(app, "/review", review::show_queue, review::act);
    page(app, "/graph", graph::show, no_action);
    page(app, "/graph/around", graph::around, no_action);
    page(app, "/graph/path", graph::path, no_action);
    page(app, "/scopes", evolution::scopes, no_action);
    page(app, "/evidence/{id}", evolution::evidence, no_action);
    page(app, "/skills", evolution::skills, evolution::act_on_skill);
    page(app, "/recall", recall::show, no_action);
    page(app, "/sessions", sessions::list, no_action);
    page(app, "/sessions/{id}", sessions::show, sessions::act);
    page(app, "/workflows", workflows::list, no_action);
    page(app, "/runs/{id}", workflows::show, workflows::act);
    page(app, "/agents", agents::list, no_action);
    page(app, "/agents/{id}", agents::show, agents::act);
    page(app, "/live", live::show, live::act);
    page(app, "/live/events", live::events, no_action);
    page(app, "/keys", keys::show, keys::act);
    page(app, "/team", team::show, team::act);
    page(app, "/usage", usage::show, no_action);
    page(app, "/payments", payments::show, payments::act);
    page(app, "/webhooks", webhooks::show, webhooks::act);
    page(app, "/audit", audit::show, no_action);
    page(app, "/settings", settings::show, settings::act);
    page(app, "/health", operator::health, no_action);
    page(app, "/orgs", operator::orgs, operator::act_on_org);
    page(app, "/federation", operator::peers, operator::act_on_peer);
}
