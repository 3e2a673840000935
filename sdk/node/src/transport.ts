import http from "node:http";
import { buffer } from "node:stream/consumers";
import { KafsimError } from "./error.js";
import { text } from "./values.js";

export interface Request {
  query?: object;
  /** Sent as JSON. */
  body?: object;
  content?: { type: string; data: string | Uint8Array };
  signal?: AbortSignal | undefined;
}

/** Speaks to the control API through node:http, since fetch is slow to load and tests often replace it. */
export class Transport {
  /** The address of the control API, the dashboard and the schema registry. */
  readonly url: string;
  readonly #token: string | undefined;
  /** The requests that have no answer yet. */
  protected readonly unanswered = new Set<{ method: string; path: string }>();

  constructor(url: string, token?: string) {
    if (!URL.canParse(url) || new URL(url).protocol !== "http:") {
      throw new KafsimError(`${JSON.stringify(url)} is not an address such as http://127.0.0.1:9080`);
    }
    this.url = url.replace(/\/+$/, "");
    this.#token = token;
  }

  protected async call<T>(method: string, path: string, request: Request = {}): Promise<T> {
    return JSON.parse((await this.read(method, path, request)).toString());
  }

  protected async read(method: string, path: string, request: Request = {}): Promise<Buffer> {
    return await buffer(await this.open(method, path, request));
  }

  protected async open(method: string, path: string, request: Request): Promise<http.IncomingMessage> {
    const content = request.body ? { type: "application/json", data: JSON.stringify(request.body) } : request.content;
    const options: http.RequestOptions = {
      method,
      path: new URL(this.url).pathname.replace(/\/$/, "") + path + queryString(request.query),
      headers: {
        "user-agent": "kafsim", // which the registry's faults spare
        ...(content && { "content-type": content.type }),
        ...(this.#token && { authorization: `Bearer ${this.#token}` }),
      },
      // No pool, so no idle socket that a runner reports as a leak.
      agent: false,
      signal: request.signal,
    };
    let response: http.IncomingMessage;
    const pending = { method, path };
    this.unanswered.add(pending);
    try {
      response = await new Promise((resolve, reject) => {
        http.request(this.url, options, resolve).on("error", reject).end(content?.data);
      });
    } catch (cause) {
      request.signal?.throwIfAborted();
      throw new KafsimError(`${method} ${path}: no answer from kafsim at ${this.url}; has it stopped?`, { cause });
    } finally {
      this.unanswered.delete(pending);
    }
    if (response.statusCode === 200) return response;
    const answer = (await buffer(response)).toString();
    const refusal = response.headers["content-type"]?.includes("json") ? JSON.parse(answer) : {};
    const reason =
      refusal.error_description ?? refusal.error ?? refusal.message ?? `${method} ${path}: ${answer.trim()}`;
    throw new KafsimError(reason, { status: response.statusCode ?? 0 });
  }
}

function queryString(query: object = {}): string {
  const pairs = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) pairs.append(name, text(value));
  }
  return pairs.size > 0 ? `?${pairs}` : "";
}
