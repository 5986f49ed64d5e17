import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packed, serveFolder } from "./tests/servers";

// Not the root, so that any absolute URL in the site fails the tests.
const BASE = "/tideline/";

/** Unpacks the release's archive outside the checkout, and serves it for as long as the tests run. */
export default async function serveDist() {
  const folder = mkdtempSync(join(tmpdir(), "tideline-site-"));
  if (!process.env.TIDELINE_SITE) {
    execFileSync("tar", ["-xzf", packed(".tar.gz"), "-C", folder, "--strip-components=1"]);
    process.env.TIDELINE_SITE = folder;
  }
  const server = await serveFolder(process.env.TIDELINE_SITE, BASE);
  process.env.TIDELINE_URL = server.url;
  return () => {
    server.close();
    rmSync(folder, { recursive: true });
  };
}
