//! Recall, explain, relate and context packs.

use actix_web::{HttpRequest, web::Json};
use cg_domain::{
    Code,
    core::{
        ids::PackId,
        limits::{self, DECISIONS_MAX},
    },
    identity::caller::Caller,
    recall::pack,
};
use cg_service::{
    payments,
    recall::{self, Recalled},
};

use super::Service;
use crate::{
    server::{
        error::ApiResult,
        extract::{Admin, Auth, Body, Id},
        reply::{Empty, List},
        request::permit,
        routes::Routes,
        x402::{self, Payable},
    },
    wire::{
        self, CompileRequest, EntityPath, Explanation, Hit, Offer, Pack, RECALL_PRICE_LEAD_IN, RecallReply,
        RecallRequest, RelateRequest,
    },
};

pub fn add_routes(routes: &mut Routes) {
    let mut api = routes.group("recall");
    api.add(wire::RECALL, recall, "Recall claims, best first").details(
        "Answers 402 with an x402 quote when only priced memories of other orgs match, unless \
         `include_offers` is set.",
    );
    api.add(wire::CHECK_LANGUAGES, check_languages, "Check whether the embedding model reads the latest memories");
    api.add(wire::EXPLAIN_RECALL, explain_recall, "Recall, and say why each claim was taken or left out");
    api.add(wire::RELATE, relate, "Find how two entities are connected")
        .details("Each claim that names both, or else one shortest chain of claims.");

    let mut api = routes.group("packs");
    api.add(wire::COMPILE_CONTEXT, compile_context, "Compile a context pack that fits a token budget");
    api.add(
        wire::GET_CONTEXT_PACK,
        get_context_pack,
        "Get one of the caller's packs, with what the caller may still read",
    );
    api.add(wire::EXPLAIN_CONTEXT_PACK, explain_context_pack, "Get a pack that was compiled with explanations");

    let mut api = routes.group("admin");
    api.add(wire::REINDEX, reindex, "Rebuild the Meilisearch index")
        .details("`/health` shows the progress. Recall stays right meanwhile.")
        .describe_reply("Started");
}

async fn recall(
    service: Service,
    Auth(caller): Auth,
    request: HttpRequest,
    Body(body): Body<RecallRequest>,
) -> ApiResult<Payable<RecallReply>> {
    let with_offers = body.include_offers == Some(true);
    let detail = body.detail;
    let query = body.parse(&caller)?;
    if with_offers {
        let Recalled { hits, offers, .. } = recall::recall_with_offers(&service, &caller, &query, true).await?;
        let offers = Offer::all(&offers, &service.settings.payment_currency);
        return Ok(Payable::free(RecallReply::WithOffers { hits: Hit::all(&hits, detail), offers }));
    }
    let outcome =
        payments::recall_or_buy(&service, &caller, &query, &x402::payment_attempt(&request)?, &permit(&request))
            .await?;
    Ok(Payable::new(&service, &request, RECALL_PRICE_LEAD_IN, outcome, |paid| {
        RecallReply::Hits(Hit::all(&paid.value, detail))
    }))
}

async fn explain_recall(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<RecallRequest>,
) -> ApiResult<Json<Explanation>> {
    let decision_limit = limits::count("decision_limit", body.decision_limit, 25, DECISIONS_MAX)?;
    let detail = body.detail;
    let query = body.parse(&caller)?;
    let recalled = recall::explain(&service, &caller, &query).await?;
    Ok(Json(Explanation::new(query.text, recalled, decision_limit, detail)))
}

async fn relate(service: Service, Auth(caller): Auth, Body(body): Body<RelateRequest>) -> ApiResult<List<EntityPath>> {
    let paths = recall::relate(
        &service,
        &caller,
        [&body.entity_a, &body.entity_b],
        body.max_depth,
        &body.read_options(&caller)?,
    )
    .await?;
    Ok(List::new(paths.into_iter().map(Into::into)))
}

async fn compile_context(
    service: Service,
    Auth(caller): Auth,
    Body(body): Body<CompileRequest>,
) -> ApiResult<Json<Pack>> {
    Ok(pack_reply(&service, &caller, recall::compile_pack(&service, &caller, &body.parse(&caller)?).await?))
}

async fn get_context_pack(service: Service, Auth(caller): Auth, Id(id): Id<PackId>) -> ApiResult<Json<Pack>> {
    Ok(pack_reply(&service, &caller, recall::get_pack(&service, &caller, id).await?))
}

async fn explain_context_pack(service: Service, Auth(caller): Auth, Id(id): Id<PackId>) -> ApiResult<Json<Pack>> {
    let pack = recall::get_pack(&service, &caller, id).await?;
    if pack.saved.filter_counts.is_none() {
        return Err(Code::BrokenRule.because("this pack was compiled without `include_explanations`").into());
    }
    Ok(pack_reply(&service, &caller, pack))
}

async fn reindex(service: Service, _: Admin) -> ApiResult<Empty<202>> {
    recall::reindex(&service).await?;
    Ok(Empty)
}

fn pack_reply(service: &Service, caller: &Caller, pack: pack::Pack) -> Json<Pack> {
    Json(Pack::new(pack, caller.agent.id, service.settings.claim_staleness_threshold_days))
}

async fn check_languages(service: Service, Auth(caller): Auth) -> ApiResult<Json<wire::LanguageCheck>> {
    Ok(Json(recall::check_languages(&service, &caller).await?.into()))
}
