import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import sirv from "sirv";

/** The file with this ending that `cargo xtask dist` has packed. */
export function packed(ending: string) {
  const folder = join(import.meta.dirname, "../../packages");
  const name = readdirSync(folder).find((name) => name.endsWith(ending));
  if (!name) throw new Error(`There is no ${ending} in ${folder}. Run cargo xtask dist.`);
  return join(folder, name);
}

/** On a free loopback port, and so an origin of its own. */
export async function serve(listener: RequestListener, base = "/") {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://127.0.0.1:${port}${base}`,
    close: () => server.close().closeAllConnections(),
  };
}

/** A static host with no CORS headers. It looks at the folder anew for each request. */
export function serveFolder(folder: string, base: string) {
  const serveFile = sirv(folder, { dev: true });
  return serve((request, response) => {
    if (request.url?.startsWith(base)) {
      request.url = `/${request.url.slice(base.length)}`;
      serveFile(request, response);
    } else {
      response.writeHead(404).end(`The site is under ${base}`);
    }
  }, base);
}
