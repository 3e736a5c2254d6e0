// `cargo test` starts a service and a chain, and runs these tests against them.

import assert from "node:assert/strict";
import { test } from "node:test";

import * as sdk from "../dist/index.js";
import { agent, operator, relay } from "./support.js";

const { ContextGraph, Payer } = sdk;
const { CHAIN_URL } = process.env;
const own = { include_other_orgs: false };

test("a local client stores, recalls and acts as other agents", async () => {
  const cg = await ContextGraph.local();
  await cg.store({ content: "Dana owns billing." });
  const other = cg.withKey((await cg.registerAgent({ name: "bob", org_id: "acme" })).api_key);
  assert.equal((await cg.recall({ query: "billing" }))[0].memory_content, "Dana owns billing.");
  assert.deepEqual(await other.recallWithOffers({ query: "billing" }), { hits: [], offers: [] });
});

test("each refusal has its type, code and message", async () => {
  const cg = await agent();
  const refused = [
    [() => cg.store({ content: " " }), "ValidationError", "blank_text", /content/],
    [() => cg.withKey("cgk_x").me(), "AuthenticationError", "unauthenticated", /key/],
    [() => cg.withKey("cgk_x").stream("feed").next(), "AuthenticationError", "unauthenticated", /key/],
    [() => cg.store({ content: "x", price: 1, visibility: "shared" }), "ValidationError", "broken_rule", /access_list/],
    [() => ContextGraph.http(cg.url, "", { adminKey: "x" }).listOrgs(), "PermissionDeniedError", "forbidden", /key/],
    [() => cg.store({ content: "x", idempotency_key: "注文" }), "ValidationError", "invalid_parameter", /Idempotency/],
    [() => cg.memory("x?y#"), "NotFoundError", "not_found", /memory/],
    [() => cg.deleteSession(".."), "NotFoundError", "not_found", /\.\./],
  ];
  for (const [call, name, code, message] of refused) await assert.rejects(call, { name, code, message });
});

test("a silent service is named, and a call can be cancelled", async (t) => {
  const url = await relay(t, ["silent", "silent"]);
  const cg = ContextGraph.http(url, "key", { timeoutMs: 300 });
  await assert.rejects(cg.health(), { name: "ContextGraphConnectionError", message: new RegExp(url) });
  await assert.rejects(cg.stream("feed").next(), sdk.ContextGraphConnectionError);
  await assert.rejects(cg.health(AbortSignal.abort()), { name: "AbortError" });
});

test("a reply from another kind of server is refused", async (t) => {
  const cg = ContextGraph.http(await relay(t, [200, 200]), "key");
  for (const foreign of [() => cg.me(), () => cg.exportOrg().next()]) await assert.rejects(foreign, /not as ContextGraph/);
});

test("only what cannot happen twice is tried again", async (t) => {
  const faults = ["lost", 503, "lost"];
  const cg = await agent({}, await relay(t, faults));
  assert.deepEqual([(await cg.store({ content: "Once." })).memory], await cg.memories(own));
  faults.push(429, "lost");
  await assert.rejects(cg.createSession(), sdk.ContextGraphConnectionError);
  assert.equal((await cg.sessions()).length, 1);
});

test("lists go past a page, and an export comes line by line", async () => {
  const cg = await agent();
  for (const start of [0, 400, 800]) {
    await cg.storeBatch({ memories: Array.from({ length: 400 }, (_, at) => ({ content: `Crate ${start + at}` })) });
  }
  const seen = new Set();
  for await (const memory of cg.iterMemories(own)) seen.add(memory.content);
  assert.deepEqual([seen.size, (await cg.memories({ limit: 1100, since: new Date(0) })).length], [1200, 1100]);
  const lines = [];
  for await (const line of cg.exportOrg()) lines.push(JSON.parse(line));
  assert.ok(lines.length > 1200);
});

test("a stream goes on after a break with nothing missed", async (t) => {
  const { api_key } = await operator.registerAgent({ name: "alice", org_id: crypto.randomUUID() });
  const faults = ["cut", 503];
  const [texts, heard] = [["First word", "Second word", "Third word"], []];
  for await (const event of ContextGraph.http(await relay(t, faults), api_key).stream("claims")) {
    if (event.type === "READY" && heard.length) continue;
    if (event.type !== "READY" && heard.push(event.data.statement) === texts.length) break;
    await operator.withKey(api_key).store({ content: texts[heard.length] });
  }
  assert.deepEqual([heard, faults], [texts, []]);
});

test("a payer signs nothing past its limits, also for purchases at once", async () => {
  const seller = await agent();
  await operator.setPayout((await seller.me()).org_id, { payout_address: `0x${"ab".repeat(20)}` });
  const ids = [];
  for (const content of ["Secret.", "Secret too."]) {
    ids.push((await seller.store({ content, visibility: "published", price: 0.002, description: "Goods" })).memory.memory_id);
  }
  let signed = 0;
  const sign = async (quote) => {
    signed++;
    return (await fetch(`${CHAIN_URL}/test/sign`, { method: "POST", body: JSON.stringify(quote) })).json();
  };
  await assert.rejects((await agent()).buyMemory(ids[0]), sdk.PaymentRequiredError);
  for (const limits of [{ maxTotal: 9, maxPrice: 0.001 }, { maxTotal: 0.0019996 }, { maxTotal: 9, asset: "x" }, {}]) {
    await assert.rejects((await agent({ payer: new Payer({ sign, ...limits }) })).buyMemory(ids[0]), sdk.SpendingCapError);
  }
  const payer = new Payer({ sign, maxTotal: 0.003 });
  const buyer = await agent({ payer });
  const outcomes = await Promise.allSettled(ids.map((id) => buyer.buyMemory(id, { payment_token: undefined })));
  const said = outcomes.map((it) => it.value?.memory.content.slice(0, 6) ?? it.reason.name);
  assert.deepEqual([said.sort(), signed, payer.spent], [["Secret", "SpendingCapError"], 1, 0.002]);
});

test("ids that look alike are different users", async () => {
  const cg = await agent();
  const ids = ["ann", "Ann", " ann ", "a+b", "a b", "a%20b", "李@example.com\n", "🙂".repeat(256)];
  for (const [at, id] of ids.entries()) await cg.forUser(id).store({ content: `Locker ${at}` });
  for (const [at, id] of ids.entries()) {
    assert.deepEqual((await cg.forUser(id).memories(own)).map((it) => it.content), [`Locker ${at}`]);
  }
  assert.deepEqual((await cg.users()).map((it) => it.user_id).sort(), ids.sort());
  assert.deepEqual(await cg.memories(own), []);
});

test("a bad user id is refused at once", () => {
  for (const id of [undefined, null, "", " \n", 7, {}, "a".repeat(257), "a\0", "\ud800"]) {
    assert.throws(() => operator.forUser(id), { name: "ValidationError", message: /user_id/ });
  }
});

test("a user's client cannot act for another", async () => {
  const ann = (await agent()).forUser("ann").forUser("ann");
  assert.throws(() => ann.forUser("ben"), sdk.PermissionDeniedError);
  assert.throws(() => ann.withKey("other").forUser("ben"), sdk.PermissionDeniedError);
  await assert.rejects(ann.memories({ user_id: "ben" }), sdk.PermissionDeniedError);
  await assert.rejects(ann.store({ content: "Mine", user_id: "ben" }), sdk.PermissionDeniedError);
});

test("a user's id stays out of URLs", async (t) => {
  const seen = [];
  const cg = await agent({}, await relay(t, [], seen));
  await cg.forUser("zebedee").store({ content: "I keep bees" });
  assert.equal((await cg.memories({ ...own, user_id: "zebedee" })).length, 1);
  assert.doesNotMatch(seen.join(), /zebedee/);
});

test("a stream has only its user's claims", async () => {
  const cg = await agent();
  for await (const event of cg.forUser("ann").stream("claims")) {
    if (event.type !== "READY") return assert.equal(event.data.statement, "Ann rows");
    await cg.forUser("ben").store({ content: "Ben sails" });
    await cg.forUser("ann").store({ content: "Ann rows" });
  }
});

test("a user's recall reaches the payer", async () => {
  const seller = await agent();
  await operator.setPayout((await seller.me()).org_id, { payout_address: `0x${"ab".repeat(20)}` });
  await seller.store({ content: "Quinces ripen in October.", visibility: "published", price: 0.002, description: "When quinces ripen" });
  const buyer = await agent({ payer: new Payer({ sign: assert.fail, maxTotal: 0.001 }) });
  await assert.rejects(buyer.forUser("ann").recall({ query: "When quinces ripen", include_other_orgs: true }), sdk.SpendingCapError);
});
