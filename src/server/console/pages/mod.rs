//! The pages, by feature.

mod evolution;
mod federation;
mod identity;
mod imports;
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
            PageContext,
            action::{Acted, Outcome, Question, Receipt, done, refuse},
            display::{Amount, Moment, Words},
            excerpt::Excerpt,
            list::{Listing, PAGE_SIZE},
            names::Names,
            no_action, render, sign_in,
        },
        wire,
    };

    pub(super) fn attachment(file_name: &str) -> actix_web::HttpResponseBuilder {
        let mut response = HttpResponse::Ok();
        response.insert_header(("Content-Disposition", format!("attachment; filename=\"{file_name}\"")));
        response
    }

    /// Every memory that the visitor can recall.
    pub(super) fn all_memories(page: PageRequest) -> cg_service::memories::MemoriesQuery {
        cg_service::memories::MemoriesQuery {
            read_options: Default::default(),
            include_inactive: false,
            only_users: false,
            origin: Default::default(),
            page,
        }
    }

    pub(super) fn first_page(limit: usize) -> PageRequest {
        PageRequest { limit, after: None }
    }

    pub(super) fn convert_all<T, Shown: From<T>>(items: Vec<T>) -> Vec<Shown> {
        items.into_iter().map(Into::into).collect()
    }
}

pub fn configure(app: &mut web::ServiceConfig) {
    page(app, "", overview::show, no_action);
    page(app, "/knowledge", memories::browse::show, memories::bulk::act);
    page(app, "/sources", imports::show, imports::act);
    page(app, "/memories/new", memories::add::show, memories::add::act);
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
    page(app, "/sessions", sessions::list::show, no_action);
    page(app, "/sessions/{id}", sessions::detail::show, sessions::actions::act);
    page(app, "/workflows", workflows::list::show, no_action);
    page(app, "/workflows/{id}", workflows::list::show_runs, no_action);
    page(app, "/runs/{id}", workflows::run::show, workflows::run::act);
    page(app, "/agents", trust::profiles::list, no_action);
    page(app, "/agents/{id}", trust::profiles::show, trust::profiles::act);
    page(app, "/live", live::activity::claims, no_action);
    page(app, "/feed", live::activity::feed, no_action);
    page(app, "/notifications", live::activity::notifications, live::activity::mark_read);
    page(app, "/watches", live::watches::show, live::watches::act);
    page(app, "/following", live::follows::show, live::follows::act);
    page(app, "/live/events", live::activity::events, no_action);
    page(app, "/keys", identity::keys::show, identity::keys::act);
    page(app, "/team", identity::people::show, identity::people::act);
    page(app, "/team/agents", identity::agents::show, identity::agents::act);
    page(app, "/password", identity::password::show, identity::password::act);
    page(app, super::CONSENT_PATH, identity::consent::show, identity::consent::act);
    page(app, "/usage", orgs::usage::show, no_action);
    page(app, "/payments", payments::show, payments::act);
    page(app, "/webhooks", live::watches::show, live::watches::act);
    page(app, "/dead-letters", live::dead_letters::show, live::dead_letters::act);
    page(app, "/audit", orgs::audit::show, no_action);
    page(app, "/settings", orgs::settings::show, orgs::settings::act);
    page(app, "/health", node::show, no_action);
    page(app, "/orgs", orgs::admin::show, orgs::admin::act);
    page(app, "/federation", federation::show, federation::act);
}
