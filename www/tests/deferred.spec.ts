// The inspectors and Kafka's tools are a second download, made on demand.
import { expect } from "@playwright/test";
import { click, run, state, test } from "./playground";

const list = "kafka-topics.sh --zookeeper zk0:2181 --list";

test("the playground needs none of it, and a tool fetches it once", async ({ page }) => {
  const fetched: string[] = [];
  page.on("request", (request) => fetched.push(request.url()));
  await run(
    page,
    "help\ntopic t --replicas 9\nproduce orders a\nadd-broker b3\nstop b0\nkill b1\nwait 40s",
  );
  expect(fetched).toEqual([]);

  await Promise.all([run(page, list), run(page, "wait 1s")]);
  await click(page, "ZooKeeper");
  const [tool, wait] = (await state(page)).commands.slice(-2);
  expect([tool.output, wait.line]).toEqual(["__consumer_offsets\norders\n", "wait 1s"]);
  expect(fetched).toEqual([expect.stringMatching(/\.deferred\.wasm$/)]);
});

test("a failed download is named, and can be tried again", async ({ page }) => {
  await page.route("**/*.deferred.wasm", (route) => route.fulfill({ body: "" }), { times: 2 });
  await expect(run(page, list)).rejects.toThrow("could not be downloaded");
  await click(page, "Files");
  await expect(page.getByRole("alert")).toContainText("could not be downloaded");
  await click(page, "Files");
  await expect(page.getByRole("region", { name: "Files panel" })).toContainText("orders-0");
});
