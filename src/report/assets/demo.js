// This only draws and shows. Decoding, fitting and running the network are the command's work.
const byId = (id) => document.getElementById(id);
const pad = document.querySelector(".pad");
const pen = pad.getContext("2d");

// What is on the pad: null, a drawing, or with `file` a picture's file. A reply is kept in the
// object that it was asked for, so a late one cannot pass for the next picture's.
let picture = null;
// Why the command cannot be reached, if it cannot.
let outage = "";

function say(text) {
  if (byId("status").textContent !== text) byId("status").textContent = text;
}

function show(news = "") {
  const reply = (!outage && picture?.reply) || {};
  say(outage || reply.fault || news);
  byId("result").innerHTML = reply.result_html ?? "";
  breakNames(byId("result"));
  byId("maps").innerHTML = reply.maps_html ?? "";
  byId("inside").hidden = !reply.maps_html;
  byId("hint").hidden = Boolean(reply.result_html || outage);
}

function putOnPad(kind, file) {
  picture?.requests.abort();
  picture = kind === "nothing" ? null : { file, requests: new AbortController() };
  byId("sheet").dataset.holds = kind;
  byId("file-name").textContent = file?.name ?? "";
  byId("answer").ariaBusy = false;
  show();
}

// Asking the command

const instanceOf = (response) => response.headers.get("Demo-Instance");
const isShownModel = (response) => instanceOf(response) === byId("model").dataset.instance;

function drawingAsPng() {
  // toBlob would wait for the browser to be idle, which can take a second.
  return Uint8Array.from(atob(pad.toDataURL().split(",")[1]), (byte) => byte.charCodeAt(0));
}

async function replyTo({ file, requests }) {
  const query = new URLSearchParams(file ? { name: file.name } : { drawn: 1 });
  try {
    const body = file ?? drawingAsPng();
    const response = await fetch(`/classify?${query}`, { method: "POST", body, signal: requests.signal });
    // watch() will name the new model, and ask again.
    if (!isShownModel(response)) return {};
    if (response.ok) return await response.json();
    return { fault: (await response.text()) || `convnet-demo failed: ${response.statusText}` };
  } catch {
    return { fault: `${file?.name ?? "The drawing"} could not be sent to convnet-demo.` };
  }
}

// One request at a time; strokes made meanwhile go into the next.
async function classify() {
  const asked = picture;
  if (!asked) return;
  asked.changed = true;
  if (asked.waiting) return;
  asked.waiting = byId("answer").ariaBusy = true;
  while (asked.changed && !outage) {
    asked.changed = false;
    asked.reply = await replyTo(asked);
    if (asked !== picture) return;
    show(asked.news);
  }
  asked.waiting = byId("answer").ariaBusy = false;
}

// Keeping in touch with it

const checkEveryMs = 1000;
const patienceMs = 3000;

function setOutage(text, news) {
  outage = text;
  if (picture) Object.assign(picture, { reply: null, news });
  show(news);
  classify();
}

async function takeNewModel() {
  const page = new DOMParser().parseFromString(await (await fetch("/")).text(), "text/html");
  document.title = page.title;
  for (const part of page.querySelectorAll("[data-of-model]")) byId(part.id).replaceWith(part);
}

async function watch() {
  // A suspended command answers once it is resumed, so the request is left to wait.
  const late = setTimeout(setOutage, patienceMs,
    "convnet-demo does not answer. If it is suspended, resume it with fg, and this page goes on.");
  try {
    const response = await fetch("/alive");
    if (!instanceOf(response)) throw new Error("another program has the port");
    if (!isShownModel(response)) {
      await takeNewModel();
      setOutage("", `Restarted with ${byId("model").textContent}.`);
    } else if (outage) {
      setOutage("");
    }
  } catch {
    setOutage(`convnet-demo has stopped. Start it with --port ${location.port || 80}, and this ` +
      "page goes on. If it runs on another port, open the address that it printed.");
  }
  clearTimeout(late);
  setTimeout(watch, checkEveryMs);
}

// Drawing. The stroke belongs to the first pointer that moves, so any other finger may rest.

const penWidth = 18;
// Where each pointer came down, until one of them moves.
const landings = new Map();
let stroke = null;

function placeOf(event) {
  const box = pad.getBoundingClientRect();
  return {
    x: ((event.clientX - box.left) * pad.width) / box.width,
    y: ((event.clientY - box.top) * pad.height) / box.height,
  };
}

function drawLine(from, to) {
  if (!picture) putOnPad("drawing");
  picture.news = "";
  pen.lineWidth = penWidth;
  pen.lineCap = "round";
  pen.beginPath();
  // A line of no length would leave no dot.
  pen.moveTo(from.x + 0.01, from.y);
  pen.lineTo(to.x, to.y);
  pen.stroke();
  classify();
}

function wipe() {
  landings.clear();
  stroke = null;
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, pad.width, pad.height);
}

pad.addEventListener("pointerdown", (event) => {
  if (stroke || event.button !== 0) return;
  pad.setPointerCapture(event.pointerId);
  landings.set(event.pointerId, placeOf(event));
});
pad.addEventListener("pointermove", (event) => {
  const place = placeOf(event);
  const landing = landings.get(event.pointerId);
  if (landing && Math.hypot(place.x - landing.x, place.y - landing.y) > penWidth / 3) {
    stroke = { pointer: event.pointerId, end: landing };
    landings.clear();
  }
  if (stroke?.pointer !== event.pointerId) return;
  drawLine(stroke.end, place);
  stroke.end = place;
});
pad.addEventListener("pointerup", (event) => {
  if (landings.has(event.pointerId)) drawLine(landings.get(event.pointerId), placeOf(event));
});
pad.addEventListener("lostpointercapture", (event) => {
  landings.delete(event.pointerId);
  if (stroke?.pointer === event.pointerId) stroke = null;
});
// Despite touch-action, Chromium takes a quick stroke for a fling, and the next tap for its end.
pad.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });

// Picture files. They are sent as they are, so the answer is convnet-predict's.

const previewSide = 800;

async function takeFile(file) {
  if (!file) return say("That is not a file. Save or copy the picture itself, not its address.");
  const preview = byId("preview");
  preview.width = 0;
  wipe();
  putOnPad("file", file);
  classify();
  // Browsers do not read TIFF or PNM.
  const bitmap = await createImageBitmap(file).catch(() => null);
  if (bitmap && picture?.file === file) {
    const scale = Math.min(1, previewSide / Math.max(bitmap.width, bitmap.height));
    preview.width = Math.ceil(bitmap.width * scale);
    preview.height = Math.ceil(bitmap.height * scale);
    const painter = preview.getContext("2d");
    painter.imageSmoothingQuality = "high";
    painter.drawImage(bitmap, 0, 0, preview.width, preview.height);
  }
  bitmap?.close();
}

byId("choose").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => {
  takeFile(target.files[0]);
  // Or choosing the same file again would be no change.
  target.value = "";
});
document.addEventListener("paste", (event) => takeFile(event.clipboardData.files[0]));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  takeFile(event.dataTransfer.files[0]);
});

function clear() {
  wipe();
  putOnPad("nothing");
}

byId("clear").addEventListener("click", clear);
// A tap makes no click while another finger is down.
byId("clear").addEventListener("touchend", clear);
document.addEventListener("keydown", (event) => event.key === "Escape" && clear());
clear();
watch();
