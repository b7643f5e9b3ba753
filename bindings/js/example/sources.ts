// The microphone and sound files, with failures in words that tell what to do.

export interface Source {
  node: AudioNode;
  /** What the page says while it plays. */
  status: string;
  /** Whatever outlives the audio context, such as the browser's recording light. */
  release(): void;
}

/** Is told when a source ends by itself, and whether that is a problem. */
export type OnEnd = (problem?: string) => void;

const MICROPHONE_PROBLEMS: Record<string, string> = {
  NotAllowedError: "The microphone is blocked. Allow it in the browser's settings for this site, and try again.",
  NotFoundError: "No microphone was found. Connect one, or play a sound file.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};

export async function microphone(context: AudioContext, onEnd: OnEnd): Promise<Source> {
  // These take a held note for noise.
  const audio = { echoCancellation: false, noiseSuppression: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch((error: Error) => {
    throw new Error(MICROPHONE_PROBLEMS[error.name] ?? `The microphone cannot be used: ${error.message}`);
  });

  const [track] = stream.getAudioTracks();
  track.onended = (): void => onEnd("The microphone was disconnected.");
  try {
    return { node: context.createMediaStreamSource(stream), status: "Listening", release: () => track.stop() };
  } catch (error) {
    track.stop();
    throw new Error("This browser cannot resample the microphone for the model. Play a sound file instead.", {
      cause: error,
    });
  }
}

export async function soundFile(context: AudioContext, file: File, onEnd: OnEnd): Promise<Source> {
  let buffer: AudioBuffer;
  try {
    buffer = await context.decodeAudioData(await file.arrayBuffer());
  } catch (error) {
    throw new Error(`“${file.name}” is no sound that this browser can read. Try a WAV, MP3, FLAC or Ogg file.`, {
      cause: error,
    });
  }

  const node = new AudioBufferSourceNode(context, { buffer });
  node.onended = (): void => onEnd();
  node.connect(context.destination);
  node.start();
  return { node, status: `Playing ${file.name}`, release: () => node.disconnect() };
}
