// Opens the page of `gobeast explain -html` in Chromium and uses it.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dir, gobeast, visit } from "./browser.js";

const MARKUP = "</script><!--<script><img src=x onerror=document.title='run'>";
const MAIN = `package main

var table = make([]int, 3)

func main() {
	for i := range len(table) * 9 {
		count := table[i] // ${MARKUP}
		keep(&count)
	}
}
`;
// The store is far down a long file, and there are more findings than the list shows at first.
const KEEP = `package main
${"\n".repeat(3000)}
var last *int

//go:noinline
func keep(p *int) { last = p }

func init() {
${"\tlast = new(int)\n\tkeep(last)\n".repeat(80)}}
`;

writeFileSync(join(dir, "main.go"), `\ufeff${MAIN.replaceAll("\n", "\r\n")}`);
writeFileSync(join(dir, "k<b>éep.go"), KEEP);
gobeast(["explain", "-html", "explain.html"]);

async function open() {
  const page = await visit("explain.html");
  await page.locator(".chosen").waitFor();
  return page;
}

test("the hottest finding is open beside its line, and its causes lead to theirs", async () => {
  const page = await open();
  assert.match(await page.locator("#list button").first().innerText(), /count is moved to the heap\s+\.\/main\.go:7/);
  assert.equal(await page.locator(".chosen").getAttribute("data-line"), "7");
  const causes = page.locator("details[open] li");
  await causes.first().waitFor();
  assert.match((await causes.allInnerTexts()).join(), /passed to main\.keep.*package-level variable main\.last/s);

  await causes.last().locator("button").click();
  assert.equal(await page.locator("#files").inputValue(), "./k<b>éep.go");
  const box = await page.locator(".chosen", { hasText: "func keep(p *int) { last = p }" }).boundingBox();
  assert.ok(box && box.y > 0 && box.y < 720);

  const assembly = page.locator(".assembly", { hasText: "main.keep" });
  await assembly.locator("summary").click();
  assert.match(await assembly.locator("pre").innerText(), /main\.last\(SB\).*RET/s);
});

test("the list grows, and is filtered by kind and by text", async () => {
  const page = await open();
  const entries = page.locator("#list button");
  assert.equal(await entries.count(), 100);
  await page.locator("#more").click();
  assert.ok((await entries.count()) > 160 && (await page.locator("#more").isHidden()));
  assert.match(await page.locator("#kinds").innerText(), /bounds checks: 1 /);

  await page.locator("#search").fill("INDEX");
  assert.equal(await entries.count(), 1);
  assert.ok(await page.locator("#source .bounds").isVisible());
  await page.locator("#kinds .bounds input").uncheck();
  assert.equal(await page.locator("#list").innerText(), "No findings.");
  assert.ok(await page.locator("#source .bounds").isHidden());
});

test("source text and file names stay text", async () => {
  const page = await open();
  assert.ok((await page.locator(".chosen").innerText()).endsWith(MARKUP));
  assert.equal(await page.locator("img, select b, small b").count(), 0);
  assert.equal(await page.title(), "gobeast explain");
});

test("the colours follow the reader's scheme", async () => {
  const page = await open();
  const red = () => page.locator(".chosen").evaluate((line) => parseInt(getComputedStyle(line).backgroundColor.slice(4)));
  assert.ok((await red()) > 200);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.ok((await red()) < 100);
});
