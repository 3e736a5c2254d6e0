//! How a form's action ends: with a receipt, a download, a question or a refusal.

use actix_web::HttpResponse;
use cg_domain::{Code, Error, core::sha256};
use serde::{Deserialize, Serialize};

use super::display::Amount;

pub type Acted = Result<Outcome, Halt>;

pub enum Outcome {
    Done(Receipt),
    /// Changes nothing, so it may be repeated.
    Download(HttpResponse),
}

/// Why an action did not run.
pub enum Halt {
    Refused(Error),
    Unconfirmed(Question),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

/// What an action did. It is stored as JSON, and answers every repeat of its form.
#[derive(Default, Serialize, Deserialize)]
pub struct Receipt {
    pub message: String,
    /// Some of what was asked for did not happen.
    pub is_partial: bool,
    pub secret: Option<String>,
    /// The page that follows. The default is the form's own.
    pub next: Option<String>,
    /// The name of the site that `next` is on, if that is not this one.
    pub leaves_for: Option<String>,
    /// Replaces the browser's cookie.
    pub cookie: Option<String>,
}

impl Receipt {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    pub fn with_secret(self, secret: String) -> Self {
        Self { secret: Some(secret), ..self }
    }

    pub fn go_to(self, page: impl Into<String>) -> Self {
        Self { next: Some(page.into()), ..self }
    }

    pub fn done(self) -> Acted {
        Ok(Outcome::Done(self))
    }
}

pub fn done(message: impl Into<String>) -> Acted {
    Receipt::new(message).done()
}

pub fn refuse(reason: impl Into<String>) -> Acted {
    Err(Code::BrokenRule.because(reason).into())
}

/// What is asked before a destructive step.
#[derive(Default)]
pub struct Question {
    pub title: String,
    pub effects: Vec<String>,
    /// Some of the items that are affected.
    pub sample: Vec<String>,
}

impl Question {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn effect(self, effect: impl Into<String>) -> Self {
        self.effect_if(true, effect)
    }

    pub fn effect_if(mut self, applies: bool, effect: impl Into<String>) -> Self {
        self.effects.extend(applies.then(|| effect.into()));
        self
    }

    /// Adds an effect unless `count` is 0. `{}` in `effect` stands for the count with its noun.
    pub fn counting(self, count: usize, noun: &str, effect: &str) -> Self {
        self.effect_if(count > 0, effect.replace("{}", &count.of(noun)))
    }

    pub fn hiding_derived(self, count: usize) -> Self {
        self.counting(count, "derived memory", "{} may be hidden, until someone restores each under Review.")
    }

    pub fn showing(self, sample: impl IntoIterator<Item = String>) -> Self {
        Self { sample: sample.into_iter().collect(), ..self }
    }

    /// A "yes" holds only for the question that was shown, so a count that has changed is asked about again.
    pub fn token(&self) -> String {
        hex::encode(sha256::digest(format!("{}\n{}", self.title, self.effects.join("\n"))))
    }
}
