// A scrolling picture of the likelihood of each note.

import { BINS, BINS_PER_SEMITONE, HOP, LOWEST_NOTE, noteName, SAMPLE_RATE } from "./model.js";

const SECONDS = 8;
const FRAMES = (SECONDS * SAMPLE_RATE) / HOP;
/** Room for the labels, in CSS pixels. */
const MARGIN = { left: 30, right: 14, top: 8, bottom: 24 };

export class Plot {
  readonly #canvas: HTMLCanvasElement;
  /** A pixel for each frame and bin, whose opacity is the likelihood. */
  readonly #history = new ImageData(FRAMES, BINS);
  readonly #layer = new OffscreenCanvas(FRAMES, BINS);
  #isStale = false;

  constructor(canvas: HTMLCanvasElement) {
    this.#canvas = canvas;
    new ResizeObserver(() => this.#redraw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#redraw());
  }

  add(frame: Float32Array): void {
    const pixels = this.#history.data;
    // Each row moves left by one pixel. What wraps into the last column is overwritten.
    pixels.copyWithin(0, 4);
    for (let bin = 0; bin < BINS; bin++) {
      pixels[4 * FRAMES * (BINS - bin) - 1] = 600 * frame[bin];
    }
    this.#redraw();
  }

  clear(): void {
    this.#history.data.fill(0);
    this.#redraw();
  }

  #redraw(): void {
    if (!this.#isStale) {
      this.#isStale = true;
      requestAnimationFrame(() => this.#draw());
    }
  }

  #draw(): void {
    this.#isStale = false;
    const canvas = this.#canvas;
    const context = canvas.getContext("2d") as CanvasRenderingContext2D;
    const style = getComputedStyle(canvas);

    // Setting the size also clears the canvas.
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(MARGIN.left, MARGIN.top);
    const width = canvas.clientWidth - MARGIN.left - MARGIN.right;
    const height = canvas.clientHeight - MARGIN.top - MARGIN.bottom;

    drawAxes(context, style, width, height);

    const layer = this.#layer.getContext("2d") as OffscreenCanvasRenderingContext2D;
    layer.putImageData(this.#history, 0, 0);
    layer.globalCompositeOperation = "source-in";
    layer.fillStyle = style.color;
    layer.fillRect(0, 0, FRAMES, BINS);
    context.drawImage(this.#layer, 0, 0, width, height);
  }
}

function drawAxes(context: CanvasRenderingContext2D, style: CSSStyleDeclaration, width: number, height: number): void {
  context.font = `12px ${style.fontFamily}`;
  context.textBaseline = "middle";

  // A line for each C and each G.
  context.textAlign = "right";
  for (let bin = 0; bin < BINS; bin += BINS_PER_SEMITONE) {
    const note = LOWEST_NOTE + bin / BINS_PER_SEMITONE;
    if (note % 12 === 0 || note % 12 === 7) {
      const y = Math.round(height * (1 - (bin + 0.5) / BINS));
      context.fillStyle = style.borderColor;
      context.fillRect(0, y, width, 1);
      context.fillStyle = style.outlineColor;
      context.fillText(noteName(note), -8, y);
    }
  }

  context.textAlign = "center";
  for (let ago = 0; ago <= SECONDS; ago += 2) {
    context.fillText(ago ? `−${ago} s` : "now", width * (1 - ago / SECONDS), height + 15);
  }
}
