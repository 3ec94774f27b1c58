// Usage: node browser.mjs CHROMIUM PAGE SCREENSHOTS. PAGE is the one that page.rs makes.
import assert from "node:assert/strict";
import process from "node:process";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const [executablePath, file, screenshots] = process.argv.slice(2);
const HOST = "<img src=x onerror=alert(1)>";
const CASE = "</td><script>alert(2)</script>";

/** The labels that come within two pixels of a whisker, which is as far as their halo reaches. */
function labelsAtWhiskers() {
  const whiskers = [...document.querySelectorAll(".whisker")].map((whisker) => whisker.getBoundingClientRect());
  const touching = [...document.querySelectorAll("svg text")].filter((label) => {
    const { left, right, top, bottom } = label.getBoundingClientRect();
    return whiskers.some((box) => box.left < right + 2 && box.right > left - 2 && box.top < bottom + 2 && box.bottom > top - 2);
  });
  return whiskers.length > 0 ? touching.map((label) => label.textContent) : ["there are no whiskers"];
}

const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
const page = await (await browser.newContext({ offline: true })).newPage();
/** @type {string[]} */
const surprises = [];
page.on("console", (message) => surprises.push(`console: ${message.text()}`));
page.on("pageerror", (error) => surprises.push(`error: ${error.message}`));
page.on("request", (request) => request.isNavigationRequest() || surprises.push(`request: ${request.url()}`));
page.on("dialog", (dialog) => {
  surprises.push(`dialog: ${dialog.message()}`);
  return dialog.dismiss();
});
await page.goto(pathToFileURL(file).href);

const backgrounds = new Set();
for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  for (const width of [1100, 360]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, "the page scrolls sideways");
    assert.deepEqual(await page.evaluate(labelsAtWhiskers), []);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    await page.screenshot({ path: `${screenshots}/${colorScheme}-${width}.png`, fullPage: true });
  }
}
assert.equal(backgrounds.size, 2);

const map = page.locator(".heat").nth(1);
const cases = () => map.locator("tbody th:visible").allTextContents();
const rows = () => map.locator("thead th:visible").allTextContents();

// jit is slower on each later case, and has no figure for case1.
const jit = map.getByRole("button", { name: "jit@2026.1/wide" });
await jit.click();
assert.deepEqual(await cases(), ["case3", "case2", CASE, "case1"]);
await jit.click();
assert.deepEqual(await cases(), [CASE, "case2", "case3", "case1"]);

await map.getByLabel("Filter by case").fill("CASE3, script");
assert.deepEqual(await cases(), [CASE, "case3"]);
await map.getByLabel("Filter by row").fill("img wide");
assert.deepEqual(await rows(), ["Case", `${HOST}@1/wide`]);
assert.deepEqual(await map.locator("td:visible").allTextContents(), ["5.00", "5.00"]);

assert.equal(await page.locator("img, main script").count(), 0);
assert.ok((await page.locator("svg text").allTextContents()).includes(`${HOST}@1/wide`));

// A chart that is not well-formed XML opens as an error page.
await page.goto(pathToFileURL(file.replace(/\.html$/, "-ranking.svg")).href);
assert.equal(await page.locator("parsererror, img").count(), 0);
assert.ok((await page.locator("text").allTextContents()).includes(`${HOST}@1/wide`));

assert.deepEqual(surprises, []);
await browser.close();
