// This draws the learning curve: the score on held-out sentences against the number of sentences learned from.

const LEFT = 30, RIGHT = 408, TOP = 8, BOTTOM = 138;

function shape(name, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.textContent = text;
  return made;
}

/** Draw `curve`, a list of [size, score], and the `start` model's score, if there is one, as a dashed line. */
export function drawCurve(svg, curve, start) {
  const most = Math.max(20, curve.at(-1)?.[0] ?? 0);
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = [1, 2, 5, 10].map(factor => factor * power).find(each => most / each <= 5);
  const ticks = Array.from({length: Math.ceil(most / step) + 1}, (_, i) => i * step);
  const x = size => LEFT + (RIGHT - LEFT) * size / ticks.at(-1);
  const y = score => BOTTOM - (BOTTOM - TOP) * score;
  const level = (score, kind) => shape("line", {x1: LEFT, x2: RIGHT, y1: y(score), y2: y(score), class: kind});
  svg.replaceChildren(
    ...[0, .25, .5, .75, 1].flatMap(score => [
      level(score, "grid"),
      shape("text", {x: LEFT - 7, y: y(score) + 4, "text-anchor": "end"}, 100 * score),
    ]),
    ...ticks.map(size => shape("text", {x: x(size), y: BOTTOM + 17, "text-anchor": "middle"}, size)),
    ...start === null ? [] : [level(start, "start")],
    shape("polyline", {points: curve.map(([size, score]) => `${x(size)},${y(score)}`).join(" ")}),
    ...curve.map(([size, score]) => shape("circle", {cx: x(size), cy: y(score), r: 3})),
  );
}
