//! Reads from an EVM chain, by JSON-RPC.

use std::time::Duration;

use cg_domain::{
    Code, Error, Result,
    core::{
        evm::{self, Address, Word, keccak, to_hex},
        time::Timestamp,
    },
    payments::{
        Purchase,
        x402::{Asset, Authorization, Domain},
    },
    text,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::json_client::JsonClient;

const TIMEOUT: Duration = Duration::from_secs(5);
/// Providers refuse a search of many blocks, and free plans allow as few as 10 or 5. Each size is tried in turn.
const BLOCKS_AT_ONCE: [i64; 5] = [500, 100, 10, 5, 1];
/// A chain whose last block is older than this is assumed to be idle rather than lagging.
const IDLE_SECONDS: i64 = 600;
const REVERTED: i64 = 3;

pub struct Chain(pub JsonClient);

/// What has become of a payment.
pub enum SettlementStatus {
    Paid {
        transaction: String,
    },
    /// It can still be settled.
    Open,
    /// It can never pay the seller, for this reason.
    Void(&'static str),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Log {
    address: Address,
    topics: Vec<String>,
    data: String,
    transaction_hash: String,
}

impl Log {
    fn is(&self, contract: Address, topics: &[Word]) -> bool {
        let own = self.topics.iter().map(|topic| evm::from_hex(topic));
        self.address == contract && own.take(topics.len()).eq(topics.iter().copied().map(Some))
    }
}

impl Chain {
    /// `None` if the call was reverted.
    async fn try_rpc<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<Option<T>> {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let reply = self.0.call("", Some(&request), TIMEOUT).await.map_err(unavailable)?;
        let message = reply.pointer("/error/message").and_then(Value::as_str);
        if reply.pointer("/error/code").is_some_and(|code| code == REVERTED)
            || message.is_some_and(|it| it.contains("revert"))
        {
            return Ok(None);
        }
        let failed =
            || unavailable(format!("{method} failed: {}", text::shorten(message.unwrap_or("unreadable reply"), 100)));
        reply.get("result").and_then(|it| T::deserialize(it).ok()).map(Some).ok_or_else(failed)
    }

    async fn rpc<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        self.try_rpc(method, params).await?.ok_or_else(|| unavailable(format!("{method} was reverted")))
    }

    /// Empty if the function reverts, or there is no such contract.
    async fn call(&self, contract: Address, function: &str, arguments: &[Word], block: &str) -> Result<Vec<u8>> {
        let data = to_hex([keccak(function).get(..4).unwrap_or_default(), &arguments.concat()].concat());
        let result: Option<String> = self.try_rpc("eth_call", json!([{ "to": contract, "data": data }, block])).await?;
        Ok(result.and_then(|it| evm::from_hex(&it)).unwrap_or_default())
    }

    pub async fn id(&self) -> Result<u64> {
        Ok(number(&self.rpc::<String>("eth_chainId", json!([])).await?)? as u64)
    }

    pub async fn height(&self) -> Result<i64> {
        number(&self.rpc::<String>("eth_blockNumber", json!([])).await?)
    }

    pub async fn asset(&self, address: Address, version: Option<&str>) -> Result<Asset> {
        let lacks = |function| {
            unavailable(format!("the asset {address} has no `{function}`; is it an EIP-3009 token of this chain?"))
        };
        let string = async |function| {
            // An offset, a length, and the text with its padding.
            let text = self
                .call(address, function, &[], "latest")
                .await?
                .get(64..)
                .map(String::from_utf8_lossy)
                .map(String::from);
            text.map(|it| it.trim_end_matches('\0').to_owned()).ok_or_else(|| lacks(function))
        };
        let version = match version {
            Some(version) => version.into(),
            None => string("version()").await?,
        };
        let decimals =
            self.call(address, "decimals()", &[], "latest").await?.pop().ok_or_else(|| lacks("decimals()"))?;
        Ok(Asset {
            chain_id: self.id().await?,
            address,
            domain: Domain { name: string("name()").await?, version },
            decimals,
        })
    }

    /// The owner and the wallet of an ERC-8004 token. A token that does not exist has neither.
    pub async fn holders(&self, registry: Address, token: u64) -> Result<Vec<Address>> {
        let mut holders = Vec::new();
        for function in ["ownerOf(uint256)", "getAgentWallet(uint256)"] {
            let word = Word::try_from(self.call(registry, function, &[evm::word(token.into())], "latest").await?);
            holders.extend(word.ok().filter(|word| *word != [0; 32]).map(Address::of_word));
        }
        Ok(holders)
    }

    /// A log with these topics in the blocks from `first` to `last`.
    async fn find_log(&self, contract: Address, topics: [Word; 3], mut first: i64, last: i64) -> Result<Option<Log>> {
        let topics = topics.map(to_hex);
        let [mut size, ..] = BLOCKS_AT_ONCE;
        while first <= last {
            let count = size.min(last - first + 1);
            let [start, end] = [first, first + count - 1].map(|block| format!("{block:#x}"));
            let filter = json!([{ "address": contract, "topics": topics, "fromBlock": start, "toBlock": end }]);
            match self.rpc::<Vec<Log>>("eth_getLogs", filter).await {
                Ok(logs) if logs.is_empty() => first += count,
                Ok(mut logs) => return Ok(logs.pop()),
                // Each provider words its limit differently, so any failure may be that.
                Err(error) => size = BLOCKS_AT_ONCE.into_iter().find(|size| *size < count).ok_or(error)?,
            }
        }
        Ok(None)
    }

    /// A spent nonce does not prove who was paid, so the transfer that follows it is checked too.
    pub async fn settlement_status(&self, purchase: &Purchase, now: Timestamp) -> Result<SettlementStatus> {
        #[derive(Deserialize)]
        struct Block {
            number: String,
            timestamp: String,
        }
        #[derive(Deserialize)]
        struct TransactionReceipt {
            logs: Vec<Log>,
        }
        let asset = purchase.payment.asset;
        let Authorization { from, to, value, valid_before, nonce, .. } = purchase.payment.authorization;
        if format!("eip155:{}", self.id().await?) != purchase.payment.network {
            return Err(unavailable("it is not the one that the payment was made on"));
        }
        let head: Block = self.rpc("eth_getBlockByNumber", json!(["latest", false])).await?;
        match self.call(asset, "authorizationState(address,bytes32)", &[from.word(), nonce], &head.number).await?.pop()
        {
            None => return Err(unavailable("the asset has no `authorizationState`")),
            Some(0) if number(&head.timestamp)?.max(now.timestamp() - IDLE_SECONDS) < valid_before => {
                return Ok(SettlementStatus::Open);
            }
            Some(0) => return Ok(SettlementStatus::Void("it expired before it was settled")),
            Some(_) => {}
        }
        let used = [keccak("AuthorizationUsed(address,bytes32)"), from.word(), nonce];
        let found = self.find_log(asset, used, purchase.from_block, number(&head.number)?).await?;
        if let Some(Log { transaction_hash: transaction, .. }) = found {
            let TransactionReceipt { logs } = self.rpc("eth_getTransactionReceipt", json!([transaction])).await?;
            let transfer = [keccak("Transfer(address,address,uint256)"), from.word(), to.word()];
            let next = logs.iter().skip_while(|log| !log.is(asset, &used)).find(|log| log.is(asset, &[transfer[0]]));
            let is_paid =
                next.is_some_and(|log| log.is(asset, &transfer) && evm::from_hex(&log.data) == Some(evm::word(value)));
            return Ok(if is_paid {
                SettlementStatus::Paid { transaction }
            } else {
                SettlementStatus::Void("its nonce was spent on another transfer")
            });
        }
        // A provider's logs may lag its state, so a missing log counts only long after the payment has expired.
        Ok(if valid_before < now.timestamp() - IDLE_SECONDS {
            SettlementStatus::Void("its payer withdrew it")
        } else {
            SettlementStatus::Open
        })
    }
}

fn unavailable(problem: impl std::fmt::Display) -> Error {
    Code::Unavailable.because(format!("the chain is unavailable: {problem}")).retry_after(5)
}

fn number(text: &str) -> Result<i64> {
    i64::from_str_radix(text.trim_start_matches("0x"), 16).map_err(unavailable)
}
