// Sends every form of the console twice at once, and again after a reload and Back. It is joined to console.mjs.
// Arguments: LINK TEMPLATES SETUP, where SETUP is the JSON of tests/service/console/every_form.rs.
import { readdirSync, readFileSync } from "node:fs";

/** Each form as "template action", with its page (null for the one that is open) and what is typed. They run in this order. */
function knownForms(setup, secrets) {
  const memory = `memories/${setup.memory}`;
  const session = `sessions/${setup.session}`;
  const source = "knowledge?source=/notes/bulk.md";
  return [
    ["add_memory store", "memories/new", { fill: { content: "The kettle is on." } }],
    ["memory access", memory, { fill: { visibility: "org" } }],
    ["memory archive", memory],
    ["memory restore", memory],
    ["memory edit", memory, { fill: { content: "The oven is off." } }],
    ["memory delete", null, { writes: 2 }],
    ["knowledge share", source, { fill: { visibility: "org" } }],
    ["knowledge archive", source],
    ["knowledge restore", `${source}&from=archived`],
    ["knowledge delete", source],
    ["sources remove", "sources"],
    ["skills validate", "skills"],
    ["skills deprecate", "skills"],
    ["review settle", "review?state=conflict", { writes: 2 }],
    ["review attest", "review?state=low_confidence"],
    ["review challenge", "review?state=low_confidence"],
    ["claim attest", `claims/${setup.claim}`],
    ["claim challenge", `claims/${setup.claim}`],
    ["session erase", session, { fill: { containing: "zorblat" }, has: "containing" }],
    ["session end", session],
    ["settings policy", "settings", { fill: { policy: "publish: {level: claims}" } }],
    ["proof publish", `${session}?view=proof`],
    ["proof withdraw", `${session}?view=proof`],
    ["proof export", `${session}?view=proof`, { downloads: true }],
    ["session delete", session],
    ["run approve", `runs/${setup.runs[0]}`],
    ["run refuse", `runs/${setup.runs[1]}`],
    ["activity read", "notifications"],
    ["watches watch", "watches", { fill: { query: "outage" } }],
    ["watches unwatch", "watches"],
    ["watches create", "webhooks", { fill: { query: "unheard", url: "https://unused.invalid" } }],
    ["dead_letters replay", "dead-letters"],
    ["following follow", "following", { fill: { target: "billing" } }],
    ["following unfollow", "following"],
    ["agent follow", `agents/${setup.bob}`],
    ["agent unfollow", `agents/${setup.bob}`],
    ["agent profile", `agents/${setup.owner}`, { fill: { profile_summary: "Owns the org." } }],
    ["users assign", "users"],
    ["user export", "users/one?user=ana", { downloads: true }],
    ["user erase", "users/one?user=ana"],
    ["keys create", "keys", { fill: { name: "deploys" }, isKey: true }],
    ["keys rotate", "keys?q=deploys", { isKey: true }],
    ["keys revoke", `keys?agent=${setup.bob}`],
    ["keys issue", `keys?agent=${setup.bob}`, { isKey: true }],
    ["consent allow", setup.consent, { leaves: true }],
    ["consent deny", setup.consent, { leaves: true }],
    ["team_agents register", "team/agents", { fill: { name: "scout" }, isKey: true }],
    ["ui suspend", "team/agents?q=scout"],
    ["ui wake", "team/agents?q=scout"],
    ["ui delete", "team/agents?q=scout"],
    ["people invite", "team", { fill: { email: "new@example.com" } }],
    ["people withdraw", "team?q=new@"],
    ["people role", "team?q=viewer@", { fill: { role: "member" } }],
    ["password change", "password", { fill: { password: setup.password, new_password: "another long one", repeated_password: "another long one" } }],
    ["payments payout", "payments", { fill: { address: `0x${"1".repeat(40)}` } }],
    ["settings others", "settings"],
    ["settings llm", "settings"],
    ["settings federate", "settings"],
    ["settings export", "settings", { downloads: true }],
    ["federation add", "federation", { fill: setup.peer }],
    ["federation pause", "federation"],
    ["federation resume", "federation"],
    ["federation resync", "federation"],
    ["federation remove", "federation"],
    ["orgs create", "orgs", { fill: { org: "spare", email: "first@example.com" } }],
    ["orgs limit", "orgs?q=spare", { fill: { memories: "100k" } }],
    ["orgs suspend", "orgs?q=spare"],
    ["orgs resume", "orgs?q=spare"],
    ["orgs erase", "orgs?q=spare"],
    ["orgs invite", "orgs?q=acme", { fill: { email: "heir@example.com" } }],
    ["base sign_out", "", { isSilent: true }],
    ["sign_in key", "sign-in?with=key", { fill: { key: setup.key }, isSilent: true }],
    ["sign_in invitation", "sign-in?with=invitation", { fill: { invitation: () => secrets.at(-1), password: setup.password } }],
    ["sign_in password", "sign-in?with=password", { fill: { org: "ACME", email: "heir@example.com", password: setup.password }, isSilent: true }],
    ["settings erase", "settings", { fill: { org: "acme" } }],
  ];
}

/** The forms that the templates hold, whether or not a page shows them today. */
function formsInTemplates(folder) {
  return readdirSync(folder).flatMap((file) => {
    const text = readFileSync(`${folder}/${file}`, "utf8");
    const found = [...text.matchAll(/\b(?:action|button|switch)\("(\w+)"|name="do" value="(\w+)"/g)].map((match) => match[1] ?? match[2]);
    const ways = file === "sign_in.html" ? [...text.matchAll(/\("(\w+)", "[A-Z]/g)].map((match) => match[1]) : [];
    // These two post another form's fields on.
    const isUnnamed = text.includes('method="post"') && !found.length && !ways.length && !["confirm.html", "unsent.html"].includes(file);
    return [...found, ...ways, ...(isUnnamed ? ["(unnamed)"] : [])].map((action) => `${file.replace(".html", "")} ${action}`);
  });
}

async function everyForm(templates, json) {
  const setup = JSON.parse(json);
  const secrets = [];
  const forms = knownForms(setup, secrets);
  assert.deepEqual([...new Set(formsInTemplates(templates))].sort(), forms.map(([name]) => name).sort(), "each form needs a row in knownForms");

  const counts = async () => (await fetch(setup.counts)).json();
  let last;
  const resend = async ({ url, body, cookie }) => {
    const reply = await fetch(url, { method: "POST", body, headers: { cookie }, redirect: "manual" });
    await reply.arrayBuffer();
    return { status: reply.status, location: reply.headers.get("Location") ?? reply.headers.get("Refresh") };
  };
  // A double click: the same request goes out twice, and the browser takes the second reply.
  await page.route("**/console**", async (route, request) => {
    if (request.method() !== "POST" || last?.isDownload) return route.continue();
    const cookie = (await page.context().cookies(request.url())).map(({ name, value }) => `${name}=${value}`).join("; ");
    last = { url: request.url(), body: request.postData(), cookie };
    last.twin = resend(last);
    await route.continue();
  });
  const submit = async (button) => {
    const [reply] = await Promise.all([page.waitForResponse((it) => it.request().method() === "POST"), page.waitForEvent("load"), button.click()]);
    const answer = { status: reply.status(), location: reply.headers().location ?? reply.headers().refresh ?? null };
    if (answer.status >= 400) assert.fail(`${answer.status}: ${await page.locator("main").innerText()}`);
    assert.deepEqual(await last.twin, answer, "both clicks get one answer");
    return answer;
  };
  const result = async () => (await page.locator(".result").allInnerTexts()).join();

  async function send([name, path, { fill = {}, has, writes = 1, downloads, leaves, isKey, isSilent } = {}]) {
    if (path !== null) await page.goto(`${origin}/console${path && "/"}${path}`);
    assert.ok(await page.locator(`[name=do][value=${name.split(" ")[1]}]`).count(), "the page has the form");
    await page.locator("details").evaluateAll((all) => all.forEach((it) => (it.open = true)));
    const action = name.split(" ")[1];
    const form = page.locator(`form:has([name=do][value=${action}])${has ? `:has([name=${has}])` : ""}`).first();
    for (const [field, given] of Object.entries(fill)) {
      const input = form.locator(`[name=${field}]`);
      const value = typeof given === "function" ? given() : given;
      await ((await input.evaluate((it) => it.tagName)) === "SELECT" ? input.selectOption(value) : input.fill(value));
    }
    const button = form.locator(`button[value=${action}], button:not([name]):visible`).first();
    last = { isDownload: downloads };
    if (downloads) {
      const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
      return assert.equal(await download.failure(), null);
    }
    const before = await counts();
    let answer = await submit(button);
    if (!answer.location) answer = await submit(page.getByRole("button", { name: "Yes, go ahead" }));
    if (leaves) await page.waitForURL((url) => url.href.startsWith(setup.callback));
    const shown = await result();
    assert.ok(isSilent || leaves || shown, "it says what happened");
    const secret = (await page.locator(".secret").allTextContents())[0];
    if (secret) secrets.push(secret);

    const sent = last;
    const once = await counts();
    await page.reload();
    assert.equal(await result(), shown, "a reload shows the same result");
    await page.goBack();
    assert.deepEqual(await resend(sent), answer, "a late repeat gets the first answer");
    for (const [what, count] of Object.entries(await counts())) {
      assert.ok(count <= (once[what] ?? 0), `a repeat added to ${what}`);
      assert.ok(count - (before[what] ?? 0) <= writes, `a double click added twice to ${what}`);
    }
    if (isKey) {
      const { key } = await (await fetch(`${origin}/v1/agents/me`, { headers: { "X-Agent-Key": secret } })).json();
      assert.equal(key.expires_at, null, "the key that is shown lasts");
    }
    if (!leaves) await page.goto(origin + answer.location);
  }

  await page.goto(address);
  const failures = [];
  for (const form of forms) await send(form).catch((error) => failures.push(`${form[0]}: ${error.message}`));
  assert.equal(failures.join("\n"), "");
}
