// Opens ssa.html in Chromium and uses it. GOBEAST names the compiler, CHROMIUM the browser, and PICTURE a file for the
// picture in docs/inspecting.md.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const SOURCE = `package main

var primes = [8]int{2, 3, 5, 7, 11, 13, 17, 19}

func guarded(k int) int {
	if uint(k) < 8 {
		return primes[k]
	}
	return -1
}

func markup(s []int) (text string) {
	for range s {
		text += "</script><h2><img src=x onerror=document.title='run'>"
	}
	return text
}

func main() { println(guarded(3), markup(nil)) }
`;

const gobeast = process.env.GOBEAST ?? fileURLToPath(new URL("../../target/debug/gobeast", import.meta.url));
const dir = mkdtempSync(join(tmpdir(), "page"));
writeFileSync(join(dir, "go.mod"), "module demo\n\ngo 1.27\n");
writeFileSync(join(dir, "main.go"), SOURCE);
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(async () => {
  await browser.close();
  rmSync(dir, { recursive: true });
});

/** @param {string} func */
async function open(func) {
  const env = { ...process.env, GOSSAFUNC: func, GOWORK: "off", GOFLAGS: "-buildvcs=false" };
  execFileSync(gobeast, ["build", "-o", "/dev/null"], { cwd: dir, env, stdio: "pipe" });
  const page = await browser.newPage({ viewport: { width: 1280, height: 450 } });
  const url = pathToFileURL(join(dir, "ssa.html")).href;
  page.on("pageerror", assert.fail);
  page.on("request", (request) => assert.equal(request.url(), url));
  await page.goto(url);
  /** @param {string} name */
  const column = (name) => page.locator("details", { has: page.locator("h2", { hasText: new RegExp(`^${name}`) }) }).first();
  // Reasons have invisible characters between their letters.
  const story = async () => (await page.locator("#story").innerText()).replaceAll("\u2060", "");
  return { page, column, story };
}

test("a click follows a value to the pass that removes it", async () => {
  const { page, column, story } = await open("guarded");
  await column("start").locator("li", { hasText: "IsInBounds" }).locator("[data-name]").first().click();
  assert.match(await story(), /^v\d+ appears at start and is removed by prove: Proved IsInBounds: 0 <= v\d+ < 8$/);
  assert.equal(await column("prove").locator("li.removed.followed").count(), 1);
  assert.doesNotMatch(await column("prove").innerHTML(), /IsInBounds/);

  await page.locator("#fold").click();
  await page.locator("#story button", { hasText: "prove" }).click();
  assert.ok(await column("prove").locator("li.removed.followed").isVisible());
  if (process.env.PICTURE) {
    for (const name of ["start", "genssa"]) await column(name).locator("summary").click();
    await page.locator("#hide").check();
    await page.mouse.move(0, 0);
    await page.locator("main").evaluate((main) => main.scrollTo(0, 0));
    await page.screenshot({ path: process.env.PICTURE });
  }
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(".followed").count(), 0);
});

test("a click follows a source line to its instructions", async () => {
  const { column, story } = await open("guarded");
  await column("sources").locator("li", { hasText: "return primes[k]" }).click();
  assert.match(await story(), /^Line 7 ends as \d+ instructions? in genssa/);
  assert.match((await column("genssa").locator(".followed").allInnerTexts()).join(), /main\.primes/);
});

test("unchanged passes are folded, and keep their code", async () => {
  const { page } = await open("guarded");
  const quiet = page.locator(".quiet").first();
  assert.equal(await page.locator(".quiet[open]").count(), 0);
  await quiet.locator("summary").click();
  assert.match(await quiet.innerText(), /Return/);
  await page.locator("#hide").check();
  assert.ok(await quiet.isHidden());
});

test("the graph has every block, and source text stays text", async () => {
  const { page, column } = await open("markup");
  await page.locator("#graphs").check();
  const start = column("start");
  assert.equal(await start.locator("svg g").count(), await start.locator("[data-block]").count());
  assert.equal(await start.locator("svg .back").count(), 1);
  await start.locator("svg g").last().click();
  assert.equal(await start.locator(".label.followed").count(), 1);

  assert.match(await column("sources").innerText(), /<\/script><h2><img/);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.title(), "main.markup");
});
