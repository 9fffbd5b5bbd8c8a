// Charts in SVG. Names that users typed only ever go in as text nodes.
const PALETTE = ["#d9467a", "#2a7fd4", "#1f9e77", "#e08a1e", "#8a63d2", "#14a3b8", "#9a7b4f", "#7c8794"];
const MARGIN = { left: 46, right: 12, top: 10, bottom: 36 };
const SVG_TAGS = new Set(["svg", "path", "line", "circle", "text", "title"]);
const colours = new Map();

function colourOf(name) {
  if (!colours.has(name)) colours.set(name, PALETTE[colours.size % PALETTE.length]);
  return colours.get(name);
}

function element(tag, attributes = {}, ...children) {
  const space = SVG_TAGS.has(tag) ? "http://www.w3.org/2000/svg" : "http://www.w3.org/1999/xhtml";
  const made = document.createElementNS(space, tag);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) made[key] = value;
    else if (key === "style") made.style.cssText = value;
    else made.setAttribute(key, value);
  }
  made.append(...children);
  return made;
}

const percent = (share, digits = 2) => `${(100 * share).toFixed(digits)}%`;
const tidy = (number) => String(Number(number.toPrecision(6)));
const swatch = (colour) => element("i", { style: `background:${colour}` });

function ticks(low, high, most, leastStep = 0) {
  const rough = Math.max((high - low) / most, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, n) => (first + n) * step);
}

// Empty axes, with the functions that place a value on them. Ticks are [value, label] pairs.
function axes(width, height, [x0, x1], [y0, y1], xTicks, yTicks, xLabel) {
  const right = width - MARGIN.right, bottom = height - MARGIN.bottom;
  const x = (value) => MARGIN.left + ((value - x0) / (x1 - x0)) * (right - MARGIN.left);
  const y = (value) => bottom - ((value - y0) / (y1 - y0)) * (bottom - MARGIN.top);
  const svg = element("svg", { width, height, role: "img", "aria-label": xLabel });
  for (const [value, label] of yTicks) {
    svg.append(
      element("line", { class: "grid", x1: MARGIN.left, x2: right, y1: y(value), y2: y(value) }),
      element("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, label),
    );
  }
  for (const [value, label] of xTicks) {
    svg.append(element("text", { x: x(value), y: bottom + 16, "text-anchor": "middle" }, label));
  }
  const middle = (MARGIN.left + right) / 2;
  svg.append(element("text", { x: middle, y: height - 3, "text-anchor": "middle" }, xLabel));
  return { svg, x, y };
}

function drawRanking(box, chart) {
  const most = Math.max(1e-4, ...chart.rows.map(([, accuracy, range]) => 1 - (range?.[0] ?? accuracy)));
  const cells = chart.rows.flatMap(([name, accuracy, range]) => {
    const width = percent((1 - accuracy) / most);
    const bar = element("div", {}, element("b", { style: `width:${width};background:${colourOf(name)}` }));
    if (range) {
      const style = `left:${percent((1 - range[1]) / most)};width:${percent((range[1] - range[0]) / most)}`;
      bar.append(element("i", { style }));
      bar.title = `95% interval: ${percent(range[0])} to ${percent(range[1])}`;
    }
    const words = name.split(/(?<=:)/).flatMap((word) => [word, element("wbr")]);
    return [element("span", {}, ...words), bar, element("b", { class: "number" }, percent(accuracy))];
  });
  box.replaceChildren(element("div", { class: "ranking" }, ...cells));
}

function drawLines(box, chart, hidden = new Set()) {
  const shown = chart.series.filter(([name]) => !hidden.has(name));
  const xs = [...new Set(chart.series.flatMap(([, points]) => points.map((point) => point[0])))];
  const areNumbers = xs.every((value) => typeof value === "number");
  const place = (value) => (areNumbers ? value : xs.indexOf(value));
  let [x0, x1] = [Math.min(...xs.map(place)), Math.max(...xs.map(place))];
  if (!(x0 < x1) || !areNumbers) [x0, x1] = [x0 - 0.5, x1 + 0.5];
  const accuracies = shown.flatMap(([, points]) => points.map((point) => point[1]));
  const y0 = 1 - 1.08 * (1 - Math.min(0.99, chart.target ?? 1, ...accuracies));
  const { svg, x, y } = axes(
    box.clientWidth, 250, [x0, x1], [y0, 1],
    areNumbers ? ticks(x0, x1, Math.min(8, box.clientWidth / 60)).map((v) => [v, tidy(v)]) : xs.map((v, at) => [at, String(v)]),
    ticks(y0, 1, 6).map((v) => [v, `${tidy(100 * v)}%`]),
    chart.x_label,
  );
  if (chart.target !== null) {
    svg.append(element("line", { class: "target", x1: x(x0), x2: x(x1), y1: y(chart.target), y2: y(chart.target) }));
  }
  const path = (pairs) => `M${pairs.map(([at, v]) => `${x(place(at))},${y(Math.max(v, y0))}`).join("L")}`;
  for (const [name, unordered] of shown.filter(([, points]) => points.length).reverse()) {
    const points = [...unordered].sort((a, b) => place(a[0]) - place(b[0]));
    const colour = colourOf(name);
    const edge = (side) => points.map(([at, accuracy, range]) => [at, range?.[side] ?? accuracy]);
    if (chart.is_joined) {
      svg.append(
        element("path", { d: `${path([...edge(0), ...edge(1).reverse()])}Z`, fill: colour, opacity: 0.12 }),
        element("path", { class: "series", d: path(points), stroke: colour }),
      );
    }
    svg.append(...points.map(([at, accuracy, , label]) =>
      element("circle", { cx: x(place(at)), cy: y(accuracy), r: 3.6, fill: colour, opacity: 0.85 },
        element("title", {}, `${name}: ${percent(accuracy)} ${label ? `on ${label}` : `at ${at}`}`))));
  }
  const keys = chart.series.map(([name], at) => {
    const onclick = () => {
      if (!hidden.delete(name)) hidden.add(name);
      drawLines(box, chart, hidden);
      box.querySelectorAll(".legend button")[at].focus();
    };
    return element("button", { "aria-pressed": !hidden.has(name), onclick }, swatch(colourOf(name)), name);
  });
  box.replaceChildren(svg, element("div", { class: "legend" }, ...keys));
}

function drawChart(box, chart) {
  if (chart.kind === "ranking") return drawRanking(box, chart);
  chart.series.forEach(([name]) => colourOf(name));
  const hidden = new Set();
  drawLines(box, chart, hidden);
  addEventListener("resize", () => drawLines(box, chart, hidden));
}
