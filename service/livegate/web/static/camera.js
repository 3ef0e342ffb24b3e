// The front camera as a sequence of JPEG frames with their capture times.

const MIN_GAP_MS = 45; // The server analyses about ten frames a second.
const JPEG_QUALITY = 0.92;
const FAILURES = {
  NotAllowedError: "The camera is blocked. Allow it in the browser, or choose a file.",
  NotFoundError: "No camera was found. Connect one, or choose a file.",
  NotReadableError: "The camera is in use by another program.",
};

/** Plays the camera in `video` until `signal` aborts. */
export async function openCamera(video, signal) {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers offer the camera only over HTTPS or on localhost. Choose a file.");
  }
  const stream = await navigator.mediaDevices
    .getUserMedia({ video: { facingMode: "user", width: 640, height: 480 } })
    .catch((error) => {
      throw new Error(FAILURES[error.name] ?? "The camera could not be started.");
    });
  const stop = () => stream.getTracks().forEach((track) => track.stop());
  if (signal.aborted) return stop(); // The user gave up while the browser was asking.
  signal.addEventListener("abort", stop);
  video.srcObject = stream;
  await video.play();
}

/** Only new frames are taken: a timer would repeat them, which looks like a frozen video. */
export async function* cameraFrames(video, canvas, signal) {
  let lastMs = -Infinity;
  while (true) {
    const timeMs = await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
    if (signal.aborted) return;
    if (timeMs - lastMs < MIN_GAP_MS) continue;
    lastMs = timeMs;
    canvas.width = video.videoWidth;
    canvas.height = video.videoHeight;
    canvas.getContext("2d").drawImage(video, 0, 0);
    const jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", JPEG_QUALITY));
    if (jpeg) yield { timeMs, jpeg };
  }
}
