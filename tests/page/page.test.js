// Opens ssa.html in Chromium and uses it. PICTURE names a file for the picture in docs/inspecting.md.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dir, gobeast, visit } from "./browser.js";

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

writeFileSync(join(dir, "main.go"), SOURCE);

/** @param {string} func */
async function open(func) {
  gobeast(["build", "-o", "program"], { GOSSAFUNC: func });
  const page = await visit("ssa.html", { viewport: { width: 1280, height: 450 } });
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
