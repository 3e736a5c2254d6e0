//! The OpenAPI document, and the page that shows it.
//!
//! An operation's parameters, body and reply come from its handler's types. `OperationDoc` adds what they cannot say.

use std::any::TypeId;

use actix_web::web;
use serde_json::Value;
use utoipa::{
    IntoParams, OpenApi, PartialSchema, ToSchema,
    openapi::{
        ArrayBuilder, Content, HttpMethod, Object, ObjectBuilder, Ref, RefOr, Required, Response, ResponseBuilder,
        Schema, Type,
        path::{Operation, OperationBuilder, Parameter, ParameterBuilder, ParameterIn},
        request_body::RequestBodyBuilder,
        schema::SchemaType,
        security::{ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::wire::{ADMIN_KEY_HEADER, AGENT_KEY_HEADER, Authentication, Problem, UserPolicy, Verb, Windowed};

pub const JSON: &str = "application/json";

#[derive(OpenApi)]
#[openapi(
    info(title = "ContextGraph", description = "Shared memory for AI agents that a team can trust."),
    components(schemas(Problem, cg_domain::evolution::compact::Report)),
    security(("agent_key" = []), ("bearer" = []))
)]
struct Preamble;

#[derive(Clone, Copy)]
pub enum Credential {
    AgentKey,
    AdminKey,
    Bearer,
    Nothing,
}

impl From<Credential> for SecurityRequirement {
    fn from(credential: Credential) -> Self {
        let scheme = match credential {
            Credential::AgentKey => "agent_key",
            Credential::AdminKey => "admin_key",
            Credential::Bearer => "bearer",
            Credential::Nothing => return Self::default(),
        };
        Self::new(scheme, Vec::<String>::new())
    }
}

pub struct OperationDoc {
    verb: Verb,
    path: String,
    operation: Operation,
    /// The named schemas that it refers to.
    schemas: Vec<(String, RefOr<Schema>)>,
    /// The name of its body's schema.
    body_schema: Option<String>,
    is_listed: bool,
}

impl OperationDoc {
    pub fn new(verb: Verb, path: &str, authentication: Authentication, tag: &str, id: &str, summary: &str) -> Self {
        let operation = OperationBuilder::new().tag(tag).operation_id(Some(id)).summary(Some(summary)).build();
        let path = path.replace(":.*}", "}");
        let mut doc =
            Self { verb, path: path.clone(), operation, schemas: Vec::new(), body_schema: None, is_listed: true };
        for name in path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}')) {
            let id = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Path).required(Required::True);
            doc.add_parameter(id.schema(Some(String::schema())).build());
        }
        match authentication {
            Authentication::AdminKey => doc.credentials(&[Credential::AdminKey]),
            Authentication::MetricsKey => doc.credentials(&[Credential::Bearer, Credential::AdminKey]),
            Authentication::OptionalKey => doc.credentials(&[Credential::AgentKey, Credential::Nothing]),
            Authentication::Anonymous | Authentication::SignedPeer => doc.credentials(&[Credential::Nothing]),
            // The document's default applies.
            Authentication::AgentKey | Authentication::AgentOrAdminKey | Authentication::KeyForToolCalls => &mut doc,
        };
        doc
    }

    /// The paragraph under the summary.
    pub fn details(&mut self, text: &str) -> &mut Self {
        self.operation.description = Some(text.into());
        self
    }

    /// Any one of these lets a request in.
    pub fn credentials(&mut self, accepted: &[Credential]) -> &mut Self {
        self.operation.security = Some(accepted.iter().copied().map(Into::into).collect());
        self
    }

    /// Leaves it out of the document.
    pub fn unlisted(&mut self) {
        self.is_listed = false;
    }

    pub fn describe_id(&mut self, text: &str) -> &mut Self {
        self.first_parameter().into_iter().for_each(|id| id.description = Some(text.into()));
        self
    }

    pub fn id_schema<T: PartialSchema>(&mut self) {
        self.first_parameter().into_iter().for_each(|id| id.schema = Some(T::schema()));
    }

    pub fn query<T: IntoParams>(&mut self) {
        T::into_params(|| Some(ParameterIn::Query)).into_iter().for_each(|parameter| self.add_parameter(parameter));
    }

    /// Adds the fields that the gate reads: to the body if that has a schema of its own, and else to the query.
    pub fn users(&mut self, policy: UserPolicy) {
        let fields = [
            ("user_id", Type::String, "The end user to act for. The header `X-User-Id` does the same."),
            ("all_users", Type::Boolean, "Read every user's memories. It needs the scope `manage`, and is audited."),
        ];
        let count = match policy {
            UserPolicy::None => 0,
            UserPolicy::One => 1,
            UserPolicy::OneOrAll => 2,
        };
        for (name, kind, description) in fields.into_iter().take(count) {
            let schema = ObjectBuilder::new().schema_type(SchemaType::from_iter([kind, Type::Null]));
            match self.body_fields() {
                Some(body) => {
                    body.properties.entry(name.into()).or_insert(schema.description(Some(description)).into());
                }
                None => {
                    let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Query);
                    let parameter = parameter.required(Required::False).description(Some(description));
                    self.add_parameter(parameter.schema(Some(schema)).build());
                }
            }
        }
    }

    fn body_fields(&mut self) -> Option<&mut Object> {
        let body = self.body_schema.as_ref()?;
        let (_, schema) = self.schemas.iter_mut().find(|(name, _)| name == body)?;
        match schema {
            RefOr::T(Schema::Object(object)) => Some(object),
            RefOr::T(Schema::AllOf(parts)) => parts
                .items
                .iter_mut()
                .find_map(|part| if let RefOr::T(Schema::Object(it)) = part { Some(it) } else { None }),
            _ => None,
        }
    }

    pub fn optional_header(&mut self, name: &str) -> &mut Self {
        let text_or_null = ObjectBuilder::new().schema_type(SchemaType::from_iter([Type::String, Type::Null]));
        let header = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Header).required(Required::False);
        self.add_parameter(header.schema(Some(text_or_null)).build());
        self
    }

    pub fn consumes<T: ToSchema + 'static>(&mut self, media_type: &str) -> &mut Self {
        let content = Content::new(Some(self.schema::<T>()));
        self.body_schema = Some(T::name().into());
        let required = || RequestBodyBuilder::new().required(Some(Required::True)).build().into();
        if let RefOr::T(body) = self.operation.request_body.get_or_insert_with(required) {
            body.content.insert(media_type.into(), content.into());
        }
        self
    }

    /// A reply with status 200.
    pub fn produces<T: ToSchema + 'static>(&mut self, media_type: &str) -> &mut Self {
        let schema = self.schema::<T>();
        self.reply(200, media_type, schema);
        self
    }

    pub fn json_reply<T: ToSchema + 'static>(&mut self, status: u16) {
        let schema = self.schema::<T>();
        self.reply(status, JSON, schema);
    }

    pub fn list_reply<T: ToSchema + 'static>(&mut self) {
        let list = Schema::Array(ArrayBuilder::new().items(self.schema::<T>()).build());
        self.reply(200, JSON, list.into());
    }

    /// `Windowed` is generic, so it gets a schema of its own for each type of item, with the item's schema inlined.
    pub fn windowed_reply<T: ToSchema + 'static>(&mut self)
    where
        Windowed<T>: ToSchema,
    {
        let mut schema = Windowed::<T>::schema();
        if let RefOr::T(Schema::Object(object)) = &mut schema {
            let items = Schema::Array(ArrayBuilder::new().items(T::schema()).build());
            object.properties.insert("items".into(), items.into());
        }
        let name = format!("{}_{}", Windowed::<T>::name(), T::name());
        self.schemas.push((name.clone(), schema));
        self.reference::<T>();
        self.reply(200, JSON, Ref::from_schema_name(name).into());
    }

    pub fn empty_reply(&mut self, status: u16) {
        self.operation.responses.responses.insert(status.to_string(), Response::default().into());
    }

    /// Says what an empty reply means.
    pub fn describe_reply(&mut self, text: &str) -> &mut Self {
        for response in self.operation.responses.responses.values_mut() {
            if let RefOr::T(response) = response {
                response.description = text.into();
            }
        }
        self
    }

    fn reply(&mut self, status: u16, media_type: &str, schema: RefOr<Schema>) {
        let response = self.operation.responses.responses.entry(status.to_string());
        if let RefOr::T(response) = response.or_insert_with(|| Response::default().into()) {
            response.content.insert(media_type.into(), Content::new(Some(schema)).into());
        }
    }

    fn add_parameter(&mut self, parameter: Parameter) {
        self.operation.parameters.get_or_insert_default().push(parameter.into());
    }

    fn first_parameter(&mut self) -> Option<&mut Parameter> {
        match self.operation.parameters.as_mut()?.first_mut()? {
            RefOr::T(parameter) => Some(parameter),
            RefOr::Ref(_) => None,
        }
    }

    /// Text and free JSON are described in place, and every other type by its name.
    fn schema<T: ToSchema + 'static>(&mut self) -> RefOr<Schema> {
        match TypeId::of::<T>() {
            id if id == TypeId::of::<String>() => String::schema(),
            id if id == TypeId::of::<Value>() => ObjectBuilder::new().into(),
            _ => self.reference::<T>(),
        }
    }

    /// Adds `T` to the document's schemas.
    fn reference<T: ToSchema>(&mut self) -> RefOr<Schema> {
        self.schemas.push((T::name().into(), T::schema()));
        T::schemas(&mut self.schemas);
        Ref::from_schema_name(T::name()).into()
    }
}

pub fn document<'a>(operations: impl Iterator<Item = &'a OperationDoc>) -> utoipa::openapi::OpenApi {
    let mut api = Preamble::openapi();
    api.info.license = None;
    let components = api.components.get_or_insert_default();
    for (name, header) in [("agent_key", AGENT_KEY_HEADER), ("admin_key", ADMIN_KEY_HEADER)] {
        components.add_security_scheme(name, SecurityScheme::ApiKey(ApiKey::Header(ApiKeyValue::new(header))));
    }
    components.add_security_scheme("bearer", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    let problem = Content::new(Some(Ref::from_schema_name("Problem")));
    let error = ResponseBuilder::new().description("An error").content(JSON, problem).build();
    for doc in operations.filter(|doc| doc.is_listed) {
        let mut operation = doc.operation.clone();
        operation.responses.responses.insert("default".into(), error.clone().into());
        api.paths.add_path_operation(&doc.path, vec![http_method(doc.verb)], operation);
        components.schemas.extend(doc.schemas.iter().cloned());
    }
    api
}

fn http_method(verb: Verb) -> HttpMethod {
    match verb {
        Verb::Get => HttpMethod::Get,
        Verb::Post => HttpMethod::Post,
        Verb::Put => HttpMethod::Put,
        Verb::Patch => HttpMethod::Patch,
        Verb::Delete => HttpMethod::Delete,
    }
}

pub fn configure(app: &mut web::ServiceConfig, document: utoipa::openapi::OpenApi) {
    // The default validator would send the document's address to a third party.
    let page = SwaggerUi::new("/docs/{_:.*}").config(Config::default().validator_url("none").use_base_layout());
    app.service(web::redirect("/docs", "/docs/")).service(page.url("/openapi.json", document));
}
