//! Tools for watches, follows and the feed.

use cg_domain::{core::limits::FEED_OFFSET_MAX, identity::caller::ReadOptions};
use cg_service::live::{self, NotificationFilter};
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    ToolContext,
    shared::{OtherOrgsArgument, ScopeArgument, first_page},
};
use crate::{
    server::mcp::{
        arguments::{Both, Lenient, Parameters},
        results::{ToolResult, pick, success},
    },
    wire,
};

const NOTIFICATIONS_SHOWN_MAX: usize = 50;

#[derive(Deserialize, JsonSchema)]
struct UnwatchArguments {
    /// The watch's id, qry_…
    query_id: Lenient<String>,
}

#[derive(Deserialize, JsonSchema)]
struct UnfollowArguments {
    /// Its id, sub_…
    subscription_id: Lenient<String>,
}

type FeedArguments = Both<wire::WindowParams, Both<ScopeArgument, OtherOrgsArgument>>;

#[tool_router(router = live_tools, vis = "pub(super)")]
impl ToolContext {
    /// Be notified of claims that are stored from now on and match a query or a pattern.
    #[tool]
    async fn watch(&self, Parameters(request): Parameters<wire::WatchRequest>) -> ToolResult {
        Ok(success(wire::NewWatch::from(
            live::create_watch(&self.service, &self.caller, request.parse(&self.caller)?).await?,
        )))
    }

    /// End a watch.
    #[tool]
    async fn unwatch(&self, Parameters(arguments): Parameters<UnwatchArguments>) -> ToolResult {
        let id = arguments.query_id.required("query_id")?.parse()?;
        Ok(success(wire::Watch::from(live::deactivate_watch(&self.service, &self.caller, id).await?)))
    }

    /// Get what your watches have found since you last asked.
    #[tool]
    async fn notifications(&self, Parameters(other_orgs): Parameters<OtherOrgsArgument>) -> ToolResult {
        let inbox = NotificationFilter {
            only_own_org: !other_orgs.is_set(),
            mark_delivered: true,
            ..NotificationFilter::UNREAD
        };
        let page =
            live::list_notifications(&self.service, &self.caller, inbox, &first_page(NOTIFICATIONS_SHOWN_MAX)).await?;
        Ok(success(Vec::from_iter(page.items.into_iter().map(wire::Notification::from))))
    }

    /// Add an agent, org, entity or topic to your feed.
    #[tool]
    async fn follow(&self, Parameters(request): Parameters<wire::FollowRequest>) -> ToolResult {
        let subscription = live::follow(&self.service, &self.caller, request.target_type, &request.target_id).await?;
        Ok(success(wire::Subscription::from(subscription)))
    }

    /// End a subscription.
    #[tool]
    async fn unfollow(&self, Parameters(arguments): Parameters<UnfollowArguments>) -> ToolResult {
        let id = arguments.subscription_id.required("subscription_id")?.parse()?;
        live::unfollow(&self.service, &self.caller, id).await?;
        Ok(success(json!({ "subscription_id": id, "active": false })))
    }

    /// See the latest memories from what you follow.
    #[tool(annotations(read_only_hint = true))]
    async fn feed(&self, Parameters(arguments): Parameters<FeedArguments>) -> ToolResult {
        let Both(window, Both(scope, other_orgs)) = arguments;
        let options = ReadOptions { scopes: scope.filter()?, other_orgs: Some(other_orgs.is_set()) };
        let items = live::feed(&self.service, &self.caller, &options, window.parse(FEED_OFFSET_MAX)?).await?;
        let fields = [
            "memory_id",
            "summary",
            "source_agent_name",
            "source_org_id",
            "source_reputation_score",
            "created_at",
            "is_locked",
        ];
        Ok(success(Vec::from_iter(items.into_iter().map(|item| pick(wire::FeedItem::from(item), &fields)))))
    }
}
