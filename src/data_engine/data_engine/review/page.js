"use strict";
// Names come from users' files, so they reach the page through textContent alone.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const frames = data.frames;
const SLOTS = { 1: "outer left", 2: "left", 3: "right", 4: "outer right" };
const WORDS = { accept: "accepted", reject: "rejected", undecided: "" };
const KEYS = { a: "accept", r: "reject", u: "undecided", h: "hide", arrowleft: "previous", arrowright: "next" };

// A choice is kept in the browser with the verdict that it changed, and lapses once the folder's verdict is another.
const keyOf = (frame) => `lanestack review 1 ${location.pathname} ${frame.picture} ${frame.digest}`;
const choices = frames.map(recall);
const rows = frames.map(listRow);
let current = Math.max(choices.indexOf("undecided"), 0);
let atRisk = false;

function recall(frame) {
  try {
    const [from, to] = (localStorage.getItem(keyOf(frame)) ?? "").split(" ");
    if (from === frame.verdict && Object.hasOwn(WORDS, to)) return to;
    localStorage.removeItem(keyOf(frame));
  } catch {
    // Storage is switched off, which `remember` reports.
  }
  return frame.verdict;
}

function remember(frame, verdict) {
  try {
    localStorage.setItem(keyOf(frame), `${frame.verdict} ${verdict}`);
  } catch {
    atRisk = true;
    notify("This browser keeps nothing for the page. Save your decisions before you close it.");
  }
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function listRow(frame, index) {
  const name = `${frame.camera} ${frame.instant} · ${frame.drive}`;
  const row = element("button", ...[frame.confidence.toFixed(2), name, ""].map((text) => element("span", text)));
  row.addEventListener("click", () => show(index));
  return row;
}

function markRow(index) {
  rows[index].lastChild.textContent = WORDS[choices[index]];
  rows[index].lastChild.className = choices[index];
}

const laneKind = (lane) => (lane.slot ? "lane" : "other");
const boxKind = (box) => (box.moving ? "moving" : "standing");

function laneShapes(lane) {
  const hidden = new Set(lane.hidden);
  const steps = lane.points.map((point, index) => (index && !hidden.has(index) ? "L" : "M") + point);
  return [
    shape("polyline", { points: lane.points.join(" "), class: `${laneKind(lane)} unseen` }),
    shape("path", { d: steps.join(""), class: laneKind(lane) }),
  ];
}

function boxShape(box) {
  const [x, y, right, bottom] = box.box;
  const kind = boxKind(box) + (box.source === "track" ? " unseen" : "");
  return shape("rect", { x, y, width: right - x, height: bottom - y, class: kind });
}

function labelRow(kind, name, label) {
  const row = element("tr", ...[name, label.source, label.confidence.toFixed(2)].map((text) => element("td", text)));
  row.firstChild.className = kind;
  return row;
}

function fate(frame, verdict) {
  if (verdict !== "undecided") return `${verdict === "accept" ? "Used" : "Left out"}: ${WORDS[verdict]}`;
  if (frame.confidence >= data.min_confidence) return "Used, unless you reject it";
  return `Left out, being below ${data.min_confidence}, unless you accept it`;
}

function show(index) {
  rows[current].removeAttribute("aria-current");
  current = Math.min(Math.max(index, 0), frames.length - 1);
  rows[current].setAttribute("aria-current", "true");
  byId("list").scrollTop = rows[current].offsetTop - rows[0].offsetTop - byId("list").clientHeight / 2;

  const frame = frames[current];
  const boxes = frame.boxes ?? [];
  const lanes = [...frame.lanes].sort((a, b) => (a.slot ?? 9) - (b.slot ?? 9));
  byId("picture").src = "./" + frame.picture.split("/").map(encodeURIComponent).join("/");
  byId("picture").alt = `Camera ${frame.camera}, instant ${frame.instant}`;
  byId("overlay").setAttribute("viewBox", `-0.5 -0.5 ${frame.width} ${frame.height}`);
  byId("overlay").replaceChildren(...lanes.flatMap(laneShapes), ...boxes.map(boxShape));
  byId("fate").textContent = fate(frame, choices[current]);
  byId("fate").className = choices[current];
  byId("confidence").textContent = frame.confidence.toFixed(2) + (frame.doubt ? `: ${frame.doubt}` : "");
  byId("drive").textContent = data.drives[frame.drive];
  byId("file").textContent = frame.picture;
  byId("labels").replaceChildren(
    ...lanes.map((lane) => labelRow(laneKind(lane), `${SLOTS[lane.slot] ?? "other"} line, ${lane.marking}`, lane)),
    ...boxes.map((box) => labelRow(boxKind(box), `${box.label} ${box.track ?? "with no track"}, ${boxKind(box)}`, box)),
  );
  byId("previous").disabled = current === 0;
  byId("next").disabled = current === frames.length - 1;

  const count = (verdict) => choices.filter((choice) => choice === verdict).length;
  const part = frames.length < data.pictures ? ` · showing ${frames.length} of ${data.pictures}` : "";
  byId("progress").textContent =
    `${count("accept")} accepted, ${count("reject")} rejected, ${count("undecided")} to go${part}`;
  byId("save").disabled = !changes().length;
}

function decide(verdict) {
  byId("notice").hidden = true;
  choices[current] = verdict;
  remember(frames[current], verdict);
  markRow(current);
  show(verdict === "undecided" ? current : current + 1);
}

function changes() {
  return frames.flatMap(({ picture, digest, verdict }, index) =>
    choices[index] === verdict ? [] : [{ picture, digest, verdict: choices[index] }],
  );
}

function save() {
  const text = JSON.stringify({ format_version: 1, decisions: changes() }, null, 1) + "\n";
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = "review-decisions.json";
  link.click();
  atRisk = false;
  notify("Nothing changes until you run: lanestack review FOLDER review-decisions.json");
}

function notify(text) {
  byId("notice").textContent = text;
  byId("notice").hidden = false;
}

function start() {
  byId("list").append(...rows.map((row) => element("li", row)));
  rows.forEach((_, index) => markRow(index));
  for (const verdict of Object.keys(WORDS)) byId(verdict).addEventListener("click", () => decide(verdict));
  byId("previous").addEventListener("click", () => show(current - 1));
  byId("next").addEventListener("click", () => show(current + 1));
  byId("hide").addEventListener("click", () =>
    byId("hide").setAttribute("aria-pressed", byId("overlay").classList.toggle("off")),
  );
  byId("save").addEventListener("click", save);
  byId("picture").addEventListener("load", () => (byId("missing").hidden = true));
  byId("picture").addEventListener("error", () => (byId("missing").hidden = false));
  document.addEventListener("keydown", (event) => {
    const id = KEYS[event.key.toLowerCase()];
    const isHeld = event.repeat && Object.hasOwn(WORDS, id); // which would judge pictures unseen
    if (id && !isHeld && !(event.ctrlKey || event.metaKey || event.altKey)) byId(id).click();
  });
  addEventListener("beforeunload", (event) => atRisk && event.preventDefault());
  show(current);
}

document.title = `Review ${data.name}`;
byId("name").textContent = data.name;
byId("save").disabled = true;
byId(frames.length ? "work" : "empty").hidden = false;
if (frames.length) start();
