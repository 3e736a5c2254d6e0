// The middleware, in both supported versions of the AI SDK, with a stub model and a real service.

import assert from "node:assert/strict";
import { test } from "node:test";

import * as ai6 from "ai";
import * as ai7 from "ai-7";
import { memoryMiddleware } from "contextgraph-sdk/ai";

import { agent, operator, relay } from "./support.js";

/** It calls a tool once if it has one, and says whether its prompt names Oslo. */
function stubModel(prompts) {
  const usage = { inputTokens: {}, outputTokens: {} };
  function answer({ prompt, tools }) {
    prompts.push(JSON.stringify(prompt));
    if (tools?.length && prompt.at(-1).role !== "tool") {
      const call = { type: "tool-call", toolCallId: crypto.randomUUID(), toolName: tools[0].name, input: "{}" };
      return { content: [call], finishReason: { unified: "tool-calls" }, usage, warnings: [] };
    }
    const text = prompts.at(-1).includes("Oslo") ? "Up north." : "No idea.";
    return { content: [{ type: "text", text }], finishReason: { unified: "stop" }, usage, warnings: [] };
  }
  async function* parts({ content: [part], finishReason }) {
    if (part.type === "text") {
      const deltas = [...part.text].map((delta) => ({ type: "text-delta", id: "0", delta }));
      yield* [{ type: "text-start", id: "0" }, ...deltas, { type: "text-end", id: "0" }];
    } else yield part;
    yield { type: "finish", finishReason, usage };
  }
  return {
    specificationVersion: "v3",
    provider: "stub",
    modelId: "stub",
    supportedUrls: {},
    doGenerate: async (params) => answer(params),
    doStream: async (params) => ({ stream: ReadableStream.from(parts(answer(params))) }),
  };
}

const WAYS = {
  generateText: async (ai, settings) => (await ai.generateText(settings)).text,
  async streamText(ai, settings) {
    let [text, failure] = ["", undefined];
    for await (const piece of ai.streamText({ ...settings, onError: ({ error }) => (failure = error) }).textStream) text += piece;
    if (failure) throw failure;
    return text;
  },
};

const stored = async (user) => (await user.memories({ only_users: true })).map((it) => it.content).reverse();

test("a client for no user is refused", () => {
  assert.throws(() => memoryMiddleware(operator), { name: "ValidationError", message: /forUser/ });
});

for (const [version, ai] of Object.entries({ 6: ai6, 7: ai7 })) {
  for (const [way, run] of Object.entries(WAYS)) {
    const check = (name, body) => test(`${way} ${version}: ${name}`, body);
    const weather = ai.tool({ inputSchema: ai.jsonSchema({ type: "object" }), execute: () => "Snow" });
    const withTool = { tools: { weather }, stopWhen: ai.stepCountIs(3) };

    function chat(user, options, prompts = []) {
      const model = ai.wrapLanguageModel({ model: stubModel(prompts), middleware: memoryMiddleware(user, options) });
      return (prompt, settings) => run(ai, { model, prompt, ...settings });
    }

    check("a fact reaches the next conversation of its user only", async () => {
      const cg = await agent();
      await chat(cg.forUser("ann"), { conversationId: "first" })("I live in Oslo.");
      assert.equal(await chat(cg.forUser("ann"), { conversationId: "second" })("Where do I live?"), "Up north.");
      assert.equal(await chat(cg.forUser("ben"), { conversationId: "second" })("Where do I live?"), "No idea.");
    });

    check("a turn with a tool has one pack", async (t) => {
      const [seen, prompts] = [[], []];
      const ann = (await agent({}, await relay(t, [], seen))).forUser("ann");
      await ann.store({ content: "I live in Oslo." });
      await chat(ann, {}, prompts)("Is it cold where I live?", withTool);
      assert.deepEqual(prompts.map((it) => it.match(/Recalled from memory/g).length), [1, 1]);
      assert.equal(seen.filter((it) => it === "/v1/context/compile").length, 1);
      assert.deepEqual(await stored(ann), ["I live in Oslo.", "User: Is it cold where I live?", "Assistant: Up north."]);
    });

    check("the same question in a new turn gets a new pack", async () => {
      const ann = (await agent()).forUser("ann");
      const say = chat(ann);
      assert.equal(await say("Where do I live?"), "No idea.");
      await ann.store({ content: "I live in Oslo." });
      assert.equal(await say("Where do I live?"), "Up north.");
    });

    check("long input stays within the limits", async () => {
      const ann = (await agent()).forUser("ann");
      const history = Array.from({ length: 1200 }, (_, at) => ({ role: at % 2 ? "assistant" : "user", content: "Earlier" }));
      const unanswered = Array.from({ length: 1000 }, (_, at) => ({ role: "user", content: `Line ${at}` }));
      await chat(ann)([...history, ...unanswered, { role: "user", content: "🙂 why\0\ud800".repeat(3000) }]);
      assert.equal((await stored(ann)).length, 1002);
    });

    check("an image alone gets the profile", async () => {
      const ann = (await agent()).forUser("ann");
      await ann.storeMessages({ messages: [{ role: "user", content: "I live in Oslo." }] });
      const image = { type: "file", mediaType: "image/png", data: new Uint8Array(8) };
      assert.equal(await chat(ann)([{ role: "user", content: [image] }]), "Up north.");
      assert.deepEqual(await stored(ann), ["User: I live in Oslo.", "Assistant: Up north."]);
    });

    check("a failed pack stops the call before the model", async (t) => {
      const prompts = [];
      const ann = (await agent({ retries: 0 }, await relay(t, [503]))).forUser("ann");
      await assert.rejects(chat(ann, {}, prompts)("Hello"), { name: "ServerError" });
      assert.deepEqual(prompts, []);
    });

    check("a failed store hands over the turn", async (t) => {
      const ann = (await agent({ retries: 0 }, await relay(t, [undefined, 503]))).forUser("ann");
      const error = await chat(ann)("Hello").catch((it) => it);
      assert.equal(error.name, "TurnNotStoredError");
      await ann.storeMessages({ messages: error.messages });
      assert.deepEqual(await stored(ann), ["User: Hello", "Assistant: No idea."]);
    });

    check("with onError the call goes on", async (t) => {
      const errors = [];
      const ann = (await agent({ retries: 0 }, await relay(t, [503, 503]))).forUser("ann");
      assert.equal(await chat(ann, { onError: (it) => errors.push(it.name) })("Hello"), "No idea.");
      assert.deepEqual(errors, ["ServerError", "TurnNotStoredError"]);
    });
  }
}
