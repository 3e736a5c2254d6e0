import { once } from "node:events";
import http from "node:http";

import { ContextGraph } from "../dist/index.js";

const { SERVICE_URL, ADMIN_KEY } = process.env;
export const operator = ContextGraph.http(SERVICE_URL, undefined, { adminKey: ADMIN_KEY });

export async function agent(options, url = SERVICE_URL) {
  const { api_key } = await operator.registerAgent({ name: "alice", org_id: crypto.randomUUID() });
  return ContextGraph.http(url, api_key, options);
}

/** Passes requests on. Each of `faults` in turn spoils one, and `seen` gets their paths. */
export async function relay(t, faults, seen = []) {
  const server = http.createServer((request, response) => {
    seen.push(request.url);
    const fault = faults.shift();
    if (fault === "silent") return;
    if (typeof fault === "number") return response.writeHead(fault).end("<html>");
    const onward = http.request(SERVICE_URL + request.url, { method: request.method, headers: request.headers }, (reply) => {
      if (fault === "lost") return response.destroy();
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
      reply.on("data", (piece) => fault === "cut" && piece.includes("CLAIM_CREATED") && response.socket.end());
    });
    response.on("close", () => onward.destroy());
    request.pipe(onward.on("error", () => response.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
