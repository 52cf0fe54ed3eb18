// The behaviour of ssa.html: following a value, a block or a source line, and drawing control-flow graphs.

/** @typedef {HTMLDetailsElement} Column */

/** The names of values, blocks and temporary registers. */
const NAME = /\b([vbmt]\d+)\b/;

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
const all = (root, selector) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const columns = /** @type {Column[]} */ (all(document, "details"));
const story = byId("story");
const hint = story.textContent;
const ssa = columns.filter((column) => column.dataset.form === "ssa");
const machine = columns.filter((column) => column.dataset.form === "machine");

/** @type {Set<Column>} */
const prepared = new Set();
/** What is being followed. */
let followed = "";

/**
 * Makes the names in an open column clickable, and draws its graph. Folded columns wait, since a page may have many.
 * @param {Column} column
 */
function prepare(column) {
  if (!column.open || !(ssa.includes(column) || machine.includes(column))) return;
  if (document.body.classList.contains("drawing") && !column.querySelector("svg")) {
    column.querySelector(".code")?.before(drawGraph(column));
  }
  if (!prepared.has(column)) {
    prepared.add(column);
    for (const line of all(column, "li:not(.removed)")) {
      const pieces = (line.textContent ?? "").split(NAME);
      line.replaceChildren(...pieces.map((piece, index) => (index % 2 ? nameElement(piece) : piece)));
    }
  }
  highlight(column);
}

/** @param {string} name */
function nameElement(name) {
  const element = document.createElement("span");
  element.dataset.name = element.textContent = name;
  return element;
}

/** @param {ParentNode} root */
function highlight(root) {
  for (const element of all(root, ".followed")) element.classList.remove("followed");
  if (!followed) return;
  for (const element of all(root, `[data-name="${followed}"], ${definition(followed)}`)) {
    element.classList.add("followed");
  }
}

/**
 * The selector of the lines that belong to a value, a block or a source line.
 * @param {string} subject
 */
function definition(subject) {
  if (subject.includes(":")) return `li[data-line="${subject}"]`;
  return `li[data-value="${subject}"], [data-block="${subject}"] > .label`;
}

/**
 * @param {Column} column
 * @param {string} subject
 */
const liveLines = (column, subject) => all(column, definition(subject)).filter((line) => !line.matches(".removed"));

/**
 * A button that goes to the subject in a column.
 * @param {Column} column
 */
function link(column) {
  const button = document.createElement("button");
  button.textContent = column.querySelector("h2")?.firstChild?.textContent?.trim() ?? "";
  button.addEventListener("click", () => {
    column.open = true;
    column.scrollIntoView({ inline: "center" });
    column.querySelector(definition(followed))?.scrollIntoView({ block: "center", inline: "nearest" });
  });
  return button;
}

/**
 * Where the subject is last seen, and why.
 * @param {Column} column The first that lacks it.
 * @param {string} subject
 */
function death(column, subject) {
  column.classList.add("fatal");
  const reasons = new Set(all(column, definition(subject)).flatMap((line) => line.dataset.why ?? []));
  return [link(column), reasons.size ? `: ${[...reasons].join("; ")}` : "."];
}

/**
 * @param {string} name Of a value or a block.
 * @returns {(string | Node)[]}
 */
function lifeOfName(name) {
  const lives = ssa.map((column) => liveLines(column, name).length > 0);
  const [first, last] = [lives.indexOf(true), lives.lastIndexOf(true)];
  if (first < 0) return [`${name} exists in machine code only.`];
  const born = [`${name} appears at `, link(ssa[first])];
  if (last + 1 < ssa.length) return [...born, " and is removed by ", ...death(ssa[last + 1], name)];
  if (name.startsWith("b") || !machine.length) return [...born, " and stays through every pass."];
  const isSelected = new RegExp(`\\b${name}\\b`).test(machine[0].textContent ?? "");
  const end = isSelected ? "becomes machine code" : "is merged into the instructions that use it, if any,";
  return [...born, ` and ${end} at `, link(machine[0]), "."];
}

/**
 * @param {string} line The number of a file, a colon and the number of the line.
 * @returns {(string | Node)[]}
 */
function lifeOfLine(line) {
  const title = `Line ${line.split(":")[1]}`;
  const code = columns.filter((column) => !["source", "tree"].includes(column.dataset.form ?? ""));
  const counts = code.map((column) => liveLines(column, line).length);
  const last = counts.findLastIndex((count) => count > 0);
  if (last < 0) return [`${title} has no code of its own.`];
  if (last + 1 < code.length) return [`${title} loses the last of its code at `, ...death(code[last + 1], line)];
  return [`${title} ends as ${counts[last]} instruction${counts[last] > 1 ? "s" : ""} in `, link(code[last]), "."];
}

/** @param {string} subject A second click on it, or an empty one, follows nothing. */
function follow(subject) {
  followed = subject === followed ? "" : subject;
  for (const column of columns) column.classList.remove("fatal");
  highlight(document);
  if (!followed) story.textContent = hint;
  else story.replaceChildren(...(followed.includes(":") ? lifeOfLine(followed) : lifeOfName(followed)));
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(string | Node)[]} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * Puts each block in a row below all that lead to it, but for those that do so by closing a loop.
 * @param {Map<string, string[]>} successors The entry comes first.
 * @returns {string[][]}
 */
function rowsOf(successors) {
  const [entry] = successors.keys();
  const seen = new Set([entry]);
  const postorder = [];
  const path = [{ block: entry, waiting: [...(successors.get(entry) ?? [])] }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const next = top.waiting.pop();
    if (next === undefined) {
      postorder.push(top.block);
      path.pop();
    } else if (!seen.has(next)) {
      seen.add(next);
      path.push({ block: next, waiting: [...(successors.get(next) ?? [])] });
    }
  }
  /** @type {string[][]} */
  const rows = [];
  /** @type {Map<string, number>} */
  const depths = new Map();
  for (const block of postorder.reverse()) {
    const depth = depths.get(block) ?? 0;
    (rows[depth] ??= []).push(block);
    seen.delete(block);
    for (const to of successors.get(block) ?? []) {
      if (seen.has(to)) depths.set(to, Math.max(depths.get(to) ?? 0, depth + 1));
    }
  }
  return rows;
}

/** @param {Column} column */
function drawGraph(column) {
  const [width, height, across, down, margin] = [44, 20, 64, 44, 48];
  const blocks = all(column, "[data-block]:not(.removed)");
  const successors = new Map(blocks.map((block) => [block.dataset.block ?? "", block.dataset.to?.match(/\S+/g) ?? []]));
  const rows = rowsOf(successors);
  const widest = rows.reduce((most, row) => Math.max(most, row.length), 0);
  /** @type {Map<string, {x: number, y: number}>} */
  const centres = new Map();
  rows.forEach((row, depth) => {
    const left = margin + ((widest - row.length + 1) * across) / 2;
    row.forEach((block, place) => centres.set(block, { x: left + place * across, y: height + depth * down }));
  });

  const size = { width: widest * across + 2 * margin, height: rows.length * down };
  const graph = shape("svg", { ...size, role: "img", "aria-label": "Control-flow graph" });
  for (const [block, from] of centres) {
    for (const to of [...new Set(successors.get(block))].flatMap((name) => centres.get(name) ?? [])) {
      if (to.y - from.y === down) {
        const [top, bottom] = [from.y + height / 2, to.y - height / 2];
        const middle = (top + bottom) / 2;
        graph.append(shape("path", { d: `M${from.x} ${top}C${from.x} ${middle} ${to.x} ${middle - 6} ${to.x} ${bottom}` }));
        graph.append(shape("polygon", { points: `${to.x},${bottom} ${to.x - 3},${bottom - 6} ${to.x + 3},${bottom - 6}` }));
        continue;
      }
      // Longer edges go round the rows between: forward ones on the right, and those that close a loop on the left.
      const side = to.y > from.y ? 1 : -1;
      const [start, end] = [from.x + (side * width) / 2, to.x + (side * width) / 2];
      const edge = size.width / 2 + (side * widest * across) / 2;
      const turn = edge + side * Math.min(margin, 12 + Math.abs(to.y - from.y) / 8);
      const [leave, enter] = [from.y + 4, to.y - 4];
      const d = `M${start} ${leave}C${turn} ${leave} ${turn} ${enter} ${end} ${enter}`;
      graph.append(shape("path", { d, class: side < 0 ? "back" : "" }));
      graph.append(shape("polygon", { points: `${end},${enter} ${end + side * 6},${enter - 3} ${end + side * 6},${enter + 3}` }));
    }
  }
  for (const block of blocks) {
    const name = block.dataset.block ?? "";
    const centre = centres.get(name);
    if (!centre) continue;
    const box = shape("rect", { x: centre.x - width / 2, y: centre.y - height / 2, width, height, rx: 4 });
    const isCold = block.firstChild?.textContent?.endsWith("cold");
    graph.append(shape("g", { "data-name": name, class: isCold ? "cold" : "" }, box, shape("text", centre, name)));
  }
  return graph;
}

/**
 * Ties a checkbox to a class of the page.
 * @param {string} id
 * @param {string} name
 */
function option(id, name) {
  const box = /** @type {HTMLInputElement} */ (byId(id));
  const apply = () => {
    document.body.classList.toggle(name, box.checked);
    columns.forEach(prepare);
  };
  box.addEventListener("change", apply);
  apply();
}

document.querySelector("main")?.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element) || target.closest("summary") || !getSelection()?.isCollapsed) return;
  const line = target.closest("li")?.dataset;
  follow(target.closest("[data-name]")?.getAttribute("data-name") ?? line?.value ?? line?.line ?? "");
});
addEventListener("keydown", ({ key }) => key === "Escape" && follow(""));
byId("fold").addEventListener("click", () => columns.forEach((column) => (column.open = column === columns[0])));
byId("unfold").addEventListener("click", () => columns.forEach((column) => (column.open = !column.matches(".quiet"))));
for (const column of columns) column.addEventListener("toggle", () => prepare(column));
option("hide", "hiding");
option("graphs", "drawing");
