import { ContextGraphConnectionError } from "./errors.js";
import { Methods } from "./methods.js";
import type { Options } from "./transport.js";

export * from "./errors.js";
export type * from "./methods.js";
export type * from "./models.js";
export { Payer, type PayerOptions, type Quote } from "./payer.js";
export type { Options, StreamedEvent } from "./transport.js";

export class ContextGraph extends Methods {
  /** A client of the service at `url`, which acts as the agent of `key`. That may be a token. */
  static http(url: string, key?: string, options?: Options): ContextGraph {
    return new ContextGraph(url, key, options);
  }

  /** A client of this machine's own service, as its owner. The `cg` on PATH starts it if need be. Needs Node.js. */
  static async local({ dataDir, ...options }: Options & { dataDir?: string } = {}): Promise<ContextGraph> {
    const [{ execFile }, { promisify }] = await Promise.all([import("node:child_process"), import("node:util")]);
    const env = { ...process.env, ...(dataDir && { CG_DATA_DIR: dataDir, CG_PORT: "0" }) };
    const { stdout } = await promisify(execFile)("cg", ["start", "--keys"], { env }).catch((cause) => {
      const missing = "there is no `cg` on PATH; install it, or use ContextGraph.http(url, key)";
      const problem = cause.code === "ENOENT" ? missing : cause.message.split("error: ").at(-1).trim();
      throw new ContextGraphConnectionError(problem, { cause });
    });
    const started = JSON.parse(stdout);
    return new ContextGraph(started.url, started.api_key, { adminKey: started.admin_key, ...options });
  }
}
