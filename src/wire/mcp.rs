//! The MCP endpoint, and what requests need to serve as tool arguments.
//!
//! Such a request derives `JsonSchema`. A field's doc comment is then its description for a model too, unless
//! `#[schemars(description)]` gives another. `#[schemars(skip)]` hides a field from the model; it is still accepted.

use std::{borrow::Cow, marker::PhantomData};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{Admission::Read, Authentication::KeyForToolCalls, Endpoint};

/// JSON-RPC, in both directions.
pub const MCP: Endpoint<(), (), Value, Value> =
    Endpoint::post("/mcp").auth(KeyForToolCalls).admission(Read).for_users();

/// Names the project that the MCP client works in.
pub const SCOPE_HEADER: &str = "X-Default-Scope";
/// The key of an x402 payment in a tool call's `_meta`.
pub const PAYMENT_META_KEY: &str = "x402/payment";

pub const SCOPE_DESCRIPTION: &str =
    "A path such as payments/api. The default is the current project; an empty one means none in particular.";
pub const OTHER_ORGS_DESCRIPTION: &str = "Also take in what other orgs publish or share. The default is false.";

/// The schema of a `named_enum!`, for `#[schemars(with)]`. Those enums derive only their OpenAPI schema.
pub struct OneOf<T>(PhantomData<T>);

impl<T: ToSchema> JsonSchema for OneOf<T> {
    fn schema_name() -> Cow<'static, str> {
        T::name()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let openapi = json!(T::schema());
        json_schema!({ "type": "string", "enum": openapi.get("enum") })
    }
}
