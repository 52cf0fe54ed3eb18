// Shows the findings of `gobeast explain -html` beside their source.

/** @typedef {{file: string, line: number, function: string}} Place */
/** @typedef {Place & {text: string}} Passage A cause, or a function's assembly. */
/** @typedef {Place & {kind: string, what: string, why: string, fix: ?string, heat: number, causes: Passage[]}} Finding */

const BATCH = 100;
const CHUNK_LINES = 100;

const byId = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {[{total: number, findings: Finding[]}, Record<string, string>, string[][], string]} */
const [report, files, kinds, ranking] = JSON.parse(byId("data").textContent ?? "");
const hiddenKinds = new Set();
let listed = BATCH;

/**
 * @param {string} tag
 * @param {string} className
 * @param {(string | Node)[]} children
 */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

const share = (/** @type {{heat: number}} */ { heat }) => `${((100 * heat) / (report.total || 1)).toFixed(1)}%`;
const where = (/** @type {Place} */ at) => `${at.file}:${at.line}`;

function showList() {
  const words = byId("search").value.toLowerCase();
  const found = report.findings.filter(
    (each) => !hiddenKinds.has(each.kind) && `${where(each)} ${each.function} ${each.what}`.toLowerCase().includes(words),
  );
  const entries = found.slice(0, listed).map((finding) => {
    const entry = make("button", finding.kind, make("b", "", share(finding)), finding.what, make("small", "", where(finding)));
    entry.onclick = () => showFile(finding.file, finding);
    return entry;
  });
  byId("list").replaceChildren(...(entries.length ? entries : [make("small", "", "No findings.")]));
  byId("more").hidden = found.length <= listed;
}

/**
 * A fold whose content is made when it first opens.
 * @param {string} className
 * @param {string} title
 * @param {() => Node[]} content
 */
function fold(className, title, content) {
  const details = make("details", className, make("summary", "", title));
  details.addEventListener("toggle", () => details.append(...content()), { once: true });
  return details;
}

/** @param {Finding} finding */
function explanation(finding) {
  const steps = finding.causes.map((cause) => {
    const link = make(Object.hasOwn(files, cause.file) ? "button" : "span", "", where(cause));
    if (link.localName === "button") link.onclick = () => showFile(cause.file, cause);
    return make("li", "", cause.text, make("small", "", `${cause.function} at `, link));
  });
  const fix = finding.fix ? [make("p", "", make("b", "", "Fix: "), finding.fix)] : [];
  return [make("p", "", finding.why), make("ol", "", ...steps), ...fix];
}

/**
 * @param {string} file
 * @returns {Promise<[string, Passage[]]>} Its text, and the assembly of its functions.
 */
function unpack(file) {
  const text = atob(files[file]);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * @param {string} file
 * @param {Place} [chosen]
 */
async function showFile(file, chosen) {
  byId("files").value = file;
  const [source, assembly] = await unpack(file);
  // The reader may have moved on.
  if (byId("files").value !== file) return;
  const rows = source.split(/\r?\n/).map((text, index) => {
    const line = make("div", "line", text);
    line.dataset.line = String(index + 1);
    return [line];
  });
  const rowOf = (/** @type {Place} */ at) => rows[Math.min(at.line, rows.length) - 1] ?? rows[0];
  for (const code of assembly) {
    rowOf(code).push(fold("assembly", `Assembly of ${code.function}`, () => [make("pre", "", code.text)]));
  }
  for (const finding of report.findings.filter((each) => each.file === file)) {
    const note = fold(finding.kind, `${finding.what} (${share(finding)})`, () => explanation(finding));
    note.toggleAttribute("open", finding === chosen);
    rowOf(finding).push(note);
  }
  const chunks = [];
  for (let start = 0; start < rows.length; start += CHUNK_LINES) {
    // The chunks around the chosen line must have their true height, or it would move once it is in view.
    const isNear = chosen && Math.abs(chosen.line - start - CHUNK_LINES / 2) < 1.5 * CHUNK_LINES;
    chunks.push(make("div", isNear ? "" : "chunk", ...rows.slice(start, start + CHUNK_LINES).flat()));
  }
  byId("source").replaceChildren(...chunks);
  if (chosen) {
    rowOf(chosen)[0].classList.add("chosen");
    rowOf(chosen)[0].scrollIntoView({ block: "center" });
  } else {
    byId("source").scrollTop = 0;
  }
}

for (const [kind, plural] of kinds) {
  const found = report.findings.filter((finding) => finding.kind === kind);
  const heat = found.reduce((sum, finding) => sum + finding.heat, 0);
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true });
  box.onchange = () => {
    hiddenKinds[box.checked ? "delete" : "add"](kind);
    showList();
    byId("source").classList.toggle(`no-${kind}`, !box.checked);
  };
  if (found.length > 0) byId("kinds").append(make("label", kind, box, ` ${plural}: ${found.length} (${share({ heat })})`));
}
byId("ranking").textContent = `Ranked by ${ranking}.`;
byId("files").append(...Object.keys(files).map((file) => new Option(file, file)));
byId("files").onchange = () => showFile(byId("files").value);
byId("search").oninput = showList;
byId("more").onclick = () => {
  listed += BATCH;
  showList();
};
showList();
if (byId("files").value) showFile(report.findings[0]?.file ?? byId("files").value, report.findings[0]);
