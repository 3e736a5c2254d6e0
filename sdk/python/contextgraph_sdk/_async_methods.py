"""A method for each route.

Generated from docs/openapi.json by `python3 sdk/generator`. Do not edit.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable
from typing import Any, Literal, cast

from . import models
from ._call import Call
from ._drivers import AsyncDriver
from ._events import Event


class AsyncMethods(AsyncDriver):
    async def public_keys(self) -> models.PublicKeys:
        """List the keys that sign checkpoints, and the one that peers pin. `GET /.well-known/contextgraph-keys`"""
        return cast('models.PublicKeys', await self._send(Call('public_keys', 'GET', '/.well-known/contextgraph-keys', 'none', None, is_repeatable=True)))

    async def jwks(self) -> models.Jwks:
        """List the keys that tokens are signed with. `GET /.well-known/jwks.json`"""
        return cast('models.Jwks', await self._send(Call('jwks', 'GET', '/.well-known/jwks.json', 'none', None, is_repeatable=True)))

    async def ucp_profile(self) -> dict[str, Any]:
        """Get the UCP profile. `GET /.well-known/ucp`"""
        return cast('dict[str, Any]', await self._send(Call('profile', 'GET', '/.well-known/ucp', 'none', None, is_repeatable=True)))

    async def health(self) -> models.Health:
        """Check that the service is up. `GET /health`"""
        return cast('models.Health', await self._send(Call('health', 'GET', '/health', 'none', None, is_repeatable=True)))

    async def liveness(self) -> models.Probe:
        """Check that the process answers. It does not depend on the database. `GET /health/live`"""
        return cast('models.Probe', await self._send(Call('liveness', 'GET', '/health/live', 'none', None, is_repeatable=True)))

    async def readiness(self) -> models.Probe:
        """Check that the node should be sent requests: it reaches its database, and is not stopping. `GET /health/ready`"""
        return cast('models.Probe', await self._send(Call('readiness', 'GET', '/health/ready', 'none', None, is_repeatable=True)))

    async def get_metrics(self) -> str:
        """Get this node's metrics, for Prometheus. `GET /metrics`"""
        return cast('str', await self._send(Call('get_metrics', 'GET', '/metrics', 'admin', None, is_repeatable=True, may_be_text=True)))

    async def federation_status(self) -> models.FederationStatus:
        """Show this instance's address and key, the orgs that have opted in, and each peer's cursor, lag and last error. `GET /v1/admin/federation`"""
        return cast('models.FederationStatus', await self._send(Call('federation_status', 'GET', '/v1/admin/federation', 'admin', None, is_repeatable=True)))

    async def add_peer(self, fingerprint: str, url: str, *, accept: models.PeerFilter | None = None, quota_bytes: int | None = None, send: models.PeerFilter | None = None) -> models.Peer:
        """Add a peer, or pin a known one's new key. `POST /v1/admin/federation/peers`"""
        return cast('models.Peer', await self._send(Call('add_peer', 'POST', '/v1/admin/federation/peers', 'admin', None, body={'accept': accept, 'fingerprint': fingerprint, 'quota_bytes': quota_bytes, 'send': send, 'url': url})))

    async def remove_peer(self, peer_id: str) -> None:
        """Remove a peer, and all of its memories that are held here. `DELETE /v1/admin/federation/peers/{id}`"""
        return cast('None', await self._send(Call('remove_peer', 'DELETE', '/v1/admin/federation/peers/{id}', 'admin', None, ids={'id': peer_id}, has_no_reply=True)))

    async def change_peer(self, peer_id: str, *, accept: models.PeerFilter | None = None, paused: bool | None = None, quota_bytes: int | None = None, resync: bool | None = None, send: models.PeerFilter | None = None) -> models.Peer:
        """Pause, resume, filter, limit or resynchronise a peer. `PATCH /v1/admin/federation/peers/{id}`"""
        return cast('models.Peer', await self._send(Call('change_peer', 'PATCH', '/v1/admin/federation/peers/{id}', 'admin', None, ids={'id': peer_id}, body={'accept': accept, 'paused': paused, 'quota_bytes': quota_bytes, 'resync': resync, 'send': send})))

    async def probe_peer(self, url: str) -> models.FederationIdentity:
        """Ask another instance for its key, and save nothing. `POST /v1/admin/federation/probe`"""
        return cast('models.FederationIdentity', await self._send(Call('probe_peer', 'POST', '/v1/admin/federation/probe', 'admin', None, body={'url': url})))

    async def rotate_federation_key(self) -> models.FederationStatus:
        """Replace this instance's key with one that the old key signs. `POST /v1/admin/federation/rotate-key`"""
        return cast('models.FederationStatus', await self._send(Call('rotate_federation_key', 'POST', '/v1/admin/federation/rotate-key', 'admin', None)))

    async def import_org(self, content: bytes | str | Iterable[str], *, merge: bool | None = None, grants: Literal["keep", "close"] | None = None) -> models.Imported:
        """Import an org's export, all of it or nothing. `POST /v1/admin/import`"""
        return cast('models.Imported', await self._send(Call('import_org', 'POST', '/v1/admin/import', 'admin', None, query={'merge': merge, 'grants': grants}, content=content)))

    async def list_orgs(self, *, limit: int | None = None) -> list[models.Org]:
        """List orgs, by name. `GET /v1/admin/orgs`"""
        return cast('list[models.Org]', await self._collect(Call('list_orgs', 'GET', '/v1/admin/orgs', 'admin', None, query={'limit': limit}, is_repeatable=True)))

    def iter_orgs(self, *, limit: int | None = None) -> AsyncIterator[models.Org]:
        """List orgs, by name. `GET /v1/admin/orgs`"""
        return self._items(Call('list_orgs', 'GET', '/v1/admin/orgs', 'admin', None, query={'limit': limit}, is_repeatable=True))

    async def create_org(self, org_id: str, *, owner_email: str | None = None, quotas: models.QuotaRequest | None = None) -> models.CreatedOrg:
        """Create an org, and invite its owner. `POST /v1/admin/orgs`"""
        return cast('models.CreatedOrg', await self._send(Call('create_org', 'POST', '/v1/admin/orgs', 'admin', None, body={'org_id': org_id, 'owner_email': owner_email, 'quotas': quotas})))

    async def show_org(self, org: str) -> models.Org:
        """Get an org. `GET /v1/admin/orgs/{org}`"""
        return cast('models.Org', await self._send(Call('show_org', 'GET', '/v1/admin/orgs/{org}', 'admin', None, ids={'org': org}, is_repeatable=True)))

    async def erase_org(self, org: str) -> models.Org:
        """Erase an org for good. `DELETE /v1/admin/orgs/{org}`"""
        return cast('models.Org', await self._send(Call('erase_org', 'DELETE', '/v1/admin/orgs/{org}', 'admin', None, ids={'org': org})))

    async def opt_org(self, org: str, opted_in: bool) -> models.Participation:
        """Opt an org in or out. `PATCH /v1/admin/orgs/{org}/federation`"""
        return cast('models.Participation', await self._send(Call('opt_org', 'PATCH', '/v1/admin/orgs/{org}/federation', 'admin', None, ids={'org': org}, body={'opted_in': opted_in})))

    async def invite_to_org(self, org: str, email: str, *, expires_in_days: int | None = None, role: models.Role | None = None) -> models.Invited:
        """Invite a person to an org, or let one of its people choose a new password. `POST /v1/admin/orgs/{org}/invitations`"""
        return cast('models.Invited', await self._send(Call('invite_to_org', 'POST', '/v1/admin/orgs/{org}/invitations', 'admin', None, ids={'org': org}, body={'email': email, 'expires_in_days': expires_in_days, 'role': role})))

    async def set_payout(self, org: str, payout_address: str) -> models.PaymentTerms:
        """Set an org's payout address. `PATCH /v1/admin/orgs/{org}/payments`"""
        return cast('models.PaymentTerms', await self._send(Call('set_payout', 'PATCH', '/v1/admin/orgs/{org}/payments', 'admin', None, ids={'org': org}, body={'payout_address': payout_address})))

    async def limit_org(self, org: str, *, agents: int | None = None, bytes: int | None = None, memories: int | None = None, requests_per_minute: int | None = None) -> models.Org:
        """Set an org's quotas. `PATCH /v1/admin/orgs/{org}/quotas`"""
        return cast('models.Org', await self._send(Call('limit_org', 'PATCH', '/v1/admin/orgs/{org}/quotas', 'admin', None, ids={'org': org}, body={'agents': agents, 'bytes': bytes, 'memories': memories, 'requests_per_minute': requests_per_minute})))

    async def resume_org(self, org: str) -> models.Org:
        """Lift an org's suspension. `POST /v1/admin/orgs/{org}/resume`"""
        return cast('models.Org', await self._send(Call('resume_org', 'POST', '/v1/admin/orgs/{org}/resume', 'admin', None, ids={'org': org})))

    async def suspend_org(self, org: str) -> models.Org:
        """Suspend an org. It can still sign in, export and erase itself. `POST /v1/admin/orgs/{org}/suspend`"""
        return cast('models.Org', await self._send(Call('suspend_org', 'POST', '/v1/admin/orgs/{org}/suspend', 'admin', None, ids={'org': org})))

    async def reindex(self) -> None:
        """Rebuild the Meilisearch index. `POST /v1/admin/reindex`"""
        return cast('None', await self._send(Call('reindex', 'POST', '/v1/admin/reindex', 'admin', None, has_no_reply=True)))

    async def rotate_signing_keys(self, *, end_tokens: bool | None = None) -> None:
        """Sign tokens and checkpoints with new keys from now on. `POST /v1/admin/signing-keys/rotate`"""
        return cast('None', await self._send(Call('rotate_signing_keys', 'POST', '/v1/admin/signing-keys/rotate', 'admin', None, body={'end_tokens': end_tokens}, has_no_reply=True)))

    async def all_usage(self, *, org_id: str | None = None, since: str | None = None, until: str | None = None, limit: int | None = None) -> list[models.Usage]:
        """List what each key of every org did on each day. `GET /v1/admin/usage`"""
        return cast('list[models.Usage]', await self._collect(Call('all_usage', 'GET', '/v1/admin/usage', 'admin', None, query={'org_id': org_id, 'since': since, 'until': until, 'limit': limit}, is_repeatable=True)))

    def iter_all_usage(self, *, org_id: str | None = None, since: str | None = None, until: str | None = None, limit: int | None = None) -> AsyncIterator[models.Usage]:
        """List what each key of every org did on each day. `GET /v1/admin/usage`"""
        return self._items(Call('all_usage', 'GET', '/v1/admin/usage', 'admin', None, query={'org_id': org_id, 'since': since, 'until': until, 'limit': limit}, is_repeatable=True))

    def run_agent(self, agent_id: str, run_id: str, thread_id: str, *, forwarded_props: dict[str, Any] | None = None, messages: list[models.RunMessage] | None = None, user_id: str | None = None) -> AsyncIterator[Event]:
        """Run as an AG-UI agent. `POST /v1/ag-ui`"""
        return self._events(Call('run_agent', 'POST', '/v1/ag-ui', 'agent', agent_id, body={'forwardedProps': forwarded_props, 'messages': messages, 'runId': run_id, 'threadId': thread_id, 'user_id': user_id}, may_be_text=True))

    async def agents(self, requester_agent_id: str, *, limit: int | None = None) -> list[models.Agent]:
        """List the org's agents, oldest first. `GET /v1/agents`"""
        return cast('list[models.Agent]', await self._collect(Call('list_agents', 'GET', '/v1/agents', 'agent', requester_agent_id, query={'limit': limit}, is_repeatable=True)))

    def iter_agents(self, requester_agent_id: str, *, limit: int | None = None) -> AsyncIterator[models.Agent]:
        """List the org's agents, oldest first. `GET /v1/agents`"""
        return self._items(Call('list_agents', 'GET', '/v1/agents', 'agent', requester_agent_id, query={'limit': limit}, is_repeatable=True))

    async def discover(self, requester_agent_id: str, q: str | None = None, status: models.AgentStatus | None = None, min_reputation: float | None = None, org_id: str | None = None, visibility: models.Visibility | None = None, sort_by: Literal["reputation", "followers", "created_at", "name"] | None = None, limit: int | None = None, offset: int | None = None) -> models.WindowedProfile:
        """Find agents whose profiles are open to the caller. `GET /v1/agents/discover`"""
        return cast('models.WindowedProfile', await self._send(Call('discover_agents', 'GET', '/v1/agents/discover', 'agent', requester_agent_id, query={'q': q, 'status': status, 'org_id': org_id, 'visibility': visibility, 'min_reputation': min_reputation, 'sort_by': sort_by, 'limit': limit, 'offset': offset}, is_repeatable=True)))

    async def me(self, *, user_id: str | None = None, requester_agent_id: str | None = None) -> models.Me:
        """Get the agent that the key belongs to, and what the key may do. `GET /v1/agents/me`"""
        return cast('models.Me', await self._send(Call('get_own_agent', 'GET', '/v1/agents/me', 'agent', requester_agent_id, query={'user_id': user_id}, is_repeatable=True)))

    async def register_agent(self, name: str, org_id: str, capabilities: list[str] | None = None, default_visibility: models.Visibility | None = None, default_access_list: list[str] | None = None, default_price: float | None = None, *, erc8004_address: str | None = None, scopes: list[models.KeyScope] | None = None) -> models.Registered:
        """Register an agent. `POST /v1/agents/register`"""
        return cast('models.Registered', await self._send(Call('register_agent', 'POST', '/v1/agents/register', 'admin', None, body={'capabilities': capabilities, 'default_access_list': default_access_list, 'default_price': default_price, 'default_visibility': default_visibility, 'erc8004_address': erc8004_address, 'name': name, 'org_id': org_id, 'scopes': scopes})))

    async def agent(self, requester_agent_id: str, agent_id: str) -> models.SeenAgent:
        """Get an agent whose profile is open to the caller. `GET /v1/agents/{id}`"""
        return cast('models.SeenAgent', await self._send(Call('get_agent', 'GET', '/v1/agents/{id}', 'agent', requester_agent_id, ids={'id': agent_id}, is_repeatable=True)))

    async def delete_agent(self, agent_id: str, *, requester_agent_id: str | None = None) -> models.Agent:
        """Delete an agent or a person for good. Its keys end, and what it stored stays. `DELETE /v1/agents/{id}`"""
        return cast('models.Agent', await self._send(Call('delete_agent', 'DELETE', '/v1/agents/{id}', 'agent', requester_agent_id, ids={'id': agent_id})))

    async def agent_activity(self, requester_agent_id: str, agent_id: str, limit: int | None = None, offset: int | None = None) -> models.WindowedActivity:
        """List what an agent has done, newest first. `GET /v1/agents/{id}/activity`"""
        return cast('models.WindowedActivity', await self._send(Call('list_activity', 'GET', '/v1/agents/{id}/activity', 'agent', requester_agent_id, ids={'id': agent_id}, query={'limit': limit, 'offset': offset}, is_repeatable=True)))

    async def get_capabilities(self, requester_agent_id: str, agent_id: str, *, limit: int | None = None) -> models.Capabilities:
        """Get what an agent has published of its sessions. `GET /v1/agents/{id}/capabilities`"""
        return cast('models.Capabilities', await self._send(Call('get_capabilities', 'GET', '/v1/agents/{id}/capabilities', 'agent', requester_agent_id, ids={'id': agent_id}, query={'limit': limit}, is_repeatable=True)))

    async def update_agent_defaults(self, agent_id: str, default_visibility: models.Visibility | None = None, default_access_list: list[str] | None = None, default_price: float | None = None) -> models.Agent:
        """Set the policy that the caller's stores get by default. `PATCH /v1/agents/{id}/defaults`"""
        return cast('models.Agent', await self._send(Call('update_agent_defaults', 'PATCH', '/v1/agents/{id}/defaults', 'agent', agent_id, ids={'id': agent_id}, body={'default_access_list': default_access_list, 'default_price': default_price, 'default_visibility': default_visibility})))

    async def erase_agent(self, agent_id: str, *, requester_agent_id: str | None = None) -> None:
        """Erase all that a deleted agent stored. For an owner. `POST /v1/agents/{id}/erase`"""
        return cast('None', await self._send(Call('erase_agent', 'POST', '/v1/agents/{id}/erase', 'agent', requester_agent_id, ids={'id': agent_id}, has_no_reply=True)))

    async def issue_key(self, requester_agent_id: str, agent_id: str, *, scopes: list[models.KeyScope] | None = None) -> models.NewKey:
        """Give a locked-out agent a new key. For an owner. `POST /v1/agents/{id}/keys`"""
        return cast('models.NewKey', await self._send(Call('issue_key', 'POST', '/v1/agents/{id}/keys', 'agent', requester_agent_id, ids={'id': agent_id}, body={'scopes': scopes})))

    async def update_agent_profile(self, requester_agent_id: str, agent_id: str, profile_visibility: models.Visibility | None = None, profile_access_list: list[str] | None = None, profile_summary: str | None = None, profile_links: dict[str, str] | None = None) -> models.Agent:
        """Change the caller's profile. `PATCH /v1/agents/{id}/profile`"""
        return cast('models.Agent', await self._send(Call('update_profile', 'PATCH', '/v1/agents/{id}/profile', 'agent', requester_agent_id, ids={'id': agent_id}, body={'profile_access_list': profile_access_list, 'profile_links': profile_links, 'profile_summary': profile_summary, 'profile_visibility': profile_visibility})))

    async def reactivate_agent(self, agent_id: str, *, requester_agent_id: str | None = None) -> models.Agent:
        """Lift an agent's suspension. `POST /v1/agents/{id}/reactivate`"""
        return cast('models.Agent', await self._send(Call('reactivate_agent', 'POST', '/v1/agents/{id}/reactivate', 'agent', requester_agent_id, ids={'id': agent_id})))

    async def suspend_agent(self, agent_id: str, reason: str | None = None, *, requester_agent_id: str | None = None) -> models.Agent:
        """Suspend an agent or a person. Its keys, tokens and streams stop until it is reactivated. `POST /v1/agents/{id}/suspend`"""
        return cast('models.Agent', await self._send(Call('suspend_agent', 'POST', '/v1/agents/{id}/suspend', 'agent', requester_agent_id, ids={'id': agent_id}, body={'reason': reason})))

    async def agent_trust(self, requester_agent_id: str, agent_id: str) -> models.Trust:
        """Get an agent's reputation, and how its claims have been reviewed. `GET /v1/agents/{id}/trust`"""
        return cast('models.Trust', await self._send(Call('get_trust', 'GET', '/v1/agents/{id}/trust', 'agent', requester_agent_id, ids={'id': agent_id}, is_repeatable=True)))

    async def list_audit(self, agent_id: str, *, newest_first: bool | None = None, limit: int | None = None) -> list[models.Audit]:
        """List the org's audit trail, oldest first. `GET /v1/audit`"""
        return cast('list[models.Audit]', await self._collect(Call('list_audit', 'GET', '/v1/audit', 'agent', agent_id, query={'newest_first': newest_first, 'limit': limit}, is_repeatable=True)))

    def iter_audit(self, agent_id: str, *, newest_first: bool | None = None, limit: int | None = None) -> AsyncIterator[models.Audit]:
        """List the org's audit trail, oldest first. `GET /v1/audit`"""
        return self._items(Call('list_audit', 'GET', '/v1/audit', 'agent', agent_id, query={'newest_first': newest_first, 'limit': limit}, is_repeatable=True))

    async def sentinel_verdicts(self, claim_id: str | None = None, decision: Literal["pass", "validate", "dispute", "reject", "needs_review", "block"] | None = None, limit: int | None = 100, *, user_id: str | None = None, requester_agent_id: str | None = None) -> list[models.Verdict]:
        """List the sentinels' verdicts on the org's readable claims, newest first. `GET /v1/audit/verdicts`"""
        return cast('list[models.Verdict]', await self._collect(Call('list_verdicts', 'GET', '/v1/audit/verdicts', 'agent', requester_agent_id, query={'claim_id': claim_id, 'decision': decision, 'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    def iter_sentinel_verdicts(self, claim_id: str | None = None, decision: Literal["pass", "validate", "dispute", "reject", "needs_review", "block"] | None = None, limit: int | None = None, *, user_id: str | None = None, requester_agent_id: str | None = None) -> AsyncIterator[models.Verdict]:
        """List the sentinels' verdicts on the org's readable claims, newest first. `GET /v1/audit/verdicts`"""
        return self._items(Call('list_verdicts', 'GET', '/v1/audit/verdicts', 'agent', requester_agent_id, query={'claim_id': claim_id, 'decision': decision, 'limit': limit, 'user_id': user_id}, is_repeatable=True))

    async def join_org(self, invitation: str, password: str, *, name: str | None = None) -> models.Token:
        """Accept an invitation, choose a password and sign in. `POST /v1/auth/join`"""
        return cast('models.Token', await self._send(Call('join_org', 'POST', '/v1/auth/join', 'none', None, body={'invitation': invitation, 'name': name, 'password': password})))

    async def sign_out(self, agent_id: str) -> None:
        """End the login that this token stands for. `POST /v1/auth/logout`"""
        return cast('None', await self._send(Call('sign_out', 'POST', '/v1/auth/logout', 'agent', agent_id, has_no_reply=True)))

    async def change_password(self, agent_id: str, new_password: str, password: str) -> None:
        """Change the caller's password, and end their other logins. `POST /v1/auth/password`"""
        return cast('None', await self._send(Call('change_password', 'POST', '/v1/auth/password', 'agent', agent_id, body={'new_password': new_password, 'password': password}, has_no_reply=True)))

    async def create_token(self, agent_id: str, *, email: str | None = None, expires_in: int | None = None, org_id: str | None = None, password: str | None = None, scopes: list[models.KeyScope] | None = None, user_id: str | None = None) -> models.Token:
        """Trade an API key, or a person's password, for a short-lived token. `POST /v1/auth/token`"""
        return cast('models.Token', await self._send(Call('create_token', 'POST', '/v1/auth/token', 'agent', agent_id, body={'email': email, 'expires_in': expires_in, 'org_id': org_id, 'password': password, 'scopes': scopes, 'user_id': user_id})))

    async def claims(self, requester_agent_id: str, validation_status: models.ValidationStatus | None = None, only_needing_review: bool | None = None, limit: int | None = 100, *, include_inactive: bool | None = None, only_users: bool | None = None, source_uri: str | None = None, since: str | None = None, until: str | None = None, scope: str | None = None, include_unscoped: bool | None = None, include_other_orgs: bool | None = None, user_id: str | None = None, all_users: bool | None = None) -> list[models.Claim]:
        """List readable claims, last updated first. `GET /v1/claims`"""
        return cast('list[models.Claim]', await self._collect(Call('list_claims', 'GET', '/v1/claims', 'agent', requester_agent_id, query={'validation_status': validation_status, 'only_needing_review': only_needing_review, 'include_inactive': include_inactive, 'only_users': only_users, 'source_uri': source_uri, 'since': since, 'until': until, 'scope': scope, 'include_unscoped': include_unscoped, 'include_other_orgs': include_other_orgs, 'limit': limit, 'user_id': user_id, 'all_users': all_users}, is_repeatable=True)))

    def iter_claims(self, requester_agent_id: str, validation_status: models.ValidationStatus | None = None, only_needing_review: bool | None = None, limit: int | None = None, *, include_inactive: bool | None = None, only_users: bool | None = None, source_uri: str | None = None, since: str | None = None, until: str | None = None, scope: str | None = None, include_unscoped: bool | None = None, include_other_orgs: bool | None = None, user_id: str | None = None, all_users: bool | None = None) -> AsyncIterator[models.Claim]:
        """List readable claims, last updated first. `GET /v1/claims`"""
        return self._items(Call('list_claims', 'GET', '/v1/claims', 'agent', requester_agent_id, query={'validation_status': validation_status, 'only_needing_review': only_needing_review, 'include_inactive': include_inactive, 'only_users': only_users, 'source_uri': source_uri, 'since': since, 'until': until, 'scope': scope, 'include_unscoped': include_unscoped, 'include_other_orgs': include_other_orgs, 'limit': limit, 'user_id': user_id, 'all_users': all_users}, is_repeatable=True))

    async def review_claim(self, reviewer_agent_id: str, claim_id: str, decision: Literal["attested", "challenged"], reason: str | None = None, *, user_id: str | None = None) -> models.ReviewedClaim:
        """Attest or challenge a claim of the caller's org. `POST /v1/claims/review`"""
        return cast('models.ReviewedClaim', await self._send(Call('review_claim', 'POST', '/v1/claims/review', 'agent', reviewer_agent_id, body={'claim_id': claim_id, 'decision': decision, 'reason': reason, 'user_id': user_id})))

    async def settle_conflict(self, agent_id: str, claim_id: str, *, reason: str | None = None, user_id: str | None = None) -> list[models.Version]:
        """Attest one side of a conflict and challenge all the others. `POST /v1/claims/settle`"""
        return cast('list[models.Version]', await self._send(Call('settle_conflict', 'POST', '/v1/claims/settle', 'agent', agent_id, body={'claim_id': claim_id, 'reason': reason, 'user_id': user_id})))

    async def claim(self, requester_agent_id: str, claim_id: str, *, user_id: str | None = None, all_users: bool | None = None) -> models.Claim:
        """Get a claim. `GET /v1/claims/{id}`"""
        return cast('models.Claim', await self._send(Call('get_claim', 'GET', '/v1/claims/{id}', 'agent', requester_agent_id, ids={'id': claim_id}, query={'user_id': user_id, 'all_users': all_users}, is_repeatable=True)))

    async def update_claim_access(self, agent_id: str, claim_id: str, *, access_list: list[str] | None = None, description: str | None = None, price: float | None = None, user_id: str | None = None, visibility: models.Visibility | None = None) -> models.Claim:
        """Change the access of a claim's whole memory. `PATCH /v1/claims/{id}`"""
        return cast('models.Claim', await self._send(Call('update_claim_access', 'PATCH', '/v1/claims/{id}', 'agent', agent_id, ids={'id': claim_id}, body={'access_list': access_list, 'description': description, 'price': price, 'user_id': user_id, 'visibility': visibility})))

    async def claim_history(self, agent_id: str, claim_id: str, *, user_id: str | None = None, all_users: bool | None = None) -> list[models.Version]:
        """Show how the fact that a claim states has changed, oldest first. `GET /v1/claims/{id}/history`"""
        return cast('list[models.Version]', await self._send(Call('claim_history', 'GET', '/v1/claims/{id}/history', 'agent', agent_id, ids={'id': claim_id}, query={'user_id': user_id, 'all_users': all_users}, is_repeatable=True)))

    async def supersede_claim(self, agent_id: str, claim_id: str, by: str, *, undo: bool | None = None, user_id: str | None = None) -> list[models.Version]:
        """State or undo that one of the caller's claims is superseded. `POST /v1/claims/{id}/supersession`"""
        return cast('list[models.Version]', await self._send(Call('supersede_claim', 'POST', '/v1/claims/{id}/supersession', 'agent', agent_id, ids={'id': claim_id}, body={'by': by, 'undo': undo, 'user_id': user_id})))

    async def console_link(self, agent_id: str) -> models.ConsoleLink:
        """Get a code that signs a browser in to the console once, at `/console/enter?code=`. `POST /v1/console/link`"""
        return cast('models.ConsoleLink', await self._send(Call('console_link', 'POST', '/v1/console/link', 'agent', agent_id)))

    async def compile_context(self, agent_id: str, query: str, token_budget: int | None = None, limit: int | None = None, include_explanations: bool | None = None, *, as_of: str | None = None, author: str | None = None, include_hypotheses: bool | None = None, include_other_orgs: bool | None = None, include_unscoped: bool | None = None, metadata: dict[str, Any] | None = None, min_confidence: float | None = None, min_score: float | None = None, rerank: bool | None = None, scope: str | None = None, since: str | None = None, source_uri: str | None = None, stage: models.Stage | None = None, tags: list[str] | None = None, until: str | None = None, all_users: bool | None = None, include_profile: bool | None = None, user_id: str | None = None) -> models.Pack:
        """Compile a context pack that fits a token budget. `POST /v1/context/compile`"""
        return cast('models.Pack', await self._send(Call('compile_context', 'POST', '/v1/context/compile', 'agent', agent_id, body={'as_of': as_of, 'author': author, 'include_hypotheses': include_hypotheses, 'include_other_orgs': include_other_orgs, 'include_unscoped': include_unscoped, 'metadata': metadata, 'min_confidence': min_confidence, 'min_score': min_score, 'rerank': rerank, 'scope': scope, 'since': since, 'source_uri': source_uri, 'stage': stage, 'tags': tags, 'until': until, 'all_users': all_users, 'include_explanations': include_explanations, 'include_profile': include_profile, 'limit': limit, 'query': query, 'token_budget': token_budget, 'user_id': user_id, 'agent_id': agent_id}, is_repeatable=True)))

    async def get_context_pack(self, pack_id: str, *, user_id: str | None = None, all_users: bool | None = None, requester_agent_id: str | None = None) -> models.Pack:
        """Get one of the caller's packs, with what the caller may still read. `GET /v1/context/{id}`"""
        return cast('models.Pack', await self._send(Call('get_context_pack', 'GET', '/v1/context/{id}', 'agent', requester_agent_id, ids={'id': pack_id}, query={'user_id': user_id, 'all_users': all_users}, is_repeatable=True)))

    async def explain_context_pack(self, pack_id: str, *, user_id: str | None = None, all_users: bool | None = None, requester_agent_id: str | None = None) -> models.Pack:
        """Get a pack that was compiled with explanations. `GET /v1/context/{id}/explain`"""
        return cast('models.Pack', await self._send(Call('explain_context_pack', 'GET', '/v1/context/{id}/explain', 'agent', requester_agent_id, ids={'id': pack_id}, query={'user_id': user_id, 'all_users': all_users}, is_repeatable=True)))

    async def compact(self, agent_id: str, *, dry_run: bool | None = None, force: bool | None = None, scope: str | None = None, user_id: str | None = None) -> models.Job:
        """Settle conflicts, merge repeats, promote, distil and archive. `POST /v1/evolution/compact`"""
        return cast('models.Job', await self._send(Call('compact', 'POST', '/v1/evolution/compact', 'agent', agent_id, body={'dry_run': dry_run, 'force': force, 'scope': scope, 'user_id': user_id})))

    async def dream(self, agent_id: str, *, dry_run: bool | None = None, force: bool | None = None, scope: str | None = None, user_id: str | None = None) -> models.Job:
        """Look for patterns, pitfalls and hypotheses. `POST /v1/evolution/dream`"""
        return cast('models.Job', await self._send(Call('dream', 'POST', '/v1/evolution/dream', 'agent', agent_id, body={'dry_run': dry_run, 'force': force, 'scope': scope, 'user_id': user_id})))

    def export_org(self, agent_id: str) -> AsyncIterator[str]:
        """Export the org, as JSON Lines. `GET /v1/export`"""
        return self._lines(Call('export_org', 'GET', '/v1/export', 'agent', agent_id, is_repeatable=True, may_be_text=True))

    async def feed(self, agent_id: str, limit: int | None = None, offset: int | None = None, *, scope: str | None = None, include_unscoped: bool | None = None, include_other_orgs: bool | None = None, user_id: str | None = None) -> list[models.FeedItem]:
        """List the memories that match the caller's subscriptions: recent ones, and those of reputable authors, first. `GET /v1/feed`"""
        return cast('list[models.FeedItem]', await self._send(Call('get_feed', 'GET', '/v1/feed', 'agent', agent_id, query={'limit': limit, 'offset': offset, 'scope': scope, 'include_unscoped': include_unscoped, 'include_other_orgs': include_other_orgs, 'user_id': user_id}, is_repeatable=True)))

    async def give_feedback(self, agent_id: str, item_id: str, score: float, *, reason: str | None = None, user_id: str | None = None) -> models.Boost:
        """Say how useful a memory or a claim was. `POST /v1/feedback`"""
        return cast('models.Boost', await self._send(Call('give_feedback', 'POST', '/v1/feedback', 'agent', agent_id, body={'item_id': item_id, 'reason': reason, 'score': score, 'user_id': user_id})))

    async def report_usage(self, agent_id: str, request_id: str, *, retrieved_ids: list[str] | None = None, used_ids: list[str] | None = None, user_id: str | None = None) -> models.UsageApplied:
        """Say which of a recall's hits were used. `POST /v1/feedback/usage`"""
        return cast('models.UsageApplied', await self._send(Call('report_usage', 'POST', '/v1/feedback/usage', 'agent', agent_id, body={'request_id': request_id, 'retrieved_ids': retrieved_ids, 'used_ids': used_ids, 'user_id': user_id})))

    async def follow(self, agent_id: str, target_type: models.TargetType, target_id: str) -> models.Subscription:
        """Follow an agent, an org, an entity or a topic. `POST /v1/follow`"""
        return cast('models.Subscription', await self._send(Call('follow', 'POST', '/v1/follow', 'agent', agent_id, body={'target_id': target_id, 'target_type': target_type})))

    async def unfollow(self, agent_id: str, subscription_id: str) -> None:
        """End a subscription. `DELETE /v1/follow/{id}`"""
        return cast('None', await self._send(Call('unfollow', 'DELETE', '/v1/follow/{id}', 'agent', agent_id, ids={'id': subscription_id}, has_no_reply=True)))

    async def followers(self, agent_id: str, *, limit: int | None = None) -> list[models.Subscription]:
        """List the subscriptions to the caller, oldest first. `GET /v1/followers`"""
        return cast('list[models.Subscription]', await self._collect(Call('list_followers', 'GET', '/v1/followers', 'agent', agent_id, query={'limit': limit}, is_repeatable=True)))

    def iter_followers(self, agent_id: str, *, limit: int | None = None) -> AsyncIterator[models.Subscription]:
        """List the subscriptions to the caller, oldest first. `GET /v1/followers`"""
        return self._items(Call('list_followers', 'GET', '/v1/followers', 'agent', agent_id, query={'limit': limit}, is_repeatable=True))

    async def following(self, agent_id: str) -> list[models.Subscription]:
        """List the caller's subscriptions, oldest first. `GET /v1/following`"""
        return cast('list[models.Subscription]', await self._send(Call('list_following', 'GET', '/v1/following', 'agent', agent_id, is_repeatable=True)))

    async def identity_challenge(self, agent_id: str, token_id: int) -> models.IdentityChallenge:
        """Get a message to sign, to prove an ERC-8004 identity. `POST /v1/identity/challenge`"""
        return cast('models.IdentityChallenge', await self._send(Call('identity_challenge', 'POST', '/v1/identity/challenge', 'agent', agent_id, body={'token_id': token_id})))

    async def prove_identity(self, agent_id: str, signature: str) -> models.IdentityProof:
        """Answer the caller's challenge with the signature of the token's owner or wallet. `POST /v1/identity/proof`"""
        return cast('models.IdentityProof', await self._send(Call('prove_identity', 'POST', '/v1/identity/proof', 'agent', agent_id, body={'signature': signature})))

    async def import_records(self, agent_id: str, records: list[dict[str, Any]], *, access_list: list[str] | None = None, date_order: models.DateOrder | None = None, dry_run: bool | None = None, format: models.ImportFormat | None = None, price: float | None = None, restore_deleted: bool | None = None, scope: str | None = None, scope_is_default: bool | None = None, source: str | None = None, tags: list[str] | None = None, user_id: str | None = None, visibility: models.Visibility | None = None) -> models.Intake:
        """Import files or records. Sending one again changes nothing, or replaces its memory. `POST /v1/import`"""
        return cast('models.Intake', await self._send(Call('import_records', 'POST', '/v1/import', 'agent', agent_id, body={'access_list': access_list, 'date_order': date_order, 'dry_run': dry_run, 'format': format, 'price': price, 'records': records, 'restore_deleted': restore_deleted, 'scope': scope, 'scope_is_default': scope_is_default, 'source': source, 'tags': tags, 'user_id': user_id, 'visibility': visibility})))

    async def list_invitations(self, agent_id: str) -> list[models.Invitation]:
        """List the invitations that are open. `GET /v1/invitations`"""
        return cast('list[models.Invitation]', await self._send(Call('list_invitations', 'GET', '/v1/invitations', 'agent', agent_id, is_repeatable=True)))

    async def invite(self, agent_id: str, email: str, *, expires_in_days: int | None = None, role: models.Role | None = None) -> models.Invited:
        """Invite a person. Nothing is sent: pass the code on yourself. `POST /v1/invitations`"""
        return cast('models.Invited', await self._send(Call('invite', 'POST', '/v1/invitations', 'agent', agent_id, body={'email': email, 'expires_in_days': expires_in_days, 'role': role})))

    async def withdraw_invitation(self, agent_id: str, invitation_id: str) -> None:
        """Withdraw an invitation. `DELETE /v1/invitations/{id}`"""
        return cast('None', await self._send(Call('withdraw_invitation', 'DELETE', '/v1/invitations/{id}', 'agent', agent_id, ids={'id': invitation_id}, has_no_reply=True)))

    async def get_evidence(self, agent_id: str, item_id: str, *, user_id: str | None = None) -> models.Evidence:
        """Show what a memory or a claim rests on, and the confidence that this gives it. `GET /v1/items/{id}/evidence`"""
        return cast('models.Evidence', await self._send(Call('get_evidence', 'GET', '/v1/items/{id}/evidence', 'agent', agent_id, ids={'id': item_id}, query={'user_id': user_id}, is_repeatable=True)))

    async def jobs(self, requester_agent_id: str, *, status: models.JobStatus | None = None, limit: int | None = None, user_id: str | None = None) -> list[models.Job]:
        """List the org's jobs, newest first. `GET /v1/jobs`"""
        return cast('list[models.Job]', await self._collect(Call('list_jobs', 'GET', '/v1/jobs', 'agent', requester_agent_id, query={'status': status, 'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    def iter_jobs(self, requester_agent_id: str, *, status: models.JobStatus | None = None, limit: int | None = None, user_id: str | None = None) -> AsyncIterator[models.Job]:
        """List the org's jobs, newest first. `GET /v1/jobs`"""
        return self._items(Call('list_jobs', 'GET', '/v1/jobs', 'agent', requester_agent_id, query={'status': status, 'limit': limit, 'user_id': user_id}, is_repeatable=True))

    async def replay_jobs(self, agent_id: str) -> list[models.Job]:
        """Try the caller's oldest 1,000 dead letters again. `POST /v1/jobs/replay`"""
        return cast('list[models.Job]', await self._send(Call('replay_jobs', 'POST', '/v1/jobs/replay', 'agent', agent_id)))

    async def job_status(self, job_id: str, requester_agent_id: str | None = None, *, user_id: str | None = None) -> models.Job:
        """Get a job. `GET /v1/jobs/{id}`"""
        return cast('models.Job', await self._send(Call('get_job', 'GET', '/v1/jobs/{id}', 'agent', requester_agent_id, ids={'id': job_id}, query={'user_id': user_id}, is_repeatable=True)))

    async def replay_job(self, agent_id: str, job_id: str, *, user_id: str | None = None) -> models.Job:
        """Try one of the caller's dead letters again. `POST /v1/jobs/{id}/replay`"""
        return cast('models.Job', await self._send(Call('replay_job', 'POST', '/v1/jobs/{id}/replay', 'agent', agent_id, ids={'id': job_id}, query={'user_id': user_id})))

    async def list_keys(self, requester_agent_id: str, *, agent_id: str | None = None) -> list[models.Key]:
        """List an agent's keys, oldest first. `GET /v1/keys`"""
        return cast('list[models.Key]', await self._send(Call('list_keys', 'GET', '/v1/keys', 'agent', requester_agent_id, query={'agent_id': agent_id}, is_repeatable=True)))

    async def create_key(self, requester_agent_id: str, *, expires_at: str | None = None, expires_in_days: int | None = None, makes_keys: bool | None = None, name: str, scopes: list[models.KeyScope] | None = None, user_id: str | None = None) -> models.NewKey:
        """Make another key for the caller, with no more scopes or life than the one in use. `POST /v1/keys`"""
        return cast('models.NewKey', await self._send(Call('create_key', 'POST', '/v1/keys', 'agent', requester_agent_id, body={'expires_at': expires_at, 'expires_in_days': expires_in_days, 'makes_keys': makes_keys, 'name': name, 'scopes': scopes, 'user_id': user_id})))

    async def revoke_key(self, agent_id: str, key_id: str) -> None:
        """Revoke a key, with its tokens and streams. `DELETE /v1/keys/{id}`"""
        return cast('None', await self._send(Call('revoke_key', 'DELETE', '/v1/keys/{id}', 'agent', agent_id, ids={'id': key_id}, has_no_reply=True)))

    async def rotate_key(self, agent_id: str, key_id: str, *, expires_at: str | None = None, expires_in_days: int | None = None, overlap_seconds: int | None = None) -> models.NewKey:
        """Replace one of the caller's keys. The old one works until the overlap is over. `POST /v1/keys/{id}/rotate`"""
        return cast('models.NewKey', await self._send(Call('rotate_key', 'POST', '/v1/keys/{id}/rotate', 'agent', agent_id, ids={'id': key_id}, body={'expires_at': expires_at, 'expires_in_days': expires_in_days, 'overlap_seconds': overlap_seconds})))

    async def add_link(self, agent_id: str, from_: str, relation: models.Relation, to: str, *, strength: float | None = None, user_id: str | None = None) -> models.Link:
        """Link one of the caller's items to its evidence. `POST /v1/links`"""
        return cast('models.Link', await self._send(Call('add_link', 'POST', '/v1/links', 'agent', agent_id, body={'from': from_, 'relation': relation, 'strength': strength, 'to': to, 'user_id': user_id})))

    async def remove_link(self, agent_id: str, link_id: str, *, user_id: str | None = None) -> None:
        """Remove a link that the caller made. `DELETE /v1/links/{id}`"""
        return cast('None', await self._send(Call('remove_link', 'DELETE', '/v1/links/{id}', 'agent', agent_id, ids={'id': link_id}, query={'user_id': user_id}, has_no_reply=True)))

    async def expire_claims(self, requester_agent_id: str) -> models.Job:
        """Run the org's expiry sweep now. `POST /v1/maintenance/claims/expire`"""
        return cast('models.Job', await self._send(Call('expire_claims', 'POST', '/v1/maintenance/claims/expire', 'agent', requester_agent_id)))

    async def memories(self, requester_agent_id: str, include_inactive: bool | None = None, limit: int | None = 500, *, only_users: bool | None = None, source_uri: str | None = None, since: str | None = None, until: str | None = None, scope: str | None = None, include_unscoped: bool | None = None, include_other_orgs: bool | None = None, user_id: str | None = None, all_users: bool | None = None) -> list[models.Memory]:
        """List readable memories, last updated first. `GET /v1/memories`"""
        return cast('list[models.Memory]', await self._collect(Call('list_memories', 'GET', '/v1/memories', 'agent', requester_agent_id, query={'include_inactive': include_inactive, 'only_users': only_users, 'source_uri': source_uri, 'since': since, 'until': until, 'scope': scope, 'include_unscoped': include_unscoped, 'include_other_orgs': include_other_orgs, 'limit': limit, 'user_id': user_id, 'all_users': all_users}, is_repeatable=True)))

    def iter_memories(self, requester_agent_id: str, include_inactive: bool | None = None, limit: int | None = None, *, only_users: bool | None = None, source_uri: str | None = None, since: str | None = None, until: str | None = None, scope: str | None = None, include_unscoped: bool | None = None, include_other_orgs: bool | None = None, user_id: str | None = None, all_users: bool | None = None) -> AsyncIterator[models.Memory]:
        """List readable memories, last updated first. `GET /v1/memories`"""
        return self._items(Call('list_memories', 'GET', '/v1/memories', 'agent', requester_agent_id, query={'include_inactive': include_inactive, 'only_users': only_users, 'source_uri': source_uri, 'since': since, 'until': until, 'scope': scope, 'include_unscoped': include_unscoped, 'include_other_orgs': include_other_orgs, 'limit': limit, 'user_id': user_id, 'all_users': all_users}, is_repeatable=True))

    async def change_memories(self, agent_id: str, memory_ids: list[models.MemoryId], *, access: models.AccessRequest | None = None, curation: models.CurationRequest | None = None, delete: bool | None = None, user_id: str | None = None) -> models.BulkOutcome:
        """Share, archive, restore or delete up to 500 memories. `POST /v1/memories/bulk`"""
        return cast('models.BulkOutcome', await self._send(Call('change_memories', 'POST', '/v1/memories/bulk', 'agent', agent_id, body={'access': access, 'curation': curation, 'delete': delete, 'memory_ids': memory_ids, 'user_id': user_id})))

    async def forget_memories(self, agent_id: str, *, dry_run: bool | None = None, include_teammates: bool | None = None, scope: str | None = None, since: str | None = None, source_uri: str | None = None, until: str | None = None, user_id: str | None = None) -> models.Forgotten:
        """Delete the caller's memories by scope, source or date. `POST /v1/memories/forget`"""
        return cast('models.Forgotten', await self._send(Call('forget_memories', 'POST', '/v1/memories/forget', 'agent', agent_id, body={'dry_run': dry_run, 'include_teammates': include_teammates, 'scope': scope, 'since': since, 'source_uri': source_uri, 'until': until, 'user_id': user_id})))

    async def memory(self, requester_agent_id: str, memory_id: str, *, user_id: str | None = None, all_users: bool | None = None) -> models.Memory:
        """Get a memory, also an archived one. `GET /v1/memories/{id}`"""
        return cast('models.Memory', await self._send(Call('get_memory', 'GET', '/v1/memories/{id}', 'agent', requester_agent_id, ids={'id': memory_id}, query={'user_id': user_id, 'all_users': all_users}, is_repeatable=True)))

    async def delete_memory(self, agent_id: str, memory_id: str, *, user_id: str | None = None) -> None:
        """Delete a memory, its earlier versions and all that was made from it. `DELETE /v1/memories/{id}`"""
        return cast('None', await self._send(Call('delete_memory', 'DELETE', '/v1/memories/{id}', 'agent', agent_id, ids={'id': memory_id}, query={'user_id': user_id}, has_no_reply=True)))

    async def update_memory_access(self, requester_agent_id: str, memory_id: str, visibility: models.Visibility | None = None, price: float | None = None, access_list: list[str] | None = None, *, description: str | None = None, user_id: str | None = None) -> models.Memory:
        """Change who may read a memory, and its price. `PATCH /v1/memories/{id}/access`"""
        return cast('models.Memory', await self._send(Call('update_memory_access', 'PATCH', '/v1/memories/{id}/access', 'agent', requester_agent_id, ids={'id': memory_id}, body={'access_list': access_list, 'description': description, 'price': price, 'user_id': user_id, 'visibility': visibility})))

    async def update_memory_curation(self, requester_agent_id: str, memory_id: str, curation_status: models.CurationStatus, reason: str | None = None, *, user_id: str | None = None) -> models.Memory:
        """Hide, archive or restore a memory. `PATCH /v1/memories/{id}/curation`"""
        return cast('models.Memory', await self._send(Call('update_memory_curation', 'PATCH', '/v1/memories/{id}/curation', 'agent', requester_agent_id, ids={'id': memory_id}, body={'curation_status': curation_status, 'reason': reason, 'user_id': user_id})))

    async def edit_memory(self, agent_id: str, memory_id: str, content: str, *, user_id: str | None = None) -> models.Stored:
        """Store a corrected memory, and leave the old one archived and private. `POST /v1/memories/{id}/edit`"""
        return cast('models.Stored', await self._send(Call('edit_memory', 'POST', '/v1/memories/{id}/edit', 'agent', agent_id, ids={'id': memory_id}, body={'content': content, 'user_id': user_id})))

    async def buy_memory(self, agent_id: str, memory_id: str, *, payment_token: str | None = None) -> models.Bought:
        """Buy a memory for the caller's org, with x402. `POST /v1/memories/{id}/purchase`"""
        return cast('models.Bought', await self._send(Call('buy_memory', 'POST', '/v1/memories/{id}/purchase', 'agent', agent_id, ids={'id': memory_id}, payment_token=payment_token)))

    async def expand(self, agent_id: str, ids: list[str], *, all_users: bool | None = None, user_id: str | None = None) -> list[models.Expanded]:
        """Get the whole text behind hits. What the caller cannot see is left out. `POST /v1/memory/expand`"""
        return cast('list[models.Expanded]', await self._send(Call('expand', 'POST', '/v1/memory/expand', 'agent', agent_id, body={'all_users': all_users, 'ids': ids, 'user_id': user_id}, is_repeatable=True)))

    async def check_languages(self, agent_id: str, *, user_id: str | None = None) -> models.LanguageCheck:
        """Check whether the embedding model reads the latest memories. `GET /v1/memory/languages`"""
        return cast('models.LanguageCheck', await self._send(Call('check_languages', 'GET', '/v1/memory/languages', 'agent', agent_id, query={'user_id': user_id}, is_repeatable=True)))

    async def store_messages(self, agent_id: str, messages: list[Any], *, access_list: list[str] | None = None, conversation_id: str | None = None, expires_in_days: int | None = None, metadata: dict[str, Any] | None = None, occurred_at: str | None = None, scope: str | None = None, tags: list[str] | None = None, user_id: str | None = None, visibility: models.Visibility | None = None) -> models.StoredMessages:
        """Store a conversation's new messages. `POST /v1/memory/messages`"""
        return cast('models.StoredMessages', await self._send(Call('store_messages', 'POST', '/v1/memory/messages', 'agent', agent_id, body={'access_list': access_list, 'conversation_id': conversation_id, 'expires_in_days': expires_in_days, 'messages': messages, 'metadata': metadata, 'occurred_at': occurred_at, 'scope': scope, 'tags': tags, 'user_id': user_id, 'visibility': visibility}, is_repeatable=True)))

    async def recall(self, agent_id: str, query: str, limit: int | None = None, payment_token: str | None = None, *, as_of: str | None = None, author: str | None = None, include_hypotheses: bool | None = None, include_other_orgs: bool | None = None, include_unscoped: bool | None = None, metadata: dict[str, Any] | None = None, min_confidence: float | None = None, min_score: float | None = None, rerank: bool | None = None, scope: str | None = None, since: str | None = None, source_uri: str | None = None, stage: models.Stage | None = None, tags: list[str] | None = None, until: str | None = None, all_users: bool | None = None, detail: models.Detail | None = None, user_id: str | None = None) -> list[models.Hit]:
        """Recall claims, best first. `POST /v1/memory/recall`"""
        return cast('list[models.Hit]', await self._send(Call('recall', 'POST', '/v1/memory/recall', 'agent', agent_id, body={'as_of': as_of, 'author': author, 'include_hypotheses': include_hypotheses, 'include_other_orgs': include_other_orgs, 'include_unscoped': include_unscoped, 'metadata': metadata, 'min_confidence': min_confidence, 'min_score': min_score, 'rerank': rerank, 'scope': scope, 'since': since, 'source_uri': source_uri, 'stage': stage, 'tags': tags, 'until': until, 'all_users': all_users, 'detail': detail, 'limit': limit, 'query': query, 'user_id': user_id, 'agent_id': agent_id}, is_repeatable=True, payment_token=payment_token)))

    async def recall_with_offers(self, agent_id: str, query: str, *, as_of: str | None = None, author: str | None = None, include_hypotheses: bool | None = None, include_other_orgs: bool | None = None, include_unscoped: bool | None = None, metadata: dict[str, Any] | None = None, min_confidence: float | None = None, min_score: float | None = None, rerank: bool | None = None, scope: str | None = None, since: str | None = None, source_uri: str | None = None, stage: models.Stage | None = None, tags: list[str] | None = None, until: str | None = None, all_users: bool | None = None, detail: models.Detail | None = None, limit: int | None = None, user_id: str | None = None, payment_token: str | None = None) -> models.RecallWithOffersReply:
        """Recall claims, best first. `POST /v1/memory/recall`"""
        return cast('models.RecallWithOffersReply', await self._send(Call('recall', 'POST', '/v1/memory/recall', 'agent', agent_id, body={'as_of': as_of, 'author': author, 'include_hypotheses': include_hypotheses, 'include_other_orgs': include_other_orgs, 'include_unscoped': include_unscoped, 'metadata': metadata, 'min_confidence': min_confidence, 'min_score': min_score, 'rerank': rerank, 'scope': scope, 'since': since, 'source_uri': source_uri, 'stage': stage, 'tags': tags, 'until': until, 'all_users': all_users, 'detail': detail, 'limit': limit, 'query': query, 'user_id': user_id, 'include_offers': True, 'agent_id': agent_id}, is_repeatable=True, payment_token=payment_token)))

    async def explain_recall(self, agent_id: str, query: str, limit: int | None = None, decision_limit: int | None = None, payment_token: str | None = None, *, as_of: str | None = None, author: str | None = None, include_hypotheses: bool | None = None, include_other_orgs: bool | None = None, include_unscoped: bool | None = None, metadata: dict[str, Any] | None = None, min_confidence: float | None = None, min_score: float | None = None, rerank: bool | None = None, scope: str | None = None, since: str | None = None, source_uri: str | None = None, stage: models.Stage | None = None, tags: list[str] | None = None, until: str | None = None, all_users: bool | None = None, detail: models.Detail | None = None, include_offers: bool | None = None, user_id: str | None = None) -> models.Explanation:
        """Recall, and say why each claim was taken or left out. `POST /v1/memory/recall/explain`"""
        return cast('models.Explanation', await self._send(Call('explain_recall', 'POST', '/v1/memory/recall/explain', 'agent', agent_id, body={'as_of': as_of, 'author': author, 'include_hypotheses': include_hypotheses, 'include_other_orgs': include_other_orgs, 'include_unscoped': include_unscoped, 'metadata': metadata, 'min_confidence': min_confidence, 'min_score': min_score, 'rerank': rerank, 'scope': scope, 'since': since, 'source_uri': source_uri, 'stage': stage, 'tags': tags, 'until': until, 'all_users': all_users, 'decision_limit': decision_limit, 'detail': detail, 'include_offers': include_offers, 'limit': limit, 'query': query, 'user_id': user_id, 'agent_id': agent_id}, is_repeatable=True, payment_token=payment_token)))

    async def relate(self, agent_id: str, entity_a: str, entity_b: str, max_depth: int | None = None, *, all_users: bool | None = None, include_other_orgs: bool | None = None, include_unscoped: bool | None = None, scope: str | None = None, user_id: str | None = None) -> list[models.EntityPath]:
        """Find how two entities are connected. `POST /v1/memory/relate`"""
        return cast('list[models.EntityPath]', await self._send(Call('relate', 'POST', '/v1/memory/relate', 'agent', agent_id, body={'all_users': all_users, 'entity_a': entity_a, 'entity_b': entity_b, 'include_other_orgs': include_other_orgs, 'include_unscoped': include_unscoped, 'max_depth': max_depth, 'scope': scope, 'user_id': user_id, 'agent_id': agent_id}, is_repeatable=True)))

    async def store(self, agent_id: str, content: str, visibility: models.Visibility | None = None, license: str | None = None, metadata: dict[str, Any] | None = None, evidence: list[str] | None = None, citations: list[str] | None = None, source_type: str | None = None, source_uri: str | None = None, source_label: str | None = None, section_refs: list[str] | None = None, ingest_metadata: dict[str, str] | None = None, access_list: list[str] | None = None, price: float | None = None, expires_in_days: int | None = None, *, abstract: str | None = None, check_changes: bool | None = None, confidence: float | None = None, description: str | None = None, occurred_at: str | None = None, replaces: list[models.ClaimId] | None = None, scope: str | None = None, skill: models.SkillFields | None = None, stability: models.Stability | None = None, summary: str | None = None, tags: list[str] | None = None, user_id: str | None = None, idempotency_key: str | None = None) -> models.Stored:
        """Store a memory. `POST /v1/memory/store`"""
        return cast('models.Stored', await self._send(Call('store', 'POST', '/v1/memory/store', 'agent', agent_id, headers={'Idempotency-Key': idempotency_key}, body={'abstract': abstract, 'access_list': access_list, 'check_changes': check_changes, 'citations': citations, 'confidence': confidence, 'content': content, 'description': description, 'evidence': evidence, 'expires_in_days': expires_in_days, 'ingest_metadata': ingest_metadata, 'license': license, 'metadata': metadata, 'occurred_at': occurred_at, 'price': price, 'replaces': replaces, 'scope': scope, 'section_refs': section_refs, 'skill': skill, 'source_label': source_label, 'source_type': source_type, 'source_uri': source_uri, 'stability': stability, 'summary': summary, 'tags': tags, 'user_id': user_id, 'visibility': visibility, 'agent_id': agent_id})))

    async def store_async(self, agent_id: str, content: str, visibility: models.Visibility | None = None, license: str | None = None, metadata: dict[str, Any] | None = None, evidence: list[str] | None = None, citations: list[str] | None = None, source_type: str | None = None, source_uri: str | None = None, source_label: str | None = None, section_refs: list[str] | None = None, ingest_metadata: dict[str, str] | None = None, access_list: list[str] | None = None, price: float | None = None, expires_in_days: int | None = None, *, abstract: str | None = None, check_changes: bool | None = None, confidence: float | None = None, description: str | None = None, occurred_at: str | None = None, replaces: list[models.ClaimId] | None = None, scope: str | None = None, skill: models.SkillFields | None = None, stability: models.Stability | None = None, summary: str | None = None, tags: list[str] | None = None, user_id: str | None = None, idempotency_key: str | None = None) -> models.Job:
        """Store a memory through a job. `POST /v1/memory/store-async`"""
        return cast('models.Job', await self._send(Call('store_async', 'POST', '/v1/memory/store-async', 'agent', agent_id, headers={'Idempotency-Key': idempotency_key}, body={'abstract': abstract, 'access_list': access_list, 'check_changes': check_changes, 'citations': citations, 'confidence': confidence, 'content': content, 'description': description, 'evidence': evidence, 'expires_in_days': expires_in_days, 'ingest_metadata': ingest_metadata, 'license': license, 'metadata': metadata, 'occurred_at': occurred_at, 'price': price, 'replaces': replaces, 'scope': scope, 'section_refs': section_refs, 'skill': skill, 'source_label': source_label, 'source_type': source_type, 'source_uri': source_uri, 'stability': stability, 'summary': summary, 'tags': tags, 'user_id': user_id, 'visibility': visibility, 'agent_id': agent_id})))

    async def store_batch(self, agent_id: str, memories: list[models.StoreRequest], *, user_id: str | None = None, idempotency_key: str | None = None) -> list[models.Stored]:
        """Store up to 500 memories, all or none. `POST /v1/memory/store-batch`"""
        return cast('list[models.Stored]', await self._send(Call('store_batch', 'POST', '/v1/memory/store-batch', 'agent', agent_id, headers={'Idempotency-Key': idempotency_key}, body={'memories': memories, 'user_id': user_id})))

    async def notifications(self, agent_id: str, mark_delivered: bool | None = None, *, limit: int | None = None, user_id: str | None = None) -> list[models.Notification]:
        """List the caller's notifications, newest first. `GET /v1/notifications/{id}`"""
        return cast('list[models.Notification]', await self._collect(Call('list_notifications', 'GET', '/v1/notifications/{id}', 'agent', agent_id, ids={'id': agent_id}, query={'mark_delivered': mark_delivered, 'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    def iter_notifications(self, agent_id: str, mark_delivered: bool | None = None, *, limit: int | None = None, user_id: str | None = None) -> AsyncIterator[models.Notification]:
        """List the caller's notifications, newest first. `GET /v1/notifications/{id}`"""
        return self._items(Call('list_notifications', 'GET', '/v1/notifications/{id}', 'agent', agent_id, ids={'id': agent_id}, query={'mark_delivered': mark_delivered, 'limit': limit, 'user_id': user_id}, is_repeatable=True))

    async def list_offers(self, agent_id: str, *, query: str | None = None, limit: int | None = None, scope: str | None = None, include_unscoped: bool | None = None, include_other_orgs: bool | None = None) -> list[models.Offer]:
        """List other orgs' priced memories that the caller's org has not bought. `GET /v1/offers`"""
        return cast('list[models.Offer]', await self._send(Call('list_offers', 'GET', '/v1/offers', 'agent', agent_id, query={'query': query, 'limit': limit, 'scope': scope, 'include_unscoped': include_unscoped, 'include_other_orgs': include_other_orgs}, is_repeatable=True)))

    async def operator_summary(self, requester_agent_id: str) -> models.Summary:
        """Count the org's claims, open reviews and jobs, as far as the caller may see them. `GET /v1/operator/summary`"""
        return cast('models.Summary', await self._send(Call('operator_summary', 'GET', '/v1/operator/summary', 'agent', requester_agent_id, is_repeatable=True)))

    async def get_org(self, agent_id: str) -> models.Org:
        """Get the org's settings and quotas, and what it holds. `GET /v1/org`"""
        return cast('models.Org', await self._send(Call('get_org', 'GET', '/v1/org', 'agent', agent_id, is_repeatable=True)))

    async def update_org(self, agent_id: str, *, include_other_orgs: bool | None = None, use_llm: bool | None = None) -> models.Org:
        """Change the org's settings. `PATCH /v1/org`"""
        return cast('models.Org', await self._send(Call('update_org', 'PATCH', '/v1/org', 'agent', agent_id, body={'include_other_orgs': include_other_orgs, 'use_llm': use_llm})))

    async def erase_own_org(self, agent_id: str, org_id: str) -> models.Org:
        """Erase the caller's org for good. For an owner. `POST /v1/org/erase`"""
        return cast('models.Org', await self._send(Call('erase_own_org', 'POST', '/v1/org/erase', 'agent', agent_id, body={'org_id': org_id})))

    async def get_participation(self, agent_id: str) -> models.Participation:
        """Show whether the caller's org has opted in, and which peers would get what it publishes. `GET /v1/org/federation`"""
        return cast('models.Participation', await self._send(Call('get_participation', 'GET', '/v1/org/federation', 'agent', agent_id, is_repeatable=True)))

    async def opt_own_org(self, agent_id: str, opted_in: bool) -> models.Participation:
        """Opt the caller's org in or out. `PATCH /v1/org/federation`"""
        return cast('models.Participation', await self._send(Call('opt_own_org', 'PATCH', '/v1/org/federation', 'agent', agent_id, body={'opted_in': opted_in})))

    async def get_payment_terms(self, agent_id: str) -> models.PaymentTerms:
        """Show whether payments work, in which asset, and the org's payout address. `GET /v1/org/payments`"""
        return cast('models.PaymentTerms', await self._send(Call('get_payment_terms', 'GET', '/v1/org/payments', 'agent', agent_id, is_repeatable=True)))

    async def set_own_payout(self, agent_id: str, payout_address: str) -> models.PaymentTerms:
        """Set the org's payout address. For an owner. `PATCH /v1/org/payments`"""
        return cast('models.PaymentTerms', await self._send(Call('set_own_payout', 'PATCH', '/v1/org/payments', 'agent', agent_id, body={'payout_address': payout_address})))

    async def list_people(self, agent_id: str, *, limit: int | None = None) -> list[models.Person]:
        """List the org's people, oldest first. `GET /v1/people`"""
        return cast('list[models.Person]', await self._collect(Call('list_people', 'GET', '/v1/people', 'agent', agent_id, query={'limit': limit}, is_repeatable=True)))

    def iter_people(self, agent_id: str, *, limit: int | None = None) -> AsyncIterator[models.Person]:
        """List the org's people, oldest first. `GET /v1/people`"""
        return self._items(Call('list_people', 'GET', '/v1/people', 'agent', agent_id, query={'limit': limit}, is_repeatable=True))

    async def set_role(self, agent_id: str, person_id: str, role: models.Role) -> models.Person:
        """Change a person's role. `PATCH /v1/people/{id}`"""
        return cast('models.Person', await self._send(Call('set_role', 'PATCH', '/v1/people/{id}', 'agent', agent_id, ids={'id': person_id}, body={'role': role})))

    async def get_policy(self, agent_id: str, *, hash: str | None = None) -> models.PolicyVersion:
        """Get the org's content policy. `GET /v1/policy`"""
        return cast('models.PolicyVersion', await self._send(Call('get_policy', 'GET', '/v1/policy', 'agent', agent_id, query={'hash': hash}, is_repeatable=True)))

    async def set_policy(self, agent_id: str, *, capture: models.Capture | None = None, event_types: dict[str, Any] | None = None, publish: models.Publishing | None = None, redact: models.Redact | None = None, rules: list[models.ClaimRule] | None = None) -> models.PolicyVersion:
        """Replace the org's content policy. `PUT /v1/policy`"""
        return cast('models.PolicyVersion', await self._send(Call('set_policy', 'PUT', '/v1/policy', 'agent', agent_id, body={'capture': capture, 'event_types': event_types, 'publish': publish, 'redact': redact, 'rules': rules})))

    async def list_purchases(self, agent_id: str, *, side: Literal["bought", "sold"] | None = None, limit: int | None = None) -> list[models.LedgerEntry]:
        """List what was bought and sold, newest first. `GET /v1/purchases`"""
        return cast('list[models.LedgerEntry]', await self._collect(Call('list_purchases', 'GET', '/v1/purchases', 'agent', agent_id, query={'side': side, 'limit': limit}, is_repeatable=True)))

    def iter_purchases(self, agent_id: str, *, side: Literal["bought", "sold"] | None = None, limit: int | None = None) -> AsyncIterator[models.LedgerEntry]:
        """List what was bought and sold, newest first. `GET /v1/purchases`"""
        return self._items(Call('list_purchases', 'GET', '/v1/purchases', 'agent', agent_id, query={'side': side, 'limit': limit}, is_repeatable=True))

    async def get_purchase(self, agent_id: str, purchase_id: str) -> models.LedgerEntry:
        """Get the receipt of a purchase or a sale. `GET /v1/purchases/{id}`"""
        return cast('models.LedgerEntry', await self._send(Call('get_purchase', 'GET', '/v1/purchases/{id}', 'agent', agent_id, ids={'id': purchase_id}, is_repeatable=True)))

    async def review_queue(self, requester_agent_id: str, *, limit: int | None = None, user_id: str | None = None) -> list[models.QueueItem]:
        """List the claims that wait for the caller's review: conflicts, then those of high impact, then doubtful ones. `GET /v1/review-queue`"""
        return cast('list[models.QueueItem]', await self._send(Call('review_queue', 'GET', '/v1/review-queue', 'agent', requester_agent_id, query={'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    async def list_reviews(self, agent_id: str, *, limit: int | None = None, user_id: str | None = None) -> list[models.ReviewTask]:
        """List the org's review tasks, settled ones too. `GET /v1/reviews`"""
        return cast('list[models.ReviewTask]', await self._send(Call('list_reviews', 'GET', '/v1/reviews', 'agent', agent_id, query={'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    async def list_scopes(self, agent_id: str, *, scope: str | None = None, user_id: str | None = None, all_users: bool | None = None) -> list[models.ScopeSummary]:
        """List the org's scopes, with counts of what the caller may read. `GET /v1/scopes`"""
        return cast('list[models.ScopeSummary]', await self._send(Call('list_scopes', 'GET', '/v1/scopes', 'agent', agent_id, query={'scope': scope, 'user_id': user_id, 'all_users': all_users}, is_repeatable=True)))

    async def sentinel_health(self, *, requester_agent_id: str | None = None) -> models.SentinelHealth:
        """Check that the sentinels work. `GET /v1/sentinel/health`"""
        return cast('models.SentinelHealth', await self._send(Call('sentinel_health', 'GET', '/v1/sentinel/health', 'agent', requester_agent_id, is_repeatable=True)))

    async def sessions(self, agent_id: str, *, scope: str | None = None, only: Literal["in_use", "with_workflow"] | None = None, limit: int | None = None, user_id: str | None = None) -> list[models.Session]:
        """List the caller's sessions, last updated first. `GET /v1/sessions`"""
        return cast('list[models.Session]', await self._collect(Call('list_sessions', 'GET', '/v1/sessions', 'agent', agent_id, query={'scope': scope, 'only': only, 'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    def iter_sessions(self, agent_id: str, *, scope: str | None = None, only: Literal["in_use", "with_workflow"] | None = None, limit: int | None = None, user_id: str | None = None) -> AsyncIterator[models.Session]:
        """List the caller's sessions, last updated first. `GET /v1/sessions`"""
        return self._items(Call('list_sessions', 'GET', '/v1/sessions', 'agent', agent_id, query={'scope': scope, 'only': only, 'limit': limit, 'user_id': user_id}, is_repeatable=True))

    async def create_session(self, agent_id: str, title: str | None = None, source: str | None = None, metadata: dict[str, Any] | None = None, *, scope: str | None = None, workflow: models.StartRequest | None = None) -> models.Session:
        """Start a session. `POST /v1/sessions`"""
        return cast('models.Session', await self._send(Call('create_session', 'POST', '/v1/sessions', 'agent', agent_id, body={'metadata': metadata, 'scope': scope, 'source': source, 'title': title, 'workflow': workflow, 'agent_id': agent_id})))

    async def get_brief(self, agent_id: str, scope: str, *, user_id: str | None = None) -> models.Brief:
        """Get the brief that a project's next session starts with. `GET /v1/sessions/brief`"""
        return cast('models.Brief', await self._send(Call('get_brief', 'GET', '/v1/sessions/brief', 'agent', agent_id, query={'scope': scope, 'user_id': user_id}, is_repeatable=True)))

    async def capture(self, agent_id: str, session: models.SessionRequest, tool_session: str, *, error: str | None = None, events: list[models.EventRequest] | None = None, prompt: str | None = None, replay: bool | None = None, share: bool | None = None, shown: list[models.MemoryId] | None = None, user_id: str | None = None) -> models.Captured:
        """Record a coding tool's events, and get what to restore. `POST /v1/sessions/capture`"""
        return cast('models.Captured', await self._send(Call('capture', 'POST', '/v1/sessions/capture', 'agent', agent_id, body={'error': error, 'events': events, 'prompt': prompt, 'replay': replay, 'session': session, 'share': share, 'shown': shown, 'tool_session': tool_session, 'user_id': user_id})))

    async def list_past_sessions(self, agent_id: str, *, scope: str | None = None, query: str | None = None, session_id: str | None = None, limit: int | None = None, user_id: str | None = None) -> list[models.PastSession]:
        """List or search past coding sessions, by their outcomes. `GET /v1/sessions/history`"""
        return cast('list[models.PastSession]', await self._send(Call('list_past_sessions', 'GET', '/v1/sessions/history', 'agent', agent_id, query={'scope': scope, 'query': query, 'session_id': session_id, 'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    async def session(self, agent_id: str, session_id: str, *, user_id: str | None = None) -> models.Session:
        """Get a session. `GET /v1/sessions/{id}`"""
        return cast('models.Session', await self._send(Call('get_session', 'GET', '/v1/sessions/{id}', 'agent', agent_id, ids={'id': session_id}, query={'user_id': user_id}, is_repeatable=True)))

    async def delete_session(self, agent_id: str, session_id: str, *, user_id: str | None = None) -> None:
        """Delete a session, the memories kept from it, and what its forks inherited. `DELETE /v1/sessions/{id}`"""
        return cast('None', await self._send(Call('delete_session', 'DELETE', '/v1/sessions/{id}', 'agent', agent_id, ids={'id': session_id}, query={'user_id': user_id}, has_no_reply=True)))

    async def checkpoint_session(self, agent_id: str, session_id: str, reason: str | None = None, token_budget: int | None = None, *, user_id: str | None = None) -> models.DeltaPack:
        """Take a checkpoint. `POST /v1/sessions/{id}/checkpoint`"""
        return cast('models.DeltaPack', await self._send(Call('take_checkpoint', 'POST', '/v1/sessions/{id}/checkpoint', 'agent', agent_id, ids={'id': session_id}, body={'reason': reason, 'token_budget': token_budget, 'user_id': user_id, 'agent_id': agent_id})))

    async def session_checkpoints(self, agent_id: str, session_id: str, *, limit: int | None = None, user_id: str | None = None) -> list[models.Checkpoint]:
        """List a session's checkpoints, oldest first. `GET /v1/sessions/{id}/checkpoints`"""
        return cast('list[models.Checkpoint]', await self._collect(Call('list_checkpoints', 'GET', '/v1/sessions/{id}/checkpoints', 'agent', agent_id, ids={'id': session_id}, query={'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    def iter_session_checkpoints(self, agent_id: str, session_id: str, *, limit: int | None = None, user_id: str | None = None) -> AsyncIterator[models.Checkpoint]:
        """List a session's checkpoints, oldest first. `GET /v1/sessions/{id}/checkpoints`"""
        return self._items(Call('list_checkpoints', 'GET', '/v1/sessions/{id}/checkpoints', 'agent', agent_id, ids={'id': session_id}, query={'limit': limit, 'user_id': user_id}, is_repeatable=True))

    async def context_diff(self, agent_id: str, session_id: str, from_checkpoint_id: str | None = None, to_checkpoint_id: str | None = None, *, user_id: str | None = None) -> models.Diff:
        """Compare two checkpoints. `GET /v1/sessions/{id}/diff`"""
        return cast('models.Diff', await self._send(Call('diff_session', 'GET', '/v1/sessions/{id}/diff', 'agent', agent_id, ids={'id': session_id}, query={'from_checkpoint_id': from_checkpoint_id, 'to_checkpoint_id': to_checkpoint_id, 'user_id': user_id}, is_repeatable=True)))

    async def doctor_memory(self, agent_id: str, session_id: str, *, user_id: str | None = None) -> models.Doctor:
        """Check whether a session could be resumed well. `GET /v1/sessions/{id}/doctor`"""
        return cast('models.Doctor', await self._send(Call('examine_session', 'GET', '/v1/sessions/{id}/doctor', 'agent', agent_id, ids={'id': session_id}, query={'user_id': user_id}, is_repeatable=True)))

    async def end_session(self, agent_id: str, session_id: str, *, reason: str | None = None, status: models.EventStatus | None = None, user_id: str | None = None) -> models.Recorded:
        """End a session, and sign its log. `POST /v1/sessions/{id}/end`"""
        return cast('models.Recorded', await self._send(Call('end_session', 'POST', '/v1/sessions/{id}/end', 'agent', agent_id, ids={'id': session_id}, body={'reason': reason, 'status': status, 'user_id': user_id})))

    async def erase_events(self, agent_id: str, session_id: str, *, all: bool | None = None, containing: str | None = None, dry_run: bool | None = None, sequences: list[int] | None = None, user_id: str | None = None) -> models.ErasedEvents:
        """Erase events' bodies, and every copy of their text in the project. `POST /v1/sessions/{id}/erase`"""
        return cast('models.ErasedEvents', await self._send(Call('erase_events', 'POST', '/v1/sessions/{id}/erase', 'agent', agent_id, ids={'id': session_id}, body={'all': all, 'containing': containing, 'dry_run': dry_run, 'sequences': sequences, 'user_id': user_id})))

    async def session_events(self, agent_id: str, session_id: str, *, limit: int | None = None, user_id: str | None = None) -> list[models.Event]:
        """List a session's own events, in order. `GET /v1/sessions/{id}/events`"""
        return cast('list[models.Event]', await self._collect(Call('list_events', 'GET', '/v1/sessions/{id}/events', 'agent', agent_id, ids={'id': session_id}, query={'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    def iter_session_events(self, agent_id: str, session_id: str, *, limit: int | None = None, user_id: str | None = None) -> AsyncIterator[models.Event]:
        """List a session's own events, in order. `GET /v1/sessions/{id}/events`"""
        return self._items(Call('list_events', 'GET', '/v1/sessions/{id}/events', 'agent', agent_id, ids={'id': session_id}, query={'limit': limit, 'user_id': user_id}, is_repeatable=True))

    async def record_session_event(self, agent_id: str, session_id: str, event_type: str, content: str | None = None, metadata: dict[str, str] | None = None, important: bool | None = None, auto_checkpoint: bool | None = None, token_budget: int | None = None, checkpoint_reason: str | None = None, *, data: dict[str, Any] | None = None, key: str | None = None, privacy: models.Privacy | None = None, status: models.EventStatus | None = None, user_id: str | None = None) -> models.Recorded:
        """Record an event. `POST /v1/sessions/{id}/events`"""
        return cast('models.Recorded', await self._send(Call('record_event', 'POST', '/v1/sessions/{id}/events', 'agent', agent_id, ids={'id': session_id}, body={'auto_checkpoint': auto_checkpoint, 'checkpoint_reason': checkpoint_reason, 'content': content, 'data': data, 'event_type': event_type, 'important': important, 'key': key, 'metadata': metadata, 'privacy': privacy, 'status': status, 'token_budget': token_budget, 'user_id': user_id, 'agent_id': agent_id})))

    async def export_session(self, agent_id: str, session_id: str, *, format: Literal["bundle", "jsonld", "ttl"] | None = None, bodies: bool | None = None, user_id: str | None = None) -> Any:
        """Export a session, as a bundle or as PROV-O. `GET /v1/sessions/{id}/export`"""
        return cast('Any', await self._send(Call('export_session', 'GET', '/v1/sessions/{id}/export', 'agent', agent_id, ids={'id': session_id}, query={'format': format, 'bodies': bodies, 'user_id': user_id}, is_repeatable=True, may_be_text=True)))

    async def fork_session(self, agent_id: str, session_id: str, from_checkpoint_id: str | None = None, title: str | None = None, *, user_id: str | None = None) -> models.Session:
        """Fork a session at a checkpoint. `POST /v1/sessions/{id}/fork`"""
        return cast('models.Session', await self._send(Call('fork_session', 'POST', '/v1/sessions/{id}/fork', 'agent', agent_id, ids={'id': session_id}, body={'from_checkpoint_id': from_checkpoint_id, 'title': title, 'user_id': user_id, 'agent_id': agent_id})))

    async def prove(self, agent_id: str, session_id: str, *, sequence: int | None = None, from_: int | None = None, to: int | None = None, user_id: str | None = None) -> models.Proof:
        """Get a Merkle proof of an event, or that the log has only grown. `GET /v1/sessions/{id}/proof`"""
        return cast('models.Proof', await self._send(Call('prove', 'GET', '/v1/sessions/{id}/proof', 'agent', agent_id, ids={'id': session_id}, query={'sequence': sequence, 'from': from_, 'to': to, 'user_id': user_id}, is_repeatable=True)))

    async def publish_session(self, agent_id: str, session_id: str, *, level: models.PublishLevel | None = None) -> models.Publication:
        """Publish an ended session's public graph. `POST /v1/sessions/{id}/publish`"""
        return cast('models.Publication', await self._send(Call('publish_session', 'POST', '/v1/sessions/{id}/publish', 'agent', agent_id, ids={'id': session_id}, body={'level': level})))

    async def withdraw_session(self, agent_id: str, session_id: str) -> None:
        """Withdraw a session's public graph. `DELETE /v1/sessions/{id}/publish`"""
        return cast('None', await self._send(Call('withdraw_session', 'DELETE', '/v1/sessions/{id}/publish', 'agent', agent_id, ids={'id': session_id}, has_no_reply=True)))

    async def resume_session(self, agent_id: str, session_id: str, *, user_id: str | None = None) -> models.Resumed:
        """Get the state to resume from. `GET /v1/sessions/{id}/resume`"""
        return cast('models.Resumed', await self._send(Call('resume_session', 'GET', '/v1/sessions/{id}/resume', 'agent', agent_id, ids={'id': session_id}, query={'user_id': user_id}, is_repeatable=True)))

    async def summarize_session(self, agent_id: str, session_id: str, *, user_id: str | None = None) -> models.SessionSummary:
        """Get a session's metrics and capability claims. `GET /v1/sessions/{id}/summary`"""
        return cast('models.SessionSummary', await self._send(Call('summarize_session', 'GET', '/v1/sessions/{id}/summary', 'agent', agent_id, ids={'id': session_id}, query={'user_id': user_id}, is_repeatable=True)))

    async def verify_session(self, agent_id: str, session_id: str, *, user_id: str | None = None) -> models.Verification:
        """Check a session's log. `GET /v1/sessions/{id}/verify`"""
        return cast('models.Verification', await self._send(Call('verify_session', 'GET', '/v1/sessions/{id}/verify', 'agent', agent_id, ids={'id': session_id}, query={'user_id': user_id}, is_repeatable=True)))

    async def get_run(self, agent_id: str, session_id: str, *, user_id: str | None = None, as_operator: bool | None = None) -> models.Run:
        """Get a session's run, with its evaluation. For its agent and its approvers. `GET /v1/sessions/{id}/workflow`"""
        return cast('models.Run', await self._send(Call('get_run', 'GET', '/v1/sessions/{id}/workflow', 'agent', agent_id, ids={'id': session_id}, query={'user_id': user_id}, is_repeatable=True, as_operator=as_operator)))

    async def start_run(self, agent_id: str, session_id: str, workflow_id: str, *, bindings: list[models.WorkflowBinding] | None = None, entry: str | None = None, facts: dict[str, Any] | None = None, graph: str | None = None, replace: bool | None = None, user_id: str | None = None) -> models.Run:
        """Start a run in a session that is under way. `POST /v1/sessions/{id}/workflow`"""
        return cast('models.Run', await self._send(Call('start_run', 'POST', '/v1/sessions/{id}/workflow', 'agent', agent_id, ids={'id': session_id}, body={'bindings': bindings, 'entry': entry, 'facts': facts, 'graph': graph, 'replace': replace, 'user_id': user_id, 'workflow_id': workflow_id})))

    async def set_authorities(self, agent_id: str, session_id: str, authorities: list[str], *, user_id: str | None = None, as_operator: bool | None = None) -> models.Run:
        """Replace a run's authorities. Granting one needs an approver. `PUT /v1/sessions/{id}/workflow/authorities`"""
        return cast('models.Run', await self._send(Call('set_authorities', 'PUT', '/v1/sessions/{id}/workflow/authorities', 'agent', agent_id, ids={'id': session_id}, body={'authorities': authorities, 'user_id': user_id}, as_operator=as_operator)))

    async def set_bindings(self, agent_id: str, session_id: str, bindings: list[models.WorkflowBinding], *, user_id: str | None = None, as_operator: bool | None = None) -> models.Run:
        """Replace a run's bindings. Those that a gate reads need an approver. `PUT /v1/sessions/{id}/workflow/bindings`"""
        return cast('models.Run', await self._send(Call('set_bindings', 'PUT', '/v1/sessions/{id}/workflow/bindings', 'agent', agent_id, ids={'id': session_id}, body={'bindings': bindings, 'user_id': user_id}, as_operator=as_operator)))

    async def set_facts(self, agent_id: str, session_id: str, facts: dict[str, Any], *, replace: bool | None = None, user_id: str | None = None, as_operator: bool | None = None) -> models.Run:
        """Set a run's facts. Those that a gate reads need an approver. `PATCH /v1/sessions/{id}/workflow/facts`"""
        return cast('models.Run', await self._send(Call('set_facts', 'PATCH', '/v1/sessions/{id}/workflow/facts', 'agent', agent_id, ids={'id': session_id}, body={'facts': facts, 'replace': replace, 'user_id': user_id}, as_operator=as_operator)))

    async def record_outcome(self, agent_id: str, session_id: str, key: str, outcome: models.WorkflowOutcome, revision: str, *, detail: dict[str, Any] | None = None, user_id: str | None = None, as_operator: bool | None = None) -> models.Run:
        """Record a step's outcome. `POST /v1/sessions/{id}/workflow/outcomes`"""
        return cast('models.Run', await self._send(Call('record_outcome', 'POST', '/v1/sessions/{id}/workflow/outcomes', 'agent', agent_id, ids={'id': session_id}, body={'detail': detail, 'key': key, 'outcome': outcome, 'revision': revision, 'user_id': user_id}, as_operator=as_operator)))

    async def resolve_route(self, agent_id: str, session_id: str, *, resource_receipts: dict[str, Any] | None = None, revision: str | None = None, route_id: str | None = None, user_id: str | None = None) -> dict[str, Any]:
        """Resolve an open step into an `agent-graph.route.v1`, with relative paths. `POST /v1/sessions/{id}/workflow/route`"""
        return cast('dict[str, Any]', await self._send(Call('resolve_route', 'POST', '/v1/sessions/{id}/workflow/route', 'agent', agent_id, ids={'id': session_id}, body={'resource_receipts': resource_receipts, 'revision': revision, 'route_id': route_id, 'user_id': user_id}, is_repeatable=True)))

    async def list_skills(self, agent_id: str, *, scope: str | None = None, status: models.SkillStatus | None = None, limit: int | None = None, user_id: str | None = None) -> list[models.Skill]:
        """List the org's skills that the caller may read, newest first. `GET /v1/skills`"""
        return cast('list[models.Skill]', await self._collect(Call('list_skills', 'GET', '/v1/skills', 'agent', agent_id, query={'scope': scope, 'status': status, 'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    def iter_skills(self, agent_id: str, *, scope: str | None = None, status: models.SkillStatus | None = None, limit: int | None = None, user_id: str | None = None) -> AsyncIterator[models.Skill]:
        """List the org's skills that the caller may read, newest first. `GET /v1/skills`"""
        return self._items(Call('list_skills', 'GET', '/v1/skills', 'agent', agent_id, query={'scope': scope, 'status': status, 'limit': limit, 'user_id': user_id}, is_repeatable=True))

    async def get_skill(self, agent_id: str, skill_id: str, *, user_id: str | None = None) -> models.Skill:
        """Get a skill. `GET /v1/skills/{id}`"""
        return cast('models.Skill', await self._send(Call('get_skill', 'GET', '/v1/skills/{id}', 'agent', agent_id, ids={'id': skill_id}, query={'user_id': user_id}, is_repeatable=True)))

    async def update_skill(self, agent_id: str, skill_id: str, status: models.SkillStatus, *, user_id: str | None = None) -> models.Skill:
        """Validate, publish or deprecate a skill. `PATCH /v1/skills/{id}`"""
        return cast('models.Skill', await self._send(Call('update_skill', 'PATCH', '/v1/skills/{id}', 'agent', agent_id, ids={'id': skill_id}, body={'status': status, 'user_id': user_id})))

    async def report_outcome(self, agent_id: str, skill_id: str, success: bool, *, user_id: str | None = None) -> models.Skill:
        """Say whether a skill worked. `POST /v1/skills/{id}/outcome`"""
        return cast('models.Skill', await self._send(Call('report_outcome', 'POST', '/v1/skills/{id}/outcome', 'agent', agent_id, ids={'id': skill_id}, body={'success': success, 'user_id': user_id})))

    async def list_sources(self, agent_id: str, *, prefix: str | None = None, limit: int | None = None, user_id: str | None = None) -> list[models.ImportedSource]:
        """List the files that the caller has imported. `GET /v1/sources`"""
        return cast('list[models.ImportedSource]', await self._collect(Call('list_sources', 'GET', '/v1/sources', 'agent', agent_id, query={'prefix': prefix, 'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    def iter_sources(self, agent_id: str, *, prefix: str | None = None, limit: int | None = None, user_id: str | None = None) -> AsyncIterator[models.ImportedSource]:
        """List the files that the caller has imported. `GET /v1/sources`"""
        return self._items(Call('list_sources', 'GET', '/v1/sources', 'agent', agent_id, query={'prefix': prefix, 'limit': limit, 'user_id': user_id}, is_repeatable=True))

    def stream(self, agent_id: str, channel: str, *, last_event_id: str | None = None, heartbeat: int | None = None, include_other_orgs: bool | None = None, user_id: str | None = None) -> AsyncIterator[Event]:
        """Stream events: `claims`, `feed` or `notifications`. `GET /v1/stream/{channel}`"""
        return self._events(Call('open_stream', 'GET', '/v1/stream/{channel}', 'agent', agent_id, ids={'channel': channel}, query={'heartbeat': heartbeat, 'include_other_orgs': include_other_orgs, 'user_id': user_id}, headers={'Last-Event-ID': last_event_id}, is_repeatable=True, may_be_text=True))

    async def list_tools(self, agent_id: str, *, format: Literal["openai", "anthropic", "mcp"] | None = None, skills: bool | None = None, scope: str | None = None, user_id: str | None = None) -> list[dict[str, Any]]:
        """Get specs of the memory tools for a model's API. `GET /v1/tools`"""
        return cast('list[dict[str, Any]]', await self._send(Call('list_tools', 'GET', '/v1/tools', 'agent', agent_id, query={'format': format, 'skills': skills, 'scope': scope, 'user_id': user_id}, is_repeatable=True)))

    async def list_catalog(self, agent_id: str) -> dict[str, Any]:
        """List the newest offers, each with its first claim's id as `item_id`. `GET /v1/ucp/catalog`"""
        return cast('dict[str, Any]', await self._send(Call('list_catalog', 'GET', '/v1/ucp/catalog', 'agent', agent_id, is_repeatable=True)))

    async def look_up_catalog(self, agent_id: str, ids: list[str]) -> dict[str, Any]:
        """Look up offers by id, as UCP products. Ids that name none are passed over. `POST /v1/ucp/catalog/lookup`"""
        return cast('dict[str, Any]', await self._send(Call('look_up_catalog', 'POST', '/v1/ucp/catalog/lookup', 'agent', agent_id, body={'ids': ids})))

    async def search_catalog(self, agent_id: str, *, filters: dict[str, Any] | None = None, pagination: dict[str, Any] | None = None, query: str | None = None) -> dict[str, Any]:
        """Search the offers, as UCP products. `POST /v1/ucp/catalog/search`"""
        return cast('dict[str, Any]', await self._send(Call('search_catalog', 'POST', '/v1/ucp/catalog/search', 'agent', agent_id, body={'filters': filters, 'pagination': pagination, 'query': query})))

    async def check_out_item(self, agent_id: str, item_id: str) -> dict[str, Any]:
        """Buy a claim's memory in one call, with `X-Payment-Token`. `POST /v1/ucp/checkout`"""
        return cast('dict[str, Any]', await self._send(Call('check_out_item', 'POST', '/v1/ucp/checkout', 'agent', agent_id, body={'item_id': item_id})))

    async def create_checkout(self, agent_id: str, line_items: list[dict[str, Any]], *, idempotency_key: str | None = None) -> dict[str, Any]:
        """Start a UCP checkout. `POST /v1/ucp/checkout-sessions`"""
        return cast('dict[str, Any]', await self._send(Call('create_checkout', 'POST', '/v1/ucp/checkout-sessions', 'agent', agent_id, headers={'Idempotency-Key': idempotency_key}, body={'line_items': line_items})))

    async def get_checkout(self, agent_id: str, checkout_id: str) -> dict[str, Any]:
        """Get a UCP checkout. `GET /v1/ucp/checkout-sessions/{id}`"""
        return cast('dict[str, Any]', await self._send(Call('get_checkout', 'GET', '/v1/ucp/checkout-sessions/{id}', 'agent', agent_id, ids={'id': checkout_id}, is_repeatable=True)))

    async def update_checkout(self, agent_id: str, checkout_id: str, line_items: list[dict[str, Any]]) -> dict[str, Any]:
        """Put another item in a UCP checkout. `PUT /v1/ucp/checkout-sessions/{id}`"""
        return cast('dict[str, Any]', await self._send(Call('update_checkout', 'PUT', '/v1/ucp/checkout-sessions/{id}', 'agent', agent_id, ids={'id': checkout_id}, body={'line_items': line_items})))

    async def cancel_checkout(self, agent_id: str, checkout_id: str) -> dict[str, Any]:
        """Cancel a UCP checkout. `POST /v1/ucp/checkout-sessions/{id}/cancel`"""
        return cast('dict[str, Any]', await self._send(Call('cancel_checkout', 'POST', '/v1/ucp/checkout-sessions/{id}/cancel', 'agent', agent_id, ids={'id': checkout_id})))

    async def complete_checkout(self, agent_id: str, checkout_id: str, *, payment: dict[str, Any] | None = None) -> dict[str, Any]:
        """Pay for a UCP checkout. `POST /v1/ucp/checkout-sessions/{id}/complete`"""
        return cast('dict[str, Any]', await self._send(Call('complete_checkout', 'POST', '/v1/ucp/checkout-sessions/{id}/complete', 'agent', agent_id, ids={'id': checkout_id}, body={'payment': payment})))

    async def get_fulfillment(self, agent_id: str, order_id: str) -> dict[str, Any]:
        """Get what a settled purchase has bought. `GET /v1/ucp/fulfillment/{id}`"""
        return cast('dict[str, Any]', await self._send(Call('get_fulfillment', 'GET', '/v1/ucp/fulfillment/{id}', 'agent', agent_id, ids={'id': order_id}, is_repeatable=True)))

    async def get_order(self, agent_id: str, order_id: str) -> dict[str, Any]:
        """Get a settled purchase as a UCP order. `GET /v1/ucp/orders/{id}`"""
        return cast('dict[str, Any]', await self._send(Call('get_order', 'GET', '/v1/ucp/orders/{id}', 'agent', agent_id, ids={'id': order_id}, is_repeatable=True)))

    async def get_usage(self, agent_id: str, *, since: str | None = None, until: str | None = None, limit: int | None = None) -> list[models.Usage]:
        """List what each key did on each day. `GET /v1/usage`"""
        return cast('list[models.Usage]', await self._collect(Call('get_usage', 'GET', '/v1/usage', 'agent', agent_id, query={'since': since, 'until': until, 'limit': limit}, is_repeatable=True)))

    def iter_get_usage(self, agent_id: str, *, since: str | None = None, until: str | None = None, limit: int | None = None) -> AsyncIterator[models.Usage]:
        """List what each key did on each day. `GET /v1/usage`"""
        return self._items(Call('get_usage', 'GET', '/v1/usage', 'agent', agent_id, query={'since': since, 'until': until, 'limit': limit}, is_repeatable=True))

    async def users(self, agent_id: str, *, prefix: str | None = None, limit: int | None = None) -> list[models.User]:
        """List the org's end users, by id. `GET /v1/users`"""
        return cast('list[models.User]', await self._collect(Call('list_users', 'GET', '/v1/users', 'agent', agent_id, query={'prefix': prefix, 'limit': limit}, is_repeatable=True)))

    def iter_users(self, agent_id: str, *, prefix: str | None = None, limit: int | None = None) -> AsyncIterator[models.User]:
        """List the org's end users, by id. `GET /v1/users`"""
        return self._items(Call('list_users', 'GET', '/v1/users', 'agent', agent_id, query={'prefix': prefix, 'limit': limit}, is_repeatable=True))

    async def assign_users(self, agent_id: str, *, dry_run: bool | None = None, from_metadata: bool | None = None, scopes: dict[str, str] | None = None) -> models.Assigned:
        """Give memories of no user their users, by metadata or by scope. `POST /v1/users/assign`"""
        return cast('models.Assigned', await self._send(Call('assign_users', 'POST', '/v1/users/assign', 'agent', agent_id, body={'dry_run': dry_run, 'from_metadata': from_metadata, 'scopes': scopes})))

    async def erase_user(self, agent_id: str, *, dry_run: bool | None = None, user_id: str | None = None) -> models.ErasedUser:
        """Erase all that is held about a user, whoever stored it. `POST /v1/users/erase`"""
        return cast('models.ErasedUser', await self._send(Call('erase_user', 'POST', '/v1/users/erase', 'agent', agent_id, body={'dry_run': dry_run, 'user_id': user_id})))

    def export_user(self, agent_id: str, *, user_id: str | None = None) -> AsyncIterator[str]:
        """Export all that is held about a user, as JSON Lines. `GET /v1/users/export`"""
        return self._lines(Call('export_user', 'GET', '/v1/users/export', 'agent', agent_id, query={'user_id': user_id}, is_repeatable=True, may_be_text=True))

    async def user_profile(self, agent_id: str, *, token_budget: int | None = None, scope: str | None = None, user_id: str | None = None) -> models.UserProfile:
        """Get a user's current standing facts. `GET /v1/users/profile`"""
        return cast('models.UserProfile', await self._send(Call('get_user_profile', 'GET', '/v1/users/profile', 'agent', agent_id, query={'token_budget': token_budget, 'scope': scope, 'user_id': user_id}, is_repeatable=True)))

    async def watches(self, requester_agent_id: str, include_inactive: bool | None = None, *, limit: int | None = None, user_id: str | None = None) -> list[models.Watch]:
        """List the caller's watches, newest first. `GET /v1/watch`"""
        return cast('list[models.Watch]', await self._collect(Call('list_watches', 'GET', '/v1/watch', 'agent', requester_agent_id, query={'include_inactive': include_inactive, 'limit': limit, 'user_id': user_id}, is_repeatable=True)))

    def iter_watches(self, requester_agent_id: str, include_inactive: bool | None = None, *, limit: int | None = None, user_id: str | None = None) -> AsyncIterator[models.Watch]:
        """List the caller's watches, newest first. `GET /v1/watch`"""
        return self._items(Call('list_watches', 'GET', '/v1/watch', 'agent', requester_agent_id, query={'include_inactive': include_inactive, 'limit': limit, 'user_id': user_id}, is_repeatable=True))

    async def watch(self, agent_id: str, query: str | None = None, name: str | None = None, delivery_mode: models.DeliveryMode | None = None, filters: dict[str, Any] | None = None, *, match: models.MatchBy | None = None, min_similarity: float | None = None, pattern: dict[str, Any] | None = None, user_id: str | None = None) -> models.NewWatch:
        """Watch for readable claims that are stored from now on. `POST /v1/watch`"""
        return cast('models.NewWatch', await self._send(Call('create_watch', 'POST', '/v1/watch', 'agent', agent_id, body={'delivery_mode': delivery_mode, 'filters': filters, 'match': match, 'min_similarity': min_similarity, 'name': name, 'pattern': pattern, 'query': query, 'user_id': user_id, 'agent_id': agent_id})))

    async def deactivate_watch(self, requester_agent_id: str, query_id: str, *, user_id: str | None = None) -> models.Watch:
        """End a watch. `POST /v1/watch/{id}/deactivate`"""
        return cast('models.Watch', await self._send(Call('deactivate_watch', 'POST', '/v1/watch/{id}/deactivate', 'agent', requester_agent_id, ids={'id': query_id}, query={'user_id': user_id})))

    async def list_workflows(self, agent_id: str, *, limit: int | None = None) -> list[models.Workflow]:
        """List the org's workflows that the caller may read, newest first. `GET /v1/workflows`"""
        return cast('list[models.Workflow]', await self._collect(Call('list_workflows', 'GET', '/v1/workflows', 'agent', agent_id, query={'limit': limit}, is_repeatable=True)))

    def iter_workflows(self, agent_id: str, *, limit: int | None = None) -> AsyncIterator[models.Workflow]:
        """List the org's workflows that the caller may read, newest first. `GET /v1/workflows`"""
        return self._items(Call('list_workflows', 'GET', '/v1/workflows', 'agent', agent_id, query={'limit': limit}, is_repeatable=True))

    async def push_workflow(self, agent_id: str, files: dict[str, str], *, access_list: list[str] | None = None, approvers: list[str] | None = None, bindings: list[models.WorkflowBinding] | None = None, visibility: models.Visibility | None = None) -> models.Workflow:
        """Push a version of a provider. It is checked, stored, and never executed. `POST /v1/workflows`"""
        return cast('models.Workflow', await self._send(Call('push_workflow', 'POST', '/v1/workflows', 'agent', agent_id, body={'access_list': access_list, 'approvers': approvers, 'bindings': bindings, 'files': files, 'visibility': visibility})))

    async def get_workflow(self, agent_id: str, workflow_id: str) -> models.WorkflowDetail:
        """Get a workflow, with its graphs and the digests of its files. `GET /v1/workflows/{id}`"""
        return cast('models.WorkflowDetail', await self._send(Call('get_workflow', 'GET', '/v1/workflows/{id}', 'agent', agent_id, ids={'id': workflow_id}, is_repeatable=True)))

    async def delete_workflow(self, agent_id: str, workflow_id: str) -> None:
        """Delete one of the caller's workflows. Its runs can then no longer be evaluated. `DELETE /v1/workflows/{id}`"""
        return cast('None', await self._send(Call('delete_workflow', 'DELETE', '/v1/workflows/{id}', 'agent', agent_id, ids={'id': workflow_id}, has_no_reply=True)))

    async def evaluate_workflow(self, agent_id: str, workflow_id: str, graph: str, *, authorities: list[str] | None = None, entry: str | None = None, facts: dict[str, Any] | None = None, outcomes: dict[str, models.WorkflowOutcome] | None = None) -> models.WorkflowEvaluation:
        """Evaluate a workflow in a given state, with no run. `POST /v1/workflows/{id}/evaluate`"""
        return cast('models.WorkflowEvaluation', await self._send(Call('evaluate_workflow', 'POST', '/v1/workflows/{id}/evaluate', 'agent', agent_id, ids={'id': workflow_id}, body={'authorities': authorities, 'entry': entry, 'facts': facts, 'graph': graph, 'outcomes': outcomes}, is_repeatable=True)))

    async def get_workflow_file(self, agent_id: str, workflow_id: str, path: str) -> str:
        """Get one of a workflow's files. `GET /v1/workflows/{id}/files/{path}`"""
        return cast('str', await self._send(Call('get_workflow_file', 'GET', '/v1/workflows/{id}/files/{path}', 'agent', agent_id, ids={'id': workflow_id, 'path': path}, is_repeatable=True, may_be_text=True)))

    async def list_runs(self, agent_id: str, workflow_id: str, *, limit: int | None = None) -> list[models.RunSummary]:
        """List the caller's runs of a workflow, or for an approver all of its org's. `GET /v1/workflows/{id}/runs`"""
        return cast('list[models.RunSummary]', await self._collect(Call('list_runs', 'GET', '/v1/workflows/{id}/runs', 'agent', agent_id, ids={'id': workflow_id}, query={'limit': limit}, is_repeatable=True)))

    def iter_runs(self, agent_id: str, workflow_id: str, *, limit: int | None = None) -> AsyncIterator[models.RunSummary]:
        """List the caller's runs of a workflow, or for an approver all of its org's. `GET /v1/workflows/{id}/runs`"""
        return self._items(Call('list_runs', 'GET', '/v1/workflows/{id}/runs', 'agent', agent_id, ids={'id': workflow_id}, query={'limit': limit}, is_repeatable=True))
