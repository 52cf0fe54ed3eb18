// A module in a temporary folder, and a browser for the pages that gobeast writes there. GOBEAST names the compiler, and
// CHROMIUM the browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const compiler = process.env.GOBEAST ?? fileURLToPath(new URL("../../target/debug/gobeast", import.meta.url));
export const dir = mkdtempSync(join(tmpdir(), "page"));
writeFileSync(join(dir, "go.mod"), "module demo\n\ngo 1.27\n");
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(async () => {
  await browser.close();
  rmSync(dir, { recursive: true });
});

/**
 * @param {string[]} args
 * @param {Record<string, string>} [variables]
 */
export function gobeast(args, variables) {
  const env = { ...process.env, GOWORK: "off", GOFLAGS: "-buildvcs=false", ...variables };
  execFileSync(compiler, args, { cwd: dir, env, stdio: "pipe" });
}

/**
 * The page must raise no error, and ask for no other file.
 * @param {string} name
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function visit(name, options) {
  const page = await browser.newPage(options);
  const url = pathToFileURL(join(dir, name)).href;
  page.on("pageerror", assert.fail);
  page.on("request", (request) => assert.equal(request.url(), url));
  await page.goto(url);
  return page;
}
