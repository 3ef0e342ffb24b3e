// Everything that the page shows. Text from users and from the server is only ever set as text.

export const element = (id) => document.getElementById(id);

const VERDICTS = {
  live: ["Live", "This looks like a real person at the camera."],
  spoof: ["Spoof", "This looks like a print, a screen or a replayed video."],
  retry: ["Try again", "This capture cannot be judged."],
};
const PICTURES = ["maps", "best_frame"];

export function showStage(what) {
  element("stage").dataset.shows = what;
}

export function showGuidance(text) {
  // Writing the same text again would make a screen reader repeat it.
  if (element("guidance").textContent !== text) element("guidance").textContent = text;
}

/** Clears the last check from the page. */
export function showStart(subject, guidance) {
  showStage("nothing");
  for (const preview of [element("photo"), element("clip")]) {
    URL.revokeObjectURL(preview.src);
    preview.removeAttribute("src");
  }
  element("clip").load();
  element("face").setAttribute("width", 0);
  showUpdate({ reasons: [], progress: 0 });
  showOutcome("none", "Checking…", "");
  showGuidance(guidance);
  element("subject").textContent = subject;
}

/** A format that the browser cannot show, such as HEIC, gets no preview but is still checked. */
export function showPreview(file) {
  const kind = file.type.startsWith("video/") ? "clip" : "photo";
  const preview = element(kind);
  preview.onload = preview.onloadedmetadata = () => showStage(kind);
  preview.src = URL.createObjectURL(file);
}

export function showUpdate({ reasons, progress }) {
  showGuidance(reasons[0]?.message ?? "Keep your face in the oval");
  element("guide").classList.toggle("advising", reasons.length > 0);
  element("guide").style.setProperty("--progress", progress);
}

export function showOutcome(outcome, title, meaning, reasons = []) {
  element("result").dataset.outcome = outcome;
  element("verdict").textContent = title;
  element("meaning").textContent = meaning;
  element("reasons").replaceChildren(
    ...reasons.map(({ message }) => Object.assign(document.createElement("li"), { textContent: message })),
  );
  for (const id of ["scoring", "evidence", "answer"]) element(id).hidden = true;
}

/** A token's holder gets only the verdict and its reasons, so every other part is optional. */
export function showResult(result) {
  showOutcome(result.verdict, ...VERDICTS[result.verdict], result.verdict === "retry" ? result.reasons : []);
  if (result.score != null) showScore(result);
  if (result.maps) showMaps(result);
  if (result.face) showFace(result);
  const brief = (key, value) => (PICTURES.includes(key) && value ? "…" : value);
  element("json").textContent = JSON.stringify(result, brief, 2);
  element("answer").hidden = false;
}

function showScore({ score, threshold, security }) {
  element("score").textContent = score.toFixed(3);
  element("threshold").textContent = `needs ${threshold.toFixed(3)} (${security})`;
  element("scale").style.setProperty("--score", `${100 * score}%`);
  element("scale").style.setProperty("--threshold", `${100 * threshold}%`);
  element("scoring").hidden = false;
}

function showMaps({ maps, signals }) {
  for (const name of ["lbp", "depth", "temporal"]) {
    const figure = element(name);
    figure.hidden = !maps[name];
    if (!maps[name]) continue;
    figure.querySelector("img").src = `data:image/png;base64,${maps[name]}`;
    figure.querySelector("b").textContent = signals[name]?.toFixed(2) ?? "";
  }
  element("evidence").hidden = false;
}

function showFace({ face, media }) {
  element("overlay").setAttribute("viewBox", `0 0 ${media.width} ${media.height}`);
  for (const [name, value] of Object.entries(face.box)) element("face").setAttribute(name, value);
}
