// Connects the controls to the server. One check runs at a time: a new one cancels the last.

import { checkFile, checkStream, needsCredential } from "./api.js";
import { cameraFrames, openCamera } from "./camera.js";
import * as view from "./view.js";

const { element } = view;
const IDLE_GUIDANCE = element("guidance").textContent;
let running = null;
let filming = false;

/** Runs `check(credential, signal)` and shows its result or its error. */
async function run(check) {
  const current = (running = new AbortController());
  try {
    const credential = element("credential").value.trim();
    if (/[^ -~]/.test(credential)) throw new Error("The key or token has a character that none can have.");
    const result = await check(credential, current.signal);
    if (running !== current) return;
    view.showResult(result);
    element("outcome").scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (running === current) showError(error);
  }
  if (running === current) stop();
}

function stop() {
  running?.abort();
  running = null;
  setFilming(false);
  if (element("stage").dataset.shows === "camera") view.showStage("nothing");
  view.showGuidance(IDLE_GUIDANCE);
}

function setFilming(value) {
  filming = value;
  element("use-camera").textContent = filming ? "Stop the camera" : "Use the camera";
}

function showError({ code, message }) {
  if (code === "unauthorized") {
    element("access").hidden = false;
    element("credential").focus();
    if (!element("credential").value) message = "Enter an API key or a session token, then try again.";
  }
  view.showOutcome("error", "Not checked", message.replace(/^./, (first) => first.toUpperCase()));
  element("outcome").scrollIntoView({ block: "nearest" });
}

function useFile(file) {
  if (!file) return;
  stop();
  view.showStart(file.name, "Checking the file…");
  view.showPreview(file);
  run((credential, signal) => checkFile(file, credential, signal));
}

function useCamera() {
  stop();
  view.showStart("", "Starting the camera…");
  setFilming(true);
  run(async (credential, signal) => {
    await openCamera(element("camera"), signal);
    signal.throwIfAborted();
    view.showStage("camera");
    view.showUpdate({ reasons: [], progress: 0 });
    const frames = cameraFrames(element("camera"), element("still"), signal);
    const result = await checkStream(frames, credential, view.showUpdate, signal);
    view.showStage("still");
    return result;
  });
}

element("use-camera").onclick = () => {
  if (!filming) return useCamera();
  stop();
  view.showOutcome("none", "Stopped", "The camera is off, and there is no verdict.");
};
element("choose").onclick = element("invitation").onclick = () => element("file").click();
element("file").onchange = ({ target }) => {
  useFile(target.files[0]);
  target.value = ""; // So that the same file can be chosen again.
};

// The whole page takes a drop: a near miss would otherwise replace the page with the file.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop") useFile(event.dataTransfer.files[0]);
  });
}

if (await needsCredential()) element("access").hidden = false;
