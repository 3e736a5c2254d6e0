//! Reads a tool's arguments as REST reads a body, and derives the schema that a model sees.

use std::{borrow::Cow, sync::Arc};

use cg_domain::{Code, Result};
use rmcp::{
    ErrorData,
    handler::server::{common::FromContextPart, tool::ToolCallContext},
    model::JsonObject,
};
use schemars::{
    JsonSchema, Schema, SchemaGenerator,
    generate::SchemaSettings,
    transform::{RecursiveTransform, Transform},
};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::wire::from_value;

/// A tool's arguments. It replaces rmcp's type of this name, whose errors do not name the field at fault. `#[tool]`
/// finds it by that name.
pub struct Parameters<T>(pub T);

pub trait ToolArguments {
    fn read(arguments: &JsonObject) -> Result<Self>
    where
        Self: Sized;

    fn schema() -> JsonObject;
}

impl<T: DeserializeOwned + JsonSchema> ToolArguments for T {
    fn read(arguments: &JsonObject) -> Result<Self> {
        from_value(arguments.clone().into())
    }

    fn schema() -> JsonObject {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        let schema = settings.into_generator().into_root_schema_for::<T>();
        let part = |name, empty| schema.get(name).cloned().unwrap_or(empty);
        JsonObject::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), part("properties", json!({}))),
            ("required".into(), part("required", json!([]))),
        ])
    }
}

/// Two types that read the same arguments, such as an id and a REST body. With `#[serde(flatten)]`, an error could not
/// name its field.
pub struct Both<A, B>(pub A, pub B);

impl<A: ToolArguments, B: ToolArguments> ToolArguments for Both<A, B> {
    fn read(arguments: &JsonObject) -> Result<Self> {
        Ok(Self(A::read(arguments)?, B::read(arguments)?))
    }

    fn schema() -> JsonObject {
        let mut schema = A::schema();
        for (name, part) in B::schema() {
            match (schema.get_mut(&name), part) {
                (Some(Value::Object(properties)), Value::Object(more)) => properties.extend(more),
                (Some(Value::Array(required)), Value::Array(more)) => required.extend(more),
                _ => {}
            }
        }
        schema
    }
}

/// Arguments whose error the tool reports only when it gets to use them.
pub struct Deferred<T>(pub Result<T>);

impl<T: ToolArguments> ToolArguments for Deferred<T> {
    fn read(arguments: &JsonObject) -> Result<Self> {
        Ok(Self(T::read(arguments)))
    }

    fn schema() -> JsonObject {
        T::schema()
    }
}

/// An argument that counts as absent if it has another JSON type.
#[derive(Default)]
pub struct Lenient<T>(pub Option<T>);

impl Lenient<String> {
    pub fn required(&self, name: &str) -> Result<&str> {
        self.0.as_deref().ok_or_else(|| Code::MissingField.at(name, "is required"))
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Option::<Value>::deserialize(deserializer)?.and_then(|value| T::deserialize(value).ok())))
    }
}

impl<T: JsonSchema> JsonSchema for Lenient<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        T::json_schema(generator)
    }
}

impl<S, T: ToolArguments> FromContextPart<ToolCallContext<'_, S>> for Parameters<T> {
    fn from_context_part(context: &mut ToolCallContext<'_, S>) -> Result<Self, ErrorData> {
        let arguments = context.arguments.take().unwrap_or_default();
        T::read(&arguments).map(Self).map_err(|error| ErrorData::invalid_params(error.to_string(), None))
    }
}

impl<T: ToolArguments> JsonSchema for Parameters<T> {
    fn schema_name() -> Cow<'static, str> {
        std::any::type_name::<T>().into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        T::schema().into()
    }
}

/// For a tool that shares its arguments' type with another, and has no use for one of the fields.
pub fn schema_without<T: ToolArguments>(property: &str) -> Arc<JsonObject> {
    let mut schema = T::schema();
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.retain(|name, _| name != property);
    }
    schema.into()
}

/// Keeps only the keywords that a model needs, since each costs tokens in every prompt. Null is dropped from types and
/// enums, because an optional argument is simply left out.
pub fn simplified(schema: JsonObject) -> JsonObject {
    let mut schema = Schema::from(schema);
    RecursiveTransform(simplify).transform(&mut schema);
    std::mem::take(schema.ensure_object())
}

fn simplify(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    let mut all = std::mem::take(keywords);
    for name in ["type", "enum", "items", "properties", "required", "additionalProperties", "description"] {
        let value = match (name, all.remove(name)) {
            ("type", Some(Value::Array(types))) => types.into_iter().find(|it| it != "null"),
            ("enum", Some(Value::Array(names))) => Some(names.into_iter().filter(|it| !it.is_null()).collect()),
            ("additionalProperties", Some(Value::Bool(_))) => None,
            (_, value) => value.filter(|it| it != ""),
        };
        keywords.extend(value.map(|value| (name.to_owned(), value)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize, JsonSchema)]
    struct Example {
        /// How many.
        limit: Option<i64>,
    }

    #[test]
    fn an_optional_argument_has_a_plain_type() {
        let limit = json!({ "type": "integer", "description": "How many." });
        assert_eq!(
            json!(simplified(Example::schema())),
            json!({ "type": "object", "properties": { "limit": limit }, "required": [] })
        );
    }

    #[test]
    fn an_error_names_its_argument() {
        let arguments = JsonObject::from_iter([("limit".into(), "ten".into())]);
        let error = Example::read(&arguments).map(|it| it.limit).unwrap_err();
        assert_eq!(error.field.as_deref(), Some("limit"));
    }
}
