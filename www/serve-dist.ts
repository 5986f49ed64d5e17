import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import sirv from "sirv";

// Not the root, so that any absolute URL in the site fails the tests.
const BASE = "/tideline/";

/** Serves the built site on a free loopback port for as long as the tests run. */
export default async function serveDist() {
  const site = process.env.TIDELINE_SITE ?? fileURLToPath(new URL("../dist", import.meta.url));
  const serveFile = sirv(site);
  const server = createServer((request, response) => {
    if (request.url?.startsWith(BASE)) {
      request.url = `/${request.url.slice(BASE.length)}`;
      serveFile(request, response);
    } else {
      response.writeHead(404).end(`The site is under ${BASE}`);
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  process.env.TIDELINE_URL = `http://127.0.0.1:${port}${BASE}`;
  return () => void server.close();
}
