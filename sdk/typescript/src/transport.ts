import { createParser, type EventSourceMessage } from "eventsource-parser";

import {
  AuthenticationError,
  ContextGraphAPIError,
  ContextGraphConnectionError,
  ContextGraphSDKError,
  ContextGraphTransportError,
  NotFoundError,
  PaymentRequiredError,
  PermissionDeniedError,
  ValidationError,
} from "./errors.js";
import type { PaymentTerms } from "./models.js";
import type { Payer } from "./payer.js";
import { refusal } from "./refusal.js";

export interface Options {
  /** For the operator's routes. */
  adminKey?: string;
  /** For a call, with all of its retries. The default is 30,000. */
  timeoutMs?: number;
  /** The default is 3. */
  retries?: number;
  payer?: Payer;
}

export interface StreamedEvent {
  /** Pass it as `last_event_id` to go on after this event. */
  id: string;
  type: string;
  data: Record<string, unknown>;
}

interface Route {
  verb: string;
  path: string;
  key: "agent" | "admin" | "none";
  query?: string[];
  header?: string[];
  /** Present if it takes JSON, with the fields that the caller does not choose. */
  body?: object;
  isRepeatable?: boolean;
  mayBeText?: boolean;
  hasNoReply?: boolean;
}

interface Call {
  route: Route;
  ids: string[];
  input: object;
  signal?: AbortSignal;
}

const PAGE_MAX = 1000;
const USER_ID_CHARS_MAX = 256;
const PASSING = [502, 503, 504];

const withInput = (call: Call, more: object): Call => ({ ...call, input: { ...call.input, ...more } });
const backoff = (tries: number, most: number) => Math.min(100 * 2 ** tries, most) * (0.5 + Math.random() / 2);
const kindOf = (response: Response) => response.headers.get("Content-Type") ?? "nothing";
const spelled = (value: unknown) => (value instanceof Date ? value.toISOString() : `${value}`);

async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
  signal?.throwIfAborted();
}

/** Keys, retries, payment, paging and streams, for every route. */
export class Transport {
  readonly url: string;
  readonly #key?: string;
  readonly #options: Options;
  #userId?: string;

  constructor(url: string, key?: string, options: Options = {}) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new ContextGraphConnectionError(`${url} is no service address; one looks like http://127.0.0.1:8420`);
    }
    if (new URL(url).username || new URL(url).password) {
      throw new ContextGraphConnectionError("a service's address has no user or password; give the key beside it");
    }
    // `fetch` would quote a key that cannot be a header in its error.
    if ([key, options.adminKey].some((it) => /[^ -~]/.test(it?.trim() ?? ""))) {
      throw new AuthenticationError("the key has characters that no key has", 401, { code: "unauthenticated" });
    }
    this.url = url.replace(/\/+$/, "");
    this.#key = key;
    this.#options = options;
  }

  /** The same client, acting as another agent. */
  withKey(key: string): this {
    return this.#copy(key, this.#userId);
  }

  /** The same client, whose every call is for this end user. */
  forUser(userId: string): this {
    return this.#copy(this.#key, this.#checkedUser(userId));
  }

  /** The id that `forUser` was given. */
  get userId(): string | undefined {
    return this.#userId;
  }

  #copy(key: string | undefined, userId: string | undefined): this {
    const client = new (this.constructor as new (...given: unknown[]) => this)(this.url, key, this.#options);
    client.#userId = userId;
    return client;
  }

  #checkedUser(id: unknown): string {
    // An unset variable must not become a call for no user, or for the user "undefined".
    if (typeof id !== "string") {
      throw new ValidationError(`\`user_id\` must be a string, got ${id === null ? id : typeof id}`, 400, { code: "invalid_value" });
    }
    if (!id.trim()) throw new ValidationError("`user_id` must not be blank", 400, { code: "blank_text" });
    if ([...id].length > USER_ID_CHARS_MAX || /[\0\p{Surrogate}]/u.test(id)) {
      const problem = `\`user_id\` must be Unicode text of at most ${USER_ID_CHARS_MAX} characters, with no NUL`;
      throw new ValidationError(problem, 400, { code: "invalid_value" });
    }
    if (this.#userId !== undefined && this.#userId !== id) {
      throw new PermissionDeniedError("this client is for one user, and cannot act for another", 403, { code: "forbidden" });
    }
    return id;
  }

  get #timeout(): number {
    // Timers take whole milliseconds, up to about 24 days.
    return Math.min(Math.ceil(this.#options.timeoutMs ?? 30_000), 2e9);
  }

  #request({ route, ids, input }: Call): [URL, RequestInit] {
    // These would be read as steps to another route.
    if (ids.some((id) => String(id).split("/").some((part) => ["", ".", ".."].includes(part)))) {
      throw new NotFoundError(`nothing has the id ${JSON.stringify(ids)}`, 404, { code: "not_found" });
    }
    const escaped = ids.map(encodeURIComponent);
    const url = new URL(this.url + route.path.replace(/{\w+}/g, () => escaped.shift() ?? ""));
    const { payment_token, as_operator, cursor, ...fields } = input as Record<string, unknown>;
    const take = (name: string) => [fields[name], delete fields[name]][0];
    const asAdmin = route.key === "admin" && this.#options.adminKey;
    // An id may be an email address, and proxies log URLs.
    const named = route.query?.includes("user_id") ? take("user_id") : undefined;
    const userId = named == null ? this.#userId : this.#checkedUser(named);
    const query = [...(route.query ?? []).map((name) => [name, take(name)]), ["cursor", cursor]];
    const headers = [
      ...(route.header ?? []).map((name) => [name, take(name.toLowerCase().replaceAll("-", "_"))]),
      ["X-Agent-Key", route.key === "none" || asAdmin ? undefined : this.#key],
      ["X-Admin-Key", asAdmin || as_operator ? this.#options.adminKey : undefined],
      ["X-User-Id", userId && encodeURIComponent(userId)],
      ["PAYMENT-SIGNATURE", payment_token],
      ["Content-Type", route.body && "application/json"],
    ];
    const given = (pairs: unknown[][]) =>
      pairs.filter(([, value]) => value != null).map(([name, value]): [string, string] => [`${name}`, spelled(value)]);
    for (const [name] of given(headers).filter(([, value]) => /[^ -~]/.test(value.trim()))) {
      throw new ValidationError(`\`${name}\` must be printable ASCII`, 400, { code: "invalid_parameter" });
    }
    url.search = new URLSearchParams(given(query)).toString();
    const body = route.body ? JSON.stringify({ ...fields, ...route.body }) : (fields.content as BodyInit | undefined);
    // A redirect would carry the key along.
    return [url, { method: route.verb, headers: given(headers), body, redirect: "manual" }];
  }

  /** One try, whose body arrives piece by piece. It fails when `patience` passes with nothing new. */
  async *#open(call: Call, patience: number): AsyncGenerator<string> {
    const [url, request] = this.#request(call);
    const stop = new AbortController();
    const inTime = async <T>(step: Promise<T>, ms: number) => {
      const timer = setTimeout(() => stop.abort(new Error("timed out")), ms);
      return step.finally(() => clearTimeout(timer));
    };
    try {
      const signal = AbortSignal.any([stop.signal, call.signal ?? stop.signal]);
      const response = await inTime(fetch(url, { ...request, signal }), this.#timeout);
      if (!response.ok || !response.body) throw await inTime(refusal(response), this.#timeout);
      if (!/^(text\/event-stream|application\/jsonl)/.test(kindOf(response))) throw this.#foreign(response);
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let piece; !(piece = await inTime(reader.read(), patience)).done; ) yield piece.value;
    } catch (error) {
      throw this.#typed(error, call);
    } finally {
      stop.abort();
    }
  }

  #typed(error: unknown, call: Call): Error {
    call.signal?.throwIfAborted();
    if (error instanceof ContextGraphSDKError) return error;
    const { message } = ((error as Error).cause ?? error) as Error;
    return new ContextGraphConnectionError(`no answer from ${this.url}: ${message}`, { cause: error });
  }

  /** Tries again where that cannot do the work twice. All tries share the timeout. */
  async #respond<T>(call: Call): Promise<[T, Headers]> {
    const { payment_token: isPaid, idempotency_key: once } = call.input as Record<string, unknown>;
    const takesKey = call.route.header?.includes("Idempotency-Key");
    const [url, request] = this.#request(takesKey ? withInput(call, { idempotency_key: once ?? crypto.randomUUID() }) : call);
    const isSafe = Boolean(call.route.isRepeatable || takesKey || isPaid);
    const [deadline, timeout] = [Date.now() + this.#timeout, AbortSignal.timeout(this.#timeout)];
    const signal = call.signal ? AbortSignal.any([timeout, call.signal]) : timeout;
    for (let tries = 0; ; tries++) {
      let response: Response | undefined;
      let text: string;
      try {
        response = await fetch(url, { ...request, signal });
        if (!response.ok) throw await refusal(response);
        text = await response.text();
      } catch (cause) {
        const error = this.#typed(cause, call);
        const wasNeverSent = (cause as { cause?: { code?: string } }).cause?.code === "ECONNREFUSED";
        const mayRetry =
          error instanceof ContextGraphAPIError
            ? error.status === 429 || (isSafe && PASSING.includes(error.status))
            : isSafe || wasNeverSent;
        const pause = Math.max(backoff(tries, 3000), 1000 * Number(response?.headers.get("Retry-After")) || 0);
        // An open payment is asked after for as long as there is time.
        if (!mayRetry || (tries >= (this.#options.retries ?? 3) && !isPaid) || Date.now() + pause >= deadline) throw error;
        await sleep(pause, call.signal);
        continue;
      }
      return [this.#read(call.route, response, text) as T, response.headers];
    }
  }

  #read(route: Route, response: Response, text: string): unknown {
    if (route.mayBeText && !kindOf(response).includes("json")) return text;
    try {
      return route.hasNoReply ? undefined : JSON.parse(text);
    } catch {
      throw this.#foreign(response);
    }
  }

  #foreign(response: Response): Error {
    return new ContextGraphTransportError(`${this.url} answered with ${kindOf(response)}, not as ContextGraph does`);
  }

  protected async send<T>(call: Call): Promise<T> {
    try {
      return (await this.#respond<T>(call))[0];
    } catch (due) {
      const { payer } = this.#options;
      const { payment_token: isPaid } = call.input as Record<string, unknown>;
      if (!(due instanceof PaymentRequiredError) || !payer || !due.body.x402 || isPaid) throw due;
      let { asset, decimals = 6 } = payer.options;
      if (!asset) {
        const route: Route = { verb: "GET", path: "/v1/org/payments", key: "agent", isRepeatable: true };
        // The terms are the org's, so their route refuses a user.
        const terms = await this.#copy(this.#key, undefined).send<PaymentTerms>({ ...call, route, ids: [], input: {} });
        [asset, decimals] = [`${terms.network}/${terms.asset}`, terms.decimals];
      }
      return this.send(withInput(call, { payment_token: await payer.pay(due, asset, decimals) }));
    }
  }

  /** `limit` counts over all pages. */
  protected async *items<T>(call: Call): AsyncGenerator<T> {
    let left = (call.input as { limit?: number }).limit ?? Infinity;
    let cursor: string | null = null;
    do {
      const [items, headers]: [T[], Headers] = await this.#respond(withInput(call, { cursor, limit: Math.min(left, PAGE_MAX) }));
      yield* items;
      [left, cursor] = [left - items.length, headers.get("X-Next-Cursor")];
    } while (cursor && left > 0);
  }

  protected async collect<T>(call: Call): Promise<T[]> {
    const all = [];
    for await (const item of this.items<T>(call)) all.push(item);
    return all;
  }

  protected async *lines(call: Call): AsyncGenerator<string> {
    let open = "";
    for await (const piece of this.#open(call, this.#timeout)) {
      const [first, ...rest] = piece.split("\n");
      open += first;
      for (const next of rest) {
        yield `${open}\n`;
        open = next;
      }
    }
  }

  /** One subscription, over as many connections as it takes. */
  protected async *events(call: Call): AsyncGenerator<StreamedEvent> {
    const { heartbeat = 30, last_event_id } = call.input as { heartbeat?: number; last_event_id?: string };
    const arrived: EventSourceMessage[] = [];
    for (let [last, failures] = [last_event_id, 0]; ; await sleep(backoff(++failures, 10_000), call.signal)) {
      const parser = createParser({ onEvent: (event) => arrived.push(event) });
      try {
        for await (const piece of this.#open(withInput(call, { last_event_id: last }), this.#timeout + 1000 * heartbeat)) {
          parser.feed(piece);
          for (const { id, event, data: text } of arrived.splice(0)) {
            const data = JSON.parse(text);
            [last, failures] = [id ?? last, 0];
            if (event !== "HEARTBEAT") yield { id: last ?? "", type: event ?? data.type, data };
          }
        }
      } catch (error) {
        const isPassing =
          error instanceof ContextGraphAPIError
            ? [429, ...PASSING].includes(error.status)
            : error instanceof ContextGraphConnectionError;
        if (!isPassing || !last || !call.route.isRepeatable) throw error;
      }
      if (!last || !call.route.isRepeatable) return;
    }
  }
}
