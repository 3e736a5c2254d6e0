//! Puts what was typed into a refused form back on its page.

use super::PageContext;

/// The fields that a page fills in, and not the visitor.
const HIDDEN_FIELDS: [&str; 8] = ["csrf", "form_id", "login", "do", "id", "seen", "confirmed", "revision"];

impl PageContext {
    /// Whether the form `name` was just refused. A form in a list's row is named by its action and its id.
    pub fn has_failed(&self, name: impl ToString) -> bool {
        let action = self.form.get("do");
        let names = [action.to_owned(), format!("{action} {}", self.form.get("id"))];
        self.error.is_some() && names.contains(&name.to_string())
    }

    /// What was typed into a field if its form has just failed, and else `default`.
    pub fn form_value(&self, form: impl ToString, name: &str, default: impl ToString) -> String {
        if !self.has_failed(form) {
            return default.to_string();
        }
        self.is_typing_shown.set(true);
        self.form.get(name).into()
    }

    /// Like `form_value`, for a form about the item `id` whose buttons name the action.
    pub fn typed_about(&self, id: impl ToString, name: &str) -> String {
        self.form_value(format!("{} {}", self.form.get("do"), id.to_string()), name, "")
    }

    pub fn is_chosen(&self, form: impl ToString, name: &str, default: impl ToString, option: impl ToString) -> bool {
        self.form_value(form, name, default) == option.to_string()
    }

    pub fn was_ticked(&self, form: &str, name: &str, value: &str, default: bool) -> bool {
        if self.has_failed(form) { self.form.all(name).any(|it| it == value) } else { default }
    }

    /// The posted fields, for a page that posts them on. No page holds a password or a key that was typed.
    pub fn fields_to_resend(&self) -> Vec<(String, String)> {
        let is_dropped = |name: &str| name.contains("password") || ["key", "confirmed"].contains(&name);
        self.form.0.iter().filter(|(name, _)| !is_dropped(name)).cloned().collect()
    }

    /// What was typed into a refused form that the page no longer has.
    pub fn lost_typing(&self) -> Vec<(String, String)> {
        let is_lost = self.error.is_some() && !self.is_typing_shown.get();
        let mut typed = self.fields_to_resend();
        typed.retain(|(name, value)| is_lost && !value.is_empty() && !HIDDEN_FIELDS.contains(&name.as_str()));
        typed
    }
}
