// The server's two ways to a result: a posted file, and a stream of camera frames.

const UNREACHABLE = "The server cannot be reached. Check the connection and try again.";

export class Problem extends Error {
  constructor({ code, detail }) {
    super(detail);
    this.code = code;
  }
}

export async function needsCredential() {
  const response = await fetch("v1/model").catch(() => null);
  return response?.status === 401;
}

export async function checkFile(file, credential, signal) {
  const response = await fetch("v1/liveness?explain=true", {
    method: "POST",
    headers: {
      "Content-Type": "application/octet-stream",
      ...(credential && { Authorization: `Bearer ${credential}` }),
    },
    body: file,
    signal,
  }).catch(() => {
    throw new Problem({ detail: UNREACHABLE });
  });
  // A proxy's own error page is not JSON.
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw new Problem({ detail: `The server answered with status ${response.status}.`, ...answer });
}

/** Sends each {timeMs, jpeg} of `frames` until the server has its result, and gives that. */
export function checkStream(frames, credential, onUpdate, signal) {
  const socket = new WebSocket(new URL("v1/liveness/stream", location.href).href.replace("http", "ws"));
  signal.addEventListener("abort", () => socket.close());

  async function send() {
    socket.send(JSON.stringify({ config: { explain: true, credential: credential || undefined } }));
    for await (const { timeMs, jpeg } of frames) {
      if (socket.readyState !== WebSocket.OPEN) return;
      if (socket.bufferedAmount > 0) continue; // A slow network gets fewer frames, not late ones.
      const time = new DataView(new ArrayBuffer(8));
      time.setFloat64(0, timeMs, true);
      socket.send(new Blob([time, jpeg]));
    }
  }

  return new Promise((resolve, reject) => {
    socket.onopen = () => send().catch(reject);
    socket.onclose = () => reject(new Problem({ detail: UNREACHABLE }));
    socket.onmessage = ({ data }) => {
      const { update, result, error } = JSON.parse(data);
      if (update) onUpdate(update);
      if (result) resolve(result);
      if (error) reject(new Problem(error));
    };
  });
}
