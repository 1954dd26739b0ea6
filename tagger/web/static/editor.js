// An editor shows one sentence, and lets a person select words and label them.

import {element, mark, tinted} from "./page.js";

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

export class Editor {
  /** `entities` says whether the tags are IOB2 spans, or else one for each word. `onChange` follows every edit. */
  constructor(view, {labels, entities}, onChange) {
    Object.assign(this, {view, labels, entities, onChange});
    view.className = entities ? "text" : "words";
    view.addEventListener("pointerdown", event => this.#point(event, event.shiftKey));
    view.addEventListener("pointermove", event => event.buttons === 1 && this.#point(event, true));
  }

  open(words, tags) {
    this.words = words;
    this.tags = [...tags];
    // A place for the cursor is a token and the combining marks that follow it, which may be tokens of their own.
    this.starts = [...words.keys()].filter(i => i === 0 || !/^\p{M}/u.test(words[i]));
    // The browser would go by the first letter alone, which may be that of a foreign name.
    const lettered = words.filter(word => /\p{L}/u.test(word));
    this.view.dir = 2 * lettered.filter(word => RIGHT_TO_LEFT.test(word)).length > lettered.length ? "rtl" : "ltr";
    this.anchor = this.cursor = 0;
    this.#draw();
  }

  /** Move the cursor as an arrow key, Home or End says. With `extend`, the selection grows. */
  move(key, extend) {
    const forward = this.view.dir === "rtl" ? -1 : 1;
    const targets = {
      ArrowRight: () => this.cursor + forward,
      ArrowLeft: () => this.cursor - forward,
      ArrowDown: () => this.#onNextLine(1),
      ArrowUp: () => this.#onNextLine(-1),
      Home: () => 0,
      End: () => Infinity,
    };
    if (key in targets) this.#select(targets[key](), extend);
    return key in targets;
  }

  /** Give the selection a label, or none. An entity that it touches is replaced whole. */
  label(name) {
    const first = this.starts[Math.min(this.anchor, this.cursor)];
    const stop = this.starts[Math.max(this.anchor, this.cursor) + 1] ?? this.words.length;
    if (this.entities) {
      let [from, to] = [first, stop];
      while (this.tags[from].startsWith("I-") && from > 0) from--;
      while (this.tags[to]?.startsWith("I-")) to++;
      // Another label on one word of an entity is meant for all of it.
      const retypes = this.anchor === this.cursor && this.tags[first].slice(2) !== name;
      const [begin, end] = retypes ? [from, to] : [first, stop];
      this.tags.fill("O", from, to);
      if (name) this.tags.fill(`I-${name}`, begin, end)[begin] = `B-${name}`;
      this.anchor = this.cursor;
    } else {
      this.tags.fill(name, first, stop);
      if (name) this.anchor = this.cursor = Math.min(Math.max(this.anchor, this.cursor) + 1, this.starts.length - 1);
    }
    this.#draw();
  }

  /** Put the cursor on the first word that still needs a tag, and return whether there is one. */
  findUntagged() {
    const token = this.tags.indexOf(null);
    if (token >= 0) this.#select(this.starts.findLastIndex(start => start <= token), false);
    return token >= 0;
  }

  /** Return the selected words and their label, for a screen reader. */
  spoken() {
    const selected = this.places.filter(place => place.classList.contains("selected"));
    const label = this.places[this.cursor].closest("[data-label]")?.dataset.label;
    return `${selected.map(place => place.textContent).join(" ")}, ${label || "no label"}`;
  }

  #point(event, extend) {
    const place = document.elementFromPoint(event.clientX, event.clientY)?.dataset.place;
    if (place) this.#select(Number(place), extend);
  }

  /** Return the place that is nearest to the cursor on the line below it, or above it for -1. */
  #onNextLine(direction) {
    const boxes = this.places.map(place => place.getBoundingClientRect());
    const here = boxes[this.cursor];
    const distances = boxes.map(box => {
      const down = direction * (box.top - here.top);
      return down < here.height / 2 ? Infinity : 1e4 * Math.round(down / here.height) + Math.abs(box.left - here.left);
    });
    const least = Math.min(...distances);
    return least < Infinity ? distances.indexOf(least) : this.cursor;
  }

  #select(place, extend) {
    this.cursor = Math.max(0, Math.min(place, this.starts.length - 1));
    if (!extend) this.anchor = this.cursor;
    const [first, last] = [this.anchor, this.cursor].sort((a, b) => a - b);
    this.places.forEach((each, i) => each.classList.toggle("selected", first <= i && i <= last));
    this.places[this.cursor].scrollIntoView({block: "nearest"});
    this.onChange();
  }

  #draw() {
    this.view.replaceChildren();
    let parent = this.view;
    this.places = this.starts.map((start, i) => {
      const word = this.words.slice(start, this.starts[i + 1]).join("");
      const tag = this.tags[start];
      const place = element("span", {}, word.trimEnd() || " ");
      place.dataset.place = i;
      if (!this.entities) {
        place.dataset.label = tag ?? "";
        this.view.append(tag ? tinted(place, tag, this.labels) : place);
        return place;
      }
      if (!tag.startsWith("I-")) parent = this.view;
      if (i > 0 && /\S $/.test(this.words[start - 1])) parent.append(" ");
      if (tag !== "O" && parent === this.view) parent = this.view.appendChild(mark(tag.slice(2), this.labels));
      return parent.appendChild(place);
    });
    this.#select(this.cursor, true);
  }
}
