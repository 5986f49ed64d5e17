// The service worker: the network comes first, so that a new release shows at the next load, and
// the last complete release stands in when there is no network.

declare const self: ServiceWorkerGlobalScope;
/** `cargo xtask dist` puts it in front of this script, which changes it for every release. */
declare const RELEASE: { id: string; files: string[] };

/** Two copies of the site may share an origin. */
const PREFIX = `tideline ${self.registration.scope} `;
const CACHE = PREFIX + RELEASE.id;
const HASHED = /-[0-9a-f]{12,16}[._]/;
/** A network that takes longer than this to answer is as good as none. */
const PATIENCE_MS = 3000;

const ours = async () => (await caches.keys()).filter((name) => name.startsWith(PREFIX));

async function install() {
  const request = (file: string) =>
    new Request(file, { cache: HASHED.test(file) ? "default" : "no-cache" });
  await (await caches.open(CACHE)).addAll(RELEASE.files.map(request));
  await self.skipWaiting();
}

/** The release before stays, since a tab that is still open may yet ask for a part of it. */
async function activate() {
  const older = (await ours()).filter((name) => name !== CACHE);
  const sizes = await Promise.all(older.map(async (name) => (await caches.open(name)).keys()));
  const previous = older.findLast((_, index) => sizes[index].length > 0);
  await Promise.all(older.filter((name) => name !== previous).map((name) => caches.delete(name)));
  await self.clients.claim();
}

async function kept(url: URL) {
  const file = url.origin + url.pathname.replace(/\/$/, "/index.html");
  const cacheName = HASHED.test(file) ? undefined : CACHE;
  const response = await caches.match(file, { cacheName, ignoreVary: true });
  // A page may not be answered with what was redirected, as some hosts do with index.html.
  return response?.redirected ? new Response(response.body, response) : response;
}

async function respond(request: Request) {
  const url = new URL(request.url);
  const copy = await kept(url);
  if (!copy) return fetch(request);
  if (HASHED.test(url.pathname)) return copy;
  const fresh = fetch(new Request(request, { cache: "no-cache" })).then(
    (response) => (response.status >= 400 ? copy : response),
    () => copy,
  );
  return Promise.race([fresh, new Promise<Response>((late) => setTimeout(late, PATIENCE_MS, copy))]);
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("fetch", (event) => {
  const { method, url } = event.request;
  if (method === "GET" && url.startsWith(self.registration.scope)) {
    event.respondWith(respond(event.request));
  }
});

export {};
