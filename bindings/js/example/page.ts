// Connects a source of sound to the worklet, and shows what that finds.

import { compile, Model } from "../lib/index.js";
import { likeliestNote, type Message, noteName, PROCESSOR, type ProcessorOptions, SAMPLE_RATE } from "./model.js";
import { Plot } from "./plot.js";
import { microphone, type OnEnd, soundFile, type Source } from "./sources.js";

function element<T extends HTMLElement = HTMLButtonElement>(id: string): T {
  return document.getElementById(id) as T;
}

const plot = new Plot(element<HTMLCanvasElement>("plot"));
const picker = element<HTMLInputElement>("file");

/** What is playing, or is about to. */
let session: { context: AudioContext; source?: Source } | undefined;

function show(status: string, problem?: string): void {
  element("status").textContent = status;
  element("problem").textContent = problem ?? "";
  element("problem").hidden = !problem;
  element("stop").disabled = !session;
}

function showNote(note?: number): void {
  if (note === undefined) {
    element("note").textContent = "–";
    element("detail").textContent = "No pitch";
    return;
  }

  const cents = Math.round(100 * (note - Math.round(note)));
  const hertz = 440 * 2 ** ((note - 69) / 12);
  element("note").textContent = noteName(Math.round(note));
  element("detail").textContent = `${hertz.toFixed(0)} Hz, ${cents < 0 ? "−" : "+"}${Math.abs(cents)} cents`;
}

function stop(problem?: string): void {
  session?.source?.release();
  void session?.context.close();
  session = undefined;
  showNote();
  show("Ready", problem);
}

async function start(
  processorOptions: ProcessorOptions,
  open: (context: AudioContext, onEnd: OnEnd) => Promise<Source>,
): Promise<void> {
  stop();
  // The browser resamples to the model's rate. A new context also gives the model a fresh state.
  const context = new AudioContext({ sampleRate: SAMPLE_RATE });
  const own: typeof session = (session = { context });
  show("Starting…");

  // The user may stop, or start something else, while this one waits.
  const end: OnEnd = (problem) => session === own && stop(problem);
  try {
    await context.audioWorklet.addModule(new URL("./worklet.js", import.meta.url));
    const mono = { channelCount: 1, channelCountMode: "explicit", numberOfOutputs: 0 } as const;
    const tracker = new AudioWorkletNode(context, PROCESSOR, { ...mono, processorOptions });
    tracker.onprocessorerror = (): void => end("The model could not start on the audio thread.");
    tracker.port.onmessage = ({ data }: MessageEvent<Message>): void => {
      if (typeof data === "string") {
        end(`The model failed: ${data}`);
      } else if (session === own) {
        plot.add(data);
        showNote(likeliestNote(data));
      }
    };

    own.source = await open(context, end);
    if (session !== own) {
      return own.source.release();
    }
    own.source.node.connect(tracker);
    plot.clear();
    show(own.source.status);
  } catch (error) {
    end((error as Error).message);
  }
}

async function loadModel(): Promise<ProcessorOptions> {
  if (!isSecureContext) {
    throw new Error("browsers give live audio only to pages from https or localhost");
  }
  const [module, response] = await Promise.all([compile(), fetch("pitch.tflite")]);
  if (!response.ok) {
    throw new Error(`pitch.tflite cannot be fetched (status ${response.status})`);
  }

  // Loading it here too tells what is wrong with a damaged file, which the worklet could not.
  const file = await response.arrayBuffer();
  new Model(module, file);
  return { module, file };
}

try {
  const model = await loadModel();
  element("microphone").onclick = (): Promise<void> => start(model, microphone);
  element("choose").onclick = (): void => picker.click();
  element("stop").onclick = (): void => stop();
  picker.onchange = (): void => {
    const file = picker.files?.[0];
    // Otherwise, choosing the same file again would be no change.
    picker.value = "";
    if (file) {
      void start(model, (context, onEnd) => soundFile(context, file, onEnd));
    }
  };

  element("microphone").disabled = element("choose").disabled = false;
  show("Ready");
} catch (error) {
  show("Not ready", `The model cannot be loaded: ${(error as Error).message}.`);
}
