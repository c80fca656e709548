// A trace is an array of hundredths of the scale; sample i is at i / TEST.rate seconds of audio.
const SCALES = {
  arousal: ["Arousal: how calm or active does the speaker sound?", "very calm", "very active"],
  valence: ["Valence: how negative or positive does the speaker sound?", "very negative", "very positive"],
};
const SPRING_SECONDS = 0.15;
const DEAD_ZONE = 0.05;
const RUN_UP_SECONDS = 4; // heard again after a break, but not rated again

const $ = (id) => document.getElementById(id);
const audio = $("audio");
let passes = []; // the chosen listener's, each with its trace
let current;
let pointer = null; // where the mouse holds the marker, if it does
let value = 0;
let lastTick = performance.now();

const storageKey = (name) => `${TEST.format}/${TEST.id}/${name}`;
const unfinished = (pass) => pass.trace.length < pass.samples;

function complain(message) {
  audio.pause();
  $("problem").textContent = message;
  $("problem").hidden = false;
}

function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    complain("This browser cannot keep your ratings. Allow it to store site data, or free some space. Save your ratings before you close the page.");
  }
}

// Take up whatever is stored, which another tab may have added to.
function restore() {
  for (const pass of passes) {
    const stored = withStorage((storage) => JSON.parse(storage.getItem(pass.key))) ?? [];
    if (stored.length > pass.trace.length) pass.trace = stored;
  }
  current = passes.find(unfinished);
  const source = current && `audio/${current.stimulus}.wav`;
  if (source && (audio.error || audio.getAttribute("src") !== source)) audio.src = source;
  show();
}

function chooseListener() {
  const rater = $("listener").value;
  passes = (TEST.passes[rater] ?? []).map((pass, i) => ({ ...pass, key: storageKey(`${rater}/${i}`), trace: [] }));
  withStorage((storage) => storage.setItem(storageKey("listener"), rater));
  restore();
}

function show() {
  $("rating").hidden = !current;
  $("done").hidden = !passes.length || Boolean(current);
  $("saving").hidden = !passes.length;
  $("save").disabled = !audio.paused || !passes.some((pass) => pass.trace.length);
  $("listener").disabled = !audio.paused;
  if (!current) return;
  $("position").textContent = `Pass ${passes.indexOf(current) + 1} of ${passes.length}`;
  [$("question").textContent, $("low").textContent, $("high").textContent] = SCALES[current.dimension];
  $("play").textContent = !audio.paused ? "Pause" : current.trace.length ? "Continue" : "Play";
  $("progress").value = current.trace.length / current.samples;
}

function playOrPause() {
  if (!audio.paused) return audio.pause();
  $("problem").hidden = true;
  const shown = current;
  restore();
  if (current !== shown) return;
  audio.currentTime = Math.max(0, current.trace.length / TEST.rate - RUN_UP_SECONDS);
  audio.play().catch((error) => {
    if (error.name === "NotAllowedError") complain("Allow this page to play sound, then try again.");
  });
}

function joystick() {
  const leans = [...(navigator.getGamepads?.() ?? [])].map((pad) => pad?.axes[0] ?? 0);
  return leans.find((lean) => Math.abs(lean) > DEAD_ZONE) ?? null;
}

function tick() {
  const now = performance.now();
  value = pointer ?? joystick() ?? value * Math.exp((lastTick - now) / 1000 / SPRING_SECONDS);
  lastTick = now;
  $("marker").style.left = `${50 + 50 * value}%`;
  if (!audio.paused && !audio.seeking) record();
}

// The audio's own clock times the samples, so a stall cannot shift a trace.
function record() {
  if (!current) return;
  const due = Math.min(Math.floor(audio.currentTime * TEST.rate) + 1, current.samples);
  if (due <= current.trace.length) return;
  while (current.trace.length < due) current.trace.push(Math.round(100 * value));
  withStorage((storage) => storage.setItem(current.key, JSON.stringify(current.trace)));
  if (unfinished(current)) return show();
  audio.pause();
  restore();
}

function save() {
  restore();
  const rater = $("listener").value;
  const rows = passes.flatMap(({ stimulus, dimension, trace }) =>
    trace.map((sample, i) => [TEST.format, TEST.id, rater, stimulus, dimension, i / TEST.rate, sample / 100]));
  const text = ["format,test,rater,stimulus,dimension,time,value", ...rows, ""].join("\n");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = `traces-${rater}.csv`;
  link.click();
}

function hold(event) {
  const { left, width } = $("scale").getBoundingClientRect();
  pointer = Math.max(-1, Math.min(1, (2 * (event.clientX - left)) / width - 1));
}

$("scale").onpointerdown = (event) => {
  if (event.button) return;
  $("scale").setPointerCapture(event.pointerId);
  hold(event);
};
$("scale").onpointermove = (event) => pointer === null || hold(event);
$("scale").onpointerup = $("scale").onpointercancel = () => (pointer = null);
$("listener").onchange = chooseListener;
$("play").onclick = playOrPause;
$("save").onclick = save;
audio.onplay = audio.onpause = show;
audio.onended = () => {
  if (!audio.ended) return; // the next pass is already loaded
  const ended = current;
  record();
  if (current && current === ended) complain(`${audio.getAttribute("src")} is cut short. Ask for a new copy of it.`);
};
audio.onerror = () => complain(`Cannot play ${audio.getAttribute("src")}. Keep the audio folder beside this page; if they came as a zip file, unpack it first.`);
document.onvisibilitychange = () => document.hidden && audio.pause();

$("listener").value = withStorage((storage) => storage.getItem(storageKey("listener"))) ?? "";
chooseListener();
setInterval(tick, 20);
