
// Drawing programs know little CSS, so a saved chart has each of these as an attribute.
const drawnProperties = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap",
  "stroke-linejoin", "font-size", "font-weight", "text-anchor",
];
const savedFont = "Helvetica, Arial, 'Liberation Sans', sans-serif";

function svgElement(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

function plainValue(value) {
  const hex = (_, ...levels) => "#" + levels.slice(0, 3).map((level) => (+level).toString(16).padStart(2, "0")).join("");
  return value.replace(/rgb\((\d+), (\d+), (\d+)\)/, hex).replaceAll("px", "");
}

// The chart's shapes in the light colours, whatever the screen shows.
function plainShapes(chart) {
  const stage = Object.assign(document.createElement("div"), { className: "light", hidden: true });
  const shapes = svgElement("g", { class: "chart" }, ...chart.cloneNode(true).childNodes);
  stage.append(svgElement("svg", {}, shapes));
  for (const link of all("a", shapes)) link.replaceWith(...link.childNodes);
  for (const unseen of all("title, [style*='display: none']", shapes)) unseen.remove();
  document.body.append(stage);
  const looks = new Map([shapes, ...all("*", shapes)].map((element) => {
    const style = getComputedStyle(element);
    const values = drawnProperties.map((name) => plainValue(style.getPropertyValue(name)));
    return [element, { values, opacity: style.opacity }];
  }));
  stage.remove();
  for (const [element, { values, opacity }] of looks) {
    const inherited = looks.get(element.parentNode)?.values ?? [];
    values.forEach((value, i) => value !== inherited[i] && element.setAttribute(drawnProperties[i], value));
    if (opacity !== "1") element.setAttribute("opacity", opacity);
    for (const name of ["class", "style", "data-series"]) element.removeAttribute(name);
  }
  return shapes;
}

function brokenInLines(text, font, width) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font });
  const lines = [];
  for (const word of text.split(/(?<=[ _/])/).filter(Boolean)) {
    const fits = lines.length > 0 && ruler.measureText(lines.at(-1) + word).width <= width;
    lines.push(fits ? lines.pop() + word : word);
  }
  return lines;
}

// The chart on white, between its card's title and caption.
function standalone(chart) {
  const margin = 10;
  const [title, caption] = ["h3", "figcaption"].map((tag) => chart.closest("figure").querySelector(tag)?.textContent ?? "");
  const width = Math.max(chart.viewBox.baseVal.width, 260);
  let bottom = margin;
  const paragraph = (text, size, weight, fill) =>
    brokenInLines(text, `${weight} ${size}px ${savedFont}`, width).map((line) =>
      svgElement("text", { x: margin, y: (bottom += size + 3), "font-size": size, "font-weight": weight, fill }, line));
  const parts = paragraph(title, 14, "bold", "#1b2029");
  const shapes = plainShapes(chart);
  shapes.setAttribute("transform", `translate(${margin} ${(bottom += margin)})`);
  bottom += chart.viewBox.baseVal.height;
  parts.push(shapes, ...paragraph(caption, 10, "normal", "#5b6575"));
  const size = { width: width + 2 * margin, height: bottom + margin };
  const drawing = svgElement("svg", { ...size, viewBox: `0 0 ${size.width} ${size.height}`, "font-family": savedFont },
    svgElement("title", {}, title), svgElement("rect", { ...size, fill: "#ffffff" }), ...parts);
  return new XMLSerializer().serializeToString(drawing);
}

const timesNamed = new Map();
for (const chart of all(".chart")) {
  const title = chart.closest("figure").querySelector("h3");
  const words = `${document.title.split(" · convnet")[0].slice(0, 40)} ${title.textContent.slice(0, 40)}`;
  const width = chart.closest(".wide, .narrow")?.className ?? "";
  const stem = [...words.toLowerCase().matchAll(/[\p{L}\p{N}]+/gu), ...(width === "narrow" ? [width] : [])].join("-");
  const times = timesNamed.set(stem, (timesNamed.get(stem) ?? 0) + 1).get(stem);
  const save = () => {
    const href = URL.createObjectURL(new Blob([standalone(chart)], { type: "image/svg+xml" }));
    Object.assign(document.createElement("a"), { href, download: `${stem}${times > 1 ? `_${times}` : ""}.svg` }).click();
  };
  // Of a drawing's two widths, only the one on show has its button on show.
  (chart.closest(".columns") ? chart : title).before(makeButton("Save SVG", save, `save ${width}`));
}
