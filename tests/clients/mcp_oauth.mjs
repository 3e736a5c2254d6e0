// Connects the official MCP client by OAuth, with the owner of acme at a real browser, and prints what it recalls.
// Arguments: BROWSER URL PASSWORD QUERY [SCREENSHOT].
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { launch, signInAsOwner } from "./browser.mjs";

const [executablePath, address, password, query, screenshot] = process.argv.slice(2);
const callback = createServer((_, response) => response.end("Connected.")).listen(0, "127.0.0.1");
await once(callback, "listening");
const redirectUrl = `http://127.0.0.1:${callback.address().port}/callback`;

const saved = {};
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "Notes <b>app</b>", redirect_uris: [redirectUrl] },
  state: () => "a state & more",
  clientInformation: () => saved.client,
  saveClientInformation: (client) => (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => (saved.verifier = verifier),
  discoveryState: () => saved.discovery,
  saveDiscoveryState: (discovery) => (saved.discovery = discovery),
  redirectToAuthorization: (url) => (saved.url = url),
};

async function consent(url) {
  const browser = await launch(executablePath);
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    await page.goto(url);
    await signInAsOwner(page, password);
    await page.getByText("Notes <b>app</b>").waitFor();
    assert.equal(await page.getByLabel("Publish").isChecked(), false);
    if (screenshot) await page.screenshot({ path: screenshot });
    await page.getByRole("button", { name: "Allow" }).click();
    await page.waitForURL(`${redirectUrl}?*`);
    return new URL(page.url()).searchParams;
  } finally {
    await browser.close();
  }
}

const transport = new StreamableHTTPClientTransport(new URL(`${address}/mcp`), { authProvider });
const client = new Client({ name: "test", version: "1" });
const recall = () => client.callTool({ name: "contextgraph_recall", arguments: { query } });
await client.connect(transport);
await assert.rejects(recall, UnauthorizedError);

const answer = await consent(saved.url.href);
assert.equal(answer.get("state"), "a state & more");
await transport.finishAuth(answer);
await recall();

// A token that no longer works is refreshed without the person.
const first = saved.tokens;
saved.tokens = { ...first, access_token: `${first.access_token}x` };
console.log((await recall()).content[0].text);
assert.notEqual(saved.tokens.refresh_token, first.refresh_token);
await client.close();
callback.close();
