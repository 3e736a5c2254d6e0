// Drives the console in Chromium. Arguments: the browser, then one of
//   journey URL PASSWORD KEY    what a person does, as the owner of acme, while the agent with KEY stores
//   tour LINK [FOLDER]          every page, wide in light and narrow in dark, with a screenshot of each in FOLDER
//   everyForm LINK …            see console_forms.mjs
import assert from "node:assert/strict";
import axe from "axe-core";

const [executablePath, task, address, ...more] = process.argv.slice(1);
const { origin } = new URL(address);
const browser = await launch(executablePath);
const page = await browser.newPage({ viewport: { width: 1360, height: 850 } });
const faults = [];
page.setDefaultTimeout(60_000);
page.on("console", (message) => message.type() === "error" && faults.push(`${page.url()}: ${message.text()}`));
page.on("pageerror", (error) => faults.push(`${page.url()}: ${error}`));
page.on("request", (request) => new URL(request.url()).origin !== origin && faults.push(`asks for ${request.url()}`));

const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
const open = (name) => page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name, exact: true }).click();
const openTab = (name) => page.getByRole("navigation", { name: "Section" }).getByRole("link", { name, exact: true }).click();
const see = (text) => page.getByText(text).first().waitFor();

async function pressByKeyboard(name) {
  for (let tabs = 0; (await page.evaluate(() => document.activeElement.innerText)) !== name; tabs++) {
    assert.ok(tabs < 60, `Tab does not reach ${name}`);
    await page.keyboard.press("Tab");
  }
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
}

async function audit() {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => axe.run());
  for (const { id, nodes } of violations.filter(({ impact }) => ["serious", "critical"].includes(impact))) {
    faults.push(`${page.url()}: ${id} at ${nodes[0].html}`);
  }
  if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) faults.push(`${page.url()} is too wide`);
}

async function journey(password, key) {
  const call = (key, path, body) => fetch(origin + path, { method: "POST", headers: { "X-Agent-Key": key }, body: JSON.stringify(body) });
  await page.goto(`${origin}/dashboard`);
  await audit();
  await signInAsOwner(page, password);

  await open("Knowledge");
  await page.getByRole("searchbox").fill("copper");
  await press("Search");
  await page.waitForURL(/q=copper/);
  await page.getByRole("link", { name: /ships copper/ }).click();
  await page.locator("dd", { hasText: "javascript:alert(1)" }).waitFor();
  await page.locator(".prose", { hasText: "[image: a chart] a link" }).waitFor();
  assert.equal(await page.locator("main img, main script, a[href^='javascript']").count(), 0);
  await audit();

  await open("Review");
  await page.getByRole("link", { name: /port is 9090/ }).first().click();
  await page.getByLabel("Reason").fill("It is wrong");
  await page.keyboard.press("Enter");
  await open("Review");
  await press("This one is right", page.locator(".side", { hasText: "port is 9090" }));
  await see("Nothing waits for your review.");

  await open("Account");
  await page.getByLabel("Name").fill("deploys");
  await page.getByRole("button", { name: "Make the key" }).dblclick();
  const first = await page.locator(".secret").textContent();
  await press("Rotate", page.locator("li", { hasText: "deploys" }));
  await see("Rotate the key");
  await audit();
  await press("Yes, go ahead");
  const second = await page.locator(".secret").textContent();
  assert.notEqual(first, second);
  assert.equal((await call(second, "/v1/memory/recall", { query: "copper" })).status, 200);

  await open("Activity");
  await openTab("Live");
  await page.locator("#state", { hasText: "live" }).waitFor();
  const { memory } = await (await call(key, "/v1/memory/store", { content: "The <i>kettle</i> is on.", visibility: "org" })).json();
  const kettle = page.locator("#live").getByText("The <i>kettle</i> is on");
  await kettle.waitFor();
  await audit();
  await fetch(`${origin}/v1/memories/${memory.memory_id}`, { method: "DELETE", headers: { "X-Agent-Key": key } });
  await kettle.waitFor({ state: "detached" });

  await page.goto(`${origin}/console/graph?entity=Norland Freight`);
  await see("2 entities and 1 claim.");
  await press("Varga Labs");
  await see("3 entities and 2 claims.");
  await page.getByLabel("Path to").fill("Heron Works");
  await press("Show");
  await page.locator("#claims a").first().click();
  await page.waitForURL(/claims/);
  await page.goBack();
  await see("From Norland Freight to Heron Works");
  await audit();

  await press("Sign out");
  await page.waitForURL(/sign-in/);
  await page.goto(`${origin}/console/keys`);
  assert.match(page.url(), /sign-in/);
}

async function tour(folder) {
  await page.goto(address);
  const hrefs = (selector) => page.locator(selector).evaluateAll((links) => links.map((link) => link.pathname));
  const paths = [];
  for (const section of await hrefs("#menu nav a")) {
    await page.goto(origin + section);
    paths.push(...new Set([section, ...(await hrefs("nav.section a"))]));
  }
  await page.setViewportSize({ width: 1280, height: 680 });
  assert.ok(await page.locator("#menu nav").evaluate((it) => it.scrollHeight <= it.clientHeight), "the sidebar fits a laptop");
  paths.push("/console/recall?q=What is the Payment Gateway timeout?", "/console/scopes?compact=dry", "/console/users/one?user=customer-1042", "/console/memories/new");
  for (const [list, kind] of [["knowledge", "memories"], ["review", "claims"], ["sessions", "sessions"], ["agents", "agents"], ["workflows", "runs"], ["workflows", "workflows"], ["scopes?compact=dry", "evidence"]]) {
    await page.goto(`${origin}/console/${list}`);
    paths.push(...(await page.locator(`main a[href^='/console/${kind}/']`).evaluateAll((links) => links.slice(-1).map((link) => link.pathname))));
  }
  const session = paths.find((path) => path.includes("/sessions/"));
  paths.push(...["given", "checkpoints", "proof"].map((view) => `${session}?view=${view}`));
  for (const [width, colorScheme] of [[1360, "light"], [390, "dark"]]) {
    await page.setViewportSize({ width, height: 850 });
    await page.emulateMedia({ colorScheme });
    for (const [number, path] of paths.entries()) {
      assert.equal((await page.goto(origin + path)).status(), 200, path);
      await audit();
      if (folder) await page.screenshot({ path: `${folder}/${width}-${String(number).padStart(2, "0")}.png`, fullPage: true });
    }
  }
  await page.setViewportSize({ width: 1360, height: 850 });
  await page.goto(origin + paths.find((path) => path.includes("/runs/")));
  await page.getByRole("button", { name: "Approve" }).click();
  await page.locator("li", { hasText: "Push the tag" }).getByText("open").waitFor();
  for (const name of ["Knowledge", "Sources", "Remove", "Yes, go ahead"]) await pressByKeyboard(name);
  await see("Deleted 4 memories from /shop/docs/.");
  console.log(`${paths.length} pages`);
}

try {
  await { journey, tour, everyForm }[task](...more);
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}
