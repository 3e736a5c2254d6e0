//! ERC-8004: an agent proves that it controls a token of the operator's registry.

use cg_actors::{
    clock,
    tenant::{UnitOfWork, Write},
};
use cg_domain::{
    Code, Result,
    core::{
        evm::{self, Address},
        principal::Principal,
    },
    identity::{caller::Caller, keys::KeyScope},
    payments::onchain::{Challenge, Proof, Token},
};
use cg_sql::payments::onchain;
use chrono::TimeDelta;

use super::chain::Chain;
use crate::Service;

/// Tokens change hands, so a proof is checked again this often, and lapses when it cannot be for a day.
const CHECK_INTERVAL: TimeDelta = TimeDelta::hours(1);
const RETRY_INTERVAL: TimeDelta = TimeDelta::minutes(5);
const UNCONFIRMED_MAX: TimeDelta = TimeDelta::days(1);

/// Opens a challenge, whose message the token's owner or wallet must sign.
pub async fn identity_challenge(service: &Service, caller: &Caller, token: u64) -> Result<Challenge> {
    caller.must_have(KeyScope::Write)?;
    let token = Token { registry: identity_registry(service).await?.2, id: token };
    let audience = service.settings.public_base_url.as_ref().unwrap_or(&service.issuer);
    let challenge = Challenge::new(audience, caller.agent.id, token, clock::random_bytes(), clock::now());
    service.tenants.write(&caller.org.id, SetOrTakeChallenge(caller.principal(), Some(challenge.clone()))).await?;
    Ok(challenge)
}

/// Answers the open challenge with a signature. A challenge allows one try.
pub async fn prove_identity(service: &Service, caller: &Caller, signature: &str) -> Result<Proof> {
    caller.must_have(KeyScope::Write)?;
    let open = service.tenants.write(&caller.org.id, SetOrTakeChallenge(caller.principal(), None)).await?;
    let none = || Code::BrokenRule.because("there is no open challenge; each lasts ten minutes and takes one answer");
    let Challenge { token, message, .. } = open.filter(|it| it.expires_at > clock::now()).ok_or_else(none)?;
    let address = evm::signer(&evm::message_digest(&message), signature);
    let address = address
        .ok_or_else(|| Code::InvalidValue.at("signature", "must be an EIP-191 signature: `0x` and 130 hex digits"))?;
    let proof = Proof { token, address };
    if !holds_token(service, &proof).await? {
        let problem = format!("is by {address}, which is neither the owner nor the wallet of token {}", proof.token.id);
        return Err(Code::Forbidden.at("signature", problem));
    }
    let write = SetIdentityProof { agent: caller.principal(), proof: Some(proof.clone()), expected: None };
    service.tenants.write(&caller.org.id, write).await.map(|()| proof)
}

/// Checks the proofs that are due again. Returns whether there were any.
pub(super) async fn check_identities(service: &Service) -> Result<bool> {
    let now = clock::now();
    let due = onchain::lease_due(&service.background_db.system().await?, now, now + RETRY_INTERVAL).await?;
    for (agent, proof, confirmed_at) in &due {
        let holds = match holds_token(service, proof).await {
            Err(error) if error.code == Code::Unavailable && now - *confirmed_at < UNCONFIRMED_MAX => continue,
            outcome => outcome.unwrap_or(false),
        };
        let write = SetIdentityProof {
            agent: agent.clone(),
            proof: holds.then(|| proof.clone()),
            expected: Some(proof.clone()),
        };
        let _its_org_may_be_gone = service.tenants.write(&agent.org, write).await;
    }
    Ok(!due.is_empty())
}

/// The chain, the registry's address, and the registry's name as a `Token` spells it.
async fn identity_registry(service: &Service) -> Result<(&Chain, Address, String)> {
    let off = || Code::BrokenRule.because("this service has no CG_IDENTITY_REGISTRY");
    let (chain, address) = service.payments.chain.as_ref().zip(service.payments.registry).ok_or_else(off)?;
    Ok((chain, address, format!("eip155:{}:{address}", chain.id().await?)))
}

async fn holds_token(service: &Service, Proof { token, address }: &Proof) -> Result<bool> {
    let (chain, registry, name) = identity_registry(service).await?;
    Ok(name == token.registry && chain.holders(registry, token.id).await?.contains(address))
}

struct SetOrTakeChallenge(Principal, Option<Challenge>);

impl Write for SetOrTakeChallenge {
    /// The challenge that was open, if this write took it.
    type Output = Option<Challenge>;

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<Self::Output> {
        match &self.1 {
            Some(challenge) => onchain::set_challenge(&unit.tx, self.0.agent, challenge).await.map(|()| None),
            None => onchain::take_challenge(&unit.tx, self.0.agent).await,
        }
    }
}

struct SetIdentityProof {
    agent: Principal,
    proof: Option<Proof>,
    /// The proof that a periodic check read. The write is skipped if a newer one has replaced it.
    expected: Option<Proof>,
}

impl Write for SetIdentityProof {
    type Output = ();

    async fn apply(&self, unit: &mut UnitOfWork) -> Result<()> {
        let current = onchain::proof(&unit.tx, &self.agent).await?;
        if self.expected.is_some() && current != self.expected {
            return Ok(());
        }
        if current != self.proof {
            unit.audit(unit.entry(if self.proof.is_some() { "prove_identity" } else { "lose_identity" }, &self.agent));
        }
        onchain::set_proof(
            &unit.tx,
            self.agent.agent,
            self.proof.as_ref().map(|it| (it, unit.now + CHECK_INTERVAL)),
            unit.now,
        )
        .await
    }
}
