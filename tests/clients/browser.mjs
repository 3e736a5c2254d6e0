// What the scripts that drive Chromium share. It is joined to console.mjs, and imported by mcp_oauth.mjs.
import { chromium } from "playwright-core";

/** A browser that can reach only this machine. */
export function launch(executablePath) {
  const args = ["--disable-background-networking", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath, args });
}

export async function signInAsOwner(page, password) {
  await page.getByLabel("Org").fill("acme");
  await page.getByLabel("Email").fill("owner@example.com");
  await page.getByLabel("Password", { exact: true }).fill(password);
  await page.keyboard.press("Enter");
}
