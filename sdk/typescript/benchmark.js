// What the SDK adds to a recall: the same request through it and through bare fetch, in turns, on the local service.

import { ContextGraph } from "./dist/index.js";

const [QUERY, ROUNDS] = [{ query: "what does bay 7 hold?" }, 1000];

const owner = await ContextGraph.local();
const { api_key } = await owner.registerAgent({ name: "benchmark", org_id: "benchmark-node" });
const cg = owner.withKey(api_key);
await cg.storeBatch({ memories: Array.from({ length: 100 }, (_, at) => ({ content: `Bay ${at} holds spare parts.` })) });

const request = { method: "POST", headers: { "X-Agent-Key": api_key }, body: JSON.stringify(QUERY) };
const calls = [async () => (await fetch(`${cg.url}/v1/memory/recall`, request)).json(), () => cg.recall(QUERY)];
const times = calls.map(() => []);
for (let round = 0; round < ROUNDS; round++) {
  for (const [at, call] of calls.entries()) {
    const start = performance.now();
    await call();
    times[at].push(performance.now() - start);
  }
}
const [bare, through] = times.map((taken) => taken.sort((a, b) => a - b)[ROUNDS / 2]);
console.log(`bare ${bare.toFixed(2)} ms, SDK ${through.toFixed(2)} ms, added ${(through - bare).toFixed(2)} ms`);
await owner.eraseOrg("benchmark-node");
