//! The fields that choose who may read something, with a picker of teammates.

use cg_domain::{
    Code, Result,
    access::policy::{Policy, Visibility},
};

use super::{PageContext, names::Names};

pub struct Audience {
    pub visibility: Visibility,
    pub choices: Vec<(Visibility, &'static str)>,
    /// Each with its id, its name, and whether it is on the list.
    pub teammates: Vec<(String, String, bool)>,
    /// The rest of the list: orgs, and their agents.
    pub others: String,
}

impl Audience {
    pub fn new(ctx: &PageContext, names: &Names, visibility: Visibility, list: &[String]) -> Self {
        let teammates = names.teammates(ctx);
        let others = list.iter().filter(|entry| teammates.iter().all(|(id, _)| id != *entry));
        let may_publish = ctx.can("publish") && ctx.query.given("user").is_none();
        let is_offered = |it: &&Visibility| **it != Visibility::Published || may_publish || **it == visibility;
        Self {
            visibility,
            choices: Visibility::ALL.iter().filter(is_offered).map(|it| (*it, label(*it))).collect(),
            others: Vec::from_iter(others.cloned()).join(", "),
            teammates: teammates.iter().map(|(id, name)| (id.clone(), name.clone(), list.contains(id))).collect(),
        }
    }

    pub fn of_policy(ctx: &PageContext, names: &Names, policy: &Policy) -> Self {
        Self::new(ctx, names, policy.visibility, &policy.access_list)
    }
}

fn label(visibility: Visibility) -> &'static str {
    match visibility {
        Visibility::Private => "Only me (private)",
        Visibility::Org => "My whole org",
        Visibility::Shared => "Those I choose (shared)",
        Visibility::Published => "Every org (published)",
    }
}

/// The list that the form holds. `before` is the list that it was opened with, which another visibility may drop.
pub fn chosen_list(ctx: &PageContext, before: &[String]) -> Result<Vec<String>> {
    let list = Vec::from_iter(ctx.form.all("teammate").chain(ctx.form.list("access_list")).map(String::from));
    if !ctx.form.is("visibility", "shared") && list.iter().any(|entry| !before.contains(entry)) {
        return Err(
            Code::InvalidValue.because("a list of readers applies only with “Those I choose”; pick that, or clear it")
        );
    }
    Ok(list)
}

/// Who may read, in words.
pub fn readers(names: &Names, visibility: Visibility, list: &[String]) -> String {
    match visibility {
        Visibility::Private => "only the author".into(),
        Visibility::Org => "the whole org".into(),
        Visibility::Published => "every org".into(),
        Visibility::Shared => {
            Vec::from_iter(["the author".into()].into_iter().chain(list.iter().map(|it| names.of(it)))).join(", ")
        }
    }
}
