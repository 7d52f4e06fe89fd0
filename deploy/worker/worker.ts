// Stores the bodies of usage reports, and hands them to `telemetry pull`, which checks them.
// It keeps each body and its day, and nothing else of a request. It logs nothing.

interface Env {
  DATABASE: D1Database;
  RATE_LIMIT: RateLimit;
  DAILY_QUOTA_MB: number;
  KEEP_DAYS: number;
  TELEMETRY_PULL_TOKEN?: string;
}

/** A body, with the lowest and the highest id in the table. */
interface StoredBody {
  id: number;
  gzip: string;
  oldest: number;
  newest: number;
}

const MAX_BODY_BYTES = 256 * 1024;
const MIN_TOKEN_LENGTH = 32;
const DAY_MS = 86_400_000;
// A body's id is its day times this, plus the bytes of quota that the day has used with it. So ids
// only grow, and one written row is the order, the date and the count for the quota.
const IDS_PER_DAY = 10_000_000_000;
// In bytes of quota. The free plan gives a request 10 ms of CPU.
const PAGE_BYTES = 256 * 1024;

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const path = new URL(request.url).pathname;
    const route = path === "/v1/reports" ? store : path === "/v1/pull" ? handOut : undefined;
    if (!route) return answer(404, "no such route; POST to /v1/reports");
    if (request.method !== "POST") return answer(405, "use POST", { Allow: "POST" });
    try {
      return await route(request, env);
    } catch {
      return answer(503, "the database cannot be used; try again later");
    }
  },

  async scheduled(event: ScheduledController, env: Env): Promise<void> {
    const firstKept = (dayOf(event.scheduledTime) - env.KEEP_DAYS) * IDS_PER_DAY;
    await query(env, "DELETE FROM bodies WHERE id < ?1", firstKept);
  },
} satisfies ExportedHandler<Env>;

async function store(request: Request, env: Env): Promise<Response> {
  // The address goes only to Cloudflare's counter. An IPv6 sender counts by its network.
  const address = request.headers.get("CF-Connecting-IP") ?? "";
  const { success } = await env.RATE_LIMIT.limit({ key: address.split(":", 4).join(":") });
  if (!success) return answer(429, "too many requests", { "Retry-After": "60" });

  const body = await read(request);
  if (!body) return answer(413, "larger than 256 KiB, the limit for a request");
  const bytes = new Uint8Array(await body.arrayBuffer());
  if (bytes[0] === 0x1f && bytes[1] === 0x8b) {
    return answer(415, "the body is compressed; send plain JSON");
  }
  if (!/^\s*\{/.test(await body.text())) return answer(400, "not JSON; send one report a line");

  const packed = body.stream().pipeThrough(new CompressionStream("gzip"));
  const gzip = await new Response(packed).arrayBuffer();
  // The other two terms bound what `pull` has to unpack, and the rows that a day can write.
  const cost = Math.max(gzip.byteLength, Math.ceil(body.size / 8), 256);
  const now = Date.now();
  const dayStart = dayOf(now) * IDS_PER_DAY;
  const stored = await query(
    env,
    `INSERT INTO bodies SELECT used + ?3, ?4
     FROM (SELECT max(coalesce((SELECT max(id) FROM bodies), 0), ?1) AS used)
     WHERE used < ?2 RETURNING id`,
    dayStart,
    dayStart + Math.min(env.DAILY_QUOTA_MB * 1e6, IDS_PER_DAY / 2),
    cost,
    gzip,
  );
  if (stored.rows.length > 0) return new Response(null, { status: 204 });
  return answer(429, "the day's quota is used up; try again after midnight UTC", {
    "Retry-After": String(Math.ceil((DAY_MS - (now % DAY_MS)) / 1000)),
  });
}

/** The request's body is the cursor of the last page, or empty. A page has bodies of one day. */
async function handOut(request: Request, env: Env): Promise<Response> {
  if (!(await hasToken(request, env))) return answer(401, "wrong token");
  const [pulledFrom, after] = (await request.text()).split(":");
  const { database, rows } = await query<StoredBody>(
    env,
    `SELECT id, hex(gzip) AS gzip,
       (SELECT min(id) FROM bodies) AS oldest, (SELECT max(id) FROM bodies) AS newest FROM bodies
     WHERE id > ?1 AND id < (SELECT min(id) FROM bodies WHERE id > ?1) + ?2 ORDER BY id`,
    Number(after) || 0,
    PAGE_BYTES,
  );
  if (pulledFrom && pulledFrom !== database) return answer(409, "a cursor of another database");
  const last = rows.at(-1);
  if (!last) return new Response(null, { status: 204 });
  return Response.json({
    day: Math.floor(last.id / IDS_PER_DAY),
    bodies: rows.map((row) => row.gzip),
    cursor: `${database}:${last.id}`,
    is_last: last.id === last.newest,
    // The last body that was pulled is deleted, so later ones may be too.
    has_gap: Number(after) < last.oldest,
  });
}

async function hasToken(request: Request, env: Env): Promise<boolean> {
  const token = env.TELEMETRY_PULL_TOKEN?.trim() ?? "";
  const hash = (text: string) => crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  const given = await hash(request.headers.get("Authorization") ?? "");
  const isSame = crypto.subtle.timingSafeEqual(given, await hash(`Bearer ${token}`));
  return isSame && token.length >= MIN_TOKEN_LENGTH;
}

/** Runs one statement, and makes the tables if they are missing. `database` is a random name. */
async function query<Row>(
  env: Env,
  sql: string,
  ...values: unknown[]
): Promise<{ database: string | undefined; rows: Row[] }> {
  const [, , named, result] = await env.DATABASE.batch<Row & { name: string }>([
    env.DATABASE.prepare("CREATE TABLE IF NOT EXISTS bodies (id INTEGER PRIMARY KEY, gzip BLOB)"),
    env.DATABASE.prepare("CREATE TABLE IF NOT EXISTS own AS SELECT hex(randomblob(8)) AS name"),
    env.DATABASE.prepare("SELECT name FROM own"),
    env.DATABASE.prepare(sql).bind(...values),
  ]);
  return { database: named?.results[0]?.name, rows: result?.results ?? [] };
}

/** Gives nothing for a body past the limit, which is never held whole. */
async function read(request: Request): Promise<Blob | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    size += chunk.byteLength;
    if (size > MAX_BODY_BYTES) return undefined;
    chunks.push(chunk);
  }
  return new Blob(chunks);
}

function dayOf(unixMs: number): number {
  return Math.floor(unixMs / DAY_MS);
}

function answer(status: number, text: string, headers: Record<string, string> = {}): Response {
  return new Response(`${text}\n`, { status, headers });
}
