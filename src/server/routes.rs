//! The route table: each endpoint of `wire` with its handler. The router, the gate and the OpenAPI document all read
//! it.

use actix_web::{FromRequest, Handler, Responder, dev::ResourceDef, guard, http::Method, web};

use super::openapi::OperationDoc;
use crate::wire::{AccessPolicy, Authentication, Endpoint, Verb};

/// A handler's argument that fits an endpoint with these path ids, query and body.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not fit an endpoint with ids `{Ids}`, query `{Query}` and body `{Body}`"
)]
pub trait Input<Ids, Query, Body> {
    fn document(_: &mut OperationDoc) {}
}

/// A handler's return type that sends an endpoint's `Reply`.
#[diagnostic::on_unimplemented(message = "`{Self}` does not send the endpoint's reply, `{Reply}`")]
pub trait Output<Reply> {
    fn document(doc: &mut OperationDoc);
}

/// A handler's arguments fit if each of them does.
macro_rules! inputs {
    ($($argument:ident)*) => {
        impl<Ids, Query, Body, $($argument: Input<Ids, Query, Body>),*> Input<Ids, Query, Body> for ($($argument,)*) {
            fn document(_doc: &mut OperationDoc) {
                $($argument::document(_doc);)*
            }
        }
    };
}

inputs!();
inputs!(A);
inputs!(A B);
inputs!(A B C);
inputs!(A B C D);
inputs!(A B C D E);
inputs!(A B C D E F);

#[derive(Default)]
pub struct Routes {
    /// Paths with no `{…}` come first, so that `/v1/agents/me` is not read as an agent's id.
    routes: Vec<Route>,
    prefixes: Vec<(&'static str, AccessPolicy)>,
}

struct Route {
    method: Method,
    path: &'static str,
    pattern: ResourceDef,
    policy: AccessPolicy,
    handler: Box<dyn Fn() -> actix_web::Route + Send + Sync>,
    doc: OperationDoc,
}

/// Routes that share an OpenAPI tag.
pub struct Group<'a> {
    table: &'a mut Routes,
    tag: &'static str,
}

impl Group<'_> {
    /// Compiles only if the handler's arguments and return type fit the endpoint.
    ///
    /// The handler's name is the OpenAPI operation id, from which the SDKs name their methods.
    pub fn add<Ids, Query, Body, Reply, H, Arguments>(
        &mut self,
        endpoint: Endpoint<Ids, Query, Body, Reply>,
        handler: H,
        summary: &str,
    ) -> &mut OperationDoc
    where
        H: Handler<Arguments> + Send + Sync,
        Arguments: Input<Ids, Query, Body> + FromRequest + 'static,
        H::Output: Output<Reply> + Responder + 'static,
    {
        let Endpoint { verb, path, policy, .. } = endpoint;
        let name = std::any::type_name::<H>().rsplit("::").next().unwrap_or_default();
        let mut doc = OperationDoc::new(verb, path, policy.authentication, self.tag, name, summary);
        Arguments::document(&mut doc);
        H::Output::document(&mut doc);
        doc.users(policy.users);
        let handler = Box::new(move || web::to(handler.clone()));
        self.table.insert(Route { method: method(verb), path, pattern: ResourceDef::new(path), policy, handler, doc })
    }
}

impl Routes {
    pub fn group(&mut self, tag: &'static str) -> Group<'_> {
        Group { table: self, tag }
    }

    fn insert(&mut self, route: Route) -> &mut OperationDoc {
        let has_ids = |route: &Route| route.path.contains('{');
        let at = if has_ids(&route) { self.routes.len() } else { self.routes.partition_point(|it| !has_ids(it)) };
        &mut self.routes.insert_mut(at, route).doc
    }

    /// Sets the policy of the paths that start with `prefix` and have no route here. The longest prefix applies.
    pub fn guard_prefix(&mut self, prefix: &'static str, policy: AccessPolicy) {
        self.prefixes.push((prefix, policy));
    }

    /// What the gate asks of a request. `path` must be the one that the router matches, with its escapes undone.
    ///
    /// `None` is for paths outside the API, such as the console's.
    pub fn policy(&self, method: &Method, path: &str) -> Option<AccessPolicy> {
        if let Some(route) = self.routes.iter().find(|it| it.method == method && it.pattern.is_match(path)) {
            return Some(route.policy);
        }
        if let Some(&Route { policy, .. }) = self.routes.iter().find(|it| it.pattern.is_match(path)) {
            // The reply is a 405. Only an agent's key is checked before that, to find whose rate limit applies.
            return Some(match policy.authentication {
                Authentication::AdminKey | Authentication::MetricsKey => {
                    AccessPolicy { authentication: Authentication::Anonymous, ..policy }
                }
                _ => policy,
            });
        }
        let matching = self.prefixes.iter().filter(|(prefix, _)| path.starts_with(prefix));
        matching.max_by_key(|(prefix, _)| prefix.len()).map(|(_, policy)| *policy)
    }

    pub fn configure(&self, app: &mut web::ServiceConfig) {
        for route in &self.routes {
            app.service(web::resource(route.path).guard(guard::Method(route.method.clone())).route((route.handler)()));
        }
    }

    pub fn docs(&self) -> impl Iterator<Item = &OperationDoc> {
        self.routes.iter().map(|route| &route.doc)
    }
}

fn method(verb: Verb) -> Method {
    match verb {
        Verb::Get => Method::GET,
        Verb::Post => Method::POST,
        Verb::Put => Method::PUT,
        Verb::Patch => Method::PATCH,
        Verb::Delete => Method::DELETE,
    }
}
