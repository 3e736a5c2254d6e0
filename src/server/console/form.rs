//! The fields of a form or of a query string.

use std::str::FromStr;

use cg_domain::{Code, Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::wire::from_value;

/// A path with a query string. Empty parameters are left out.
pub fn address<'a>(path: &str, parameters: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let given = parameters.into_iter().filter(|(_, value)| !value.is_empty());
    match form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish() {
        query if query.is_empty() => path.into(),
        query => format!("{path}?{query}"),
    }
}

#[derive(Debug, Default)]
pub struct Fields(pub Vec<(String, String)>);

impl Fields {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        // A browser sends a text area's line breaks as CRLF.
        let fields: Vec<_> = form_urlencoded::parse(bytes)
            .map(|(name, value)| (name.into_owned(), value.replace("\r\n", "\n")))
            .collect();
        match fields.iter().any(|(_, value)| value.contains('\0')) {
            true => Err(Code::NulByte.because("a field holds the NUL character")),
            false => Ok(Self(fields)),
        }
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Removes a field, and returns its last value.
    pub fn take(&mut self, name: &str) -> Option<String> {
        self.0.extract_if(.., |(it, _)| it == name).last().map(|(_, value)| value)
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(it, _)| it == name).map(|(_, value)| value.as_str())
    }

    /// Empty if it is absent.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(it, _)| it == name).map_or("", |(_, value)| value)
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.get(name) == value
    }

    pub fn given(&self, name: &str) -> Option<&str> {
        Some(self.get(name).trim()).filter(|value| !value.is_empty())
    }

    pub fn id<Id: FromStr<Err = Error>>(&self) -> Result<Id> {
        self.get("id").parse()
    }

    pub fn number<N: FromStr>(&self, name: &str) -> Result<Option<N>> {
        self.given(name)
            .map(|text| text.parse().map_err(|_| Code::InvalidValue.at(name, "must be a number")))
            .transpose()
    }

    /// The items of a comma-separated field.
    pub fn list(&self, name: &str) -> Vec<&str> {
        self.get(name).split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
    }

    /// Reads the fields `texts`, and the values of `more`, as the API reads a request.
    pub fn request<T: DeserializeOwned>(&self, texts: &[&str], more: Value) -> Result<T> {
        let mut fields: Map<_, _> =
            texts.iter().filter_map(|name| Some((name.to_string(), self.given(name)?.into()))).collect();
        fields.extend(more.as_object().cloned().unwrap_or_default());
        from_value(fields.into())
    }

    /// Checked here, because an infinite price would become null in JSON and so count as absent.
    pub fn price(&self) -> Result<Option<f64>> {
        self.number("price")?
            .map(|units| cg_domain::access::policy::Price::parse("price", units).map(|_| units))
            .transpose()
    }
}
