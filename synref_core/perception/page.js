// A trace is an array of hundredths of the scale; sample i is at i / TEST.rate seconds of audio.
const SCALES = {
  arousal: ["Arousal: how calm or active does the speaker sound?", "very calm", "very active"],
  valence: ["Valence: how negative or positive does the speaker sound?", "very negative", "very positive"],
};
const SPRING_SECONDS = 0.15;
const DEAD_ZONE = 0.05;
const RUN_UP_SECONDS = 4; // heard again after a break, but not rated again
const REACH_SECONDS = 10; // the longest that a hand takes from the scale to Pause, or to another tab
const KEY_STEP = 0.1;
const KEYS = {
  ArrowLeft: (from) => from - KEY_STEP,
  ArrowRight: (from) => from + KEY_STEP,
  ArrowDown: () => 0,
  Home: () => -1,
  End: () => 1,
};

const $ = (id) => document.getElementById(id);
const audio = $("audio");
let passes = []; // the chosen listener's, each with its trace
let current;
let pointer = null; // where the mouse holds the marker, if it does
let keyed = null; // where the keys left it; they cannot hold it part way against a spring
let value = 0;
let lastHeld = null; // the trace's length when the marker was last held, since Play
let lastTick = performance.now();

const storageKey = (name) => `${TEST.format}/${TEST.id}/${name}`;
const unfinished = (pass) => pass.trace.length < pass.samples;
const clamp = (number) => Math.max(-1, Math.min(1, number));

// Letting go may mean "neutral" or "I am about to stop". Only listening on shows which.
function settled() {
  if (lastHeld === null || !unfinished(current)) return current.trace;
  return current.trace.slice(0, Math.max(lastHeld, current.trace.length - REACH_SECONDS * TEST.rate));
}

function pause() {
  audio.pause();
  if (current) current.trace = settled();
  lastHeld = null;
}

function complain(message) {
  pause();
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
  const before = current;
  current = passes.find(unfinished);
  if (current !== before) keyed = null;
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
  const index = passes.indexOf(current);
  const { dimension, trace } = current;
  const changed = index > 0 && passes[index - 1].dimension !== dimension && !trace.length && audio.paused;
  $("change").hidden = !changed;
  $("dimension").textContent = $("rating").className = dimension;
  $("position").textContent = `Pass ${index + 1} of ${passes.length}`;
  [$("question").textContent, $("low").textContent, $("high").textContent] = SCALES[dimension];
  $("play").textContent = !audio.paused ? "Pause" : trace.length ? "Continue" : changed ? `Start rating ${dimension}` : "Play";
  $("progress").value = trace.length / current.samples;
}

function playOrPause() {
  if (!audio.paused) return pause();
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
  const hand = pointer ?? joystick();
  if (hand !== null) keyed = null;
  value = hand ?? keyed ?? value * Math.exp((lastTick - now) / 1000 / SPRING_SECONDS);
  lastTick = now;
  $("marker").style.left = `${50 + 50 * value}%`;
  $("scale").ariaValueNow = value.toFixed(1);
  if (!audio.paused && !audio.seeking) record();
}

// The audio's own clock times the samples, so a stall cannot shift a trace.
function record() {
  if (!current) return;
  const held = (pointer ?? joystick() ?? keyed) !== null;
  const due = Math.min(Math.floor(audio.currentTime * TEST.rate) + 1, current.samples);
  const added = due > current.trace.length;
  while (current.trace.length < due) current.trace.push(Math.round(100 * value));
  if (held) lastHeld = current.trace.length;
  if (!added) return;
  withStorage((storage) => storage.setItem(current.key, JSON.stringify(settled())));
  if (unfinished(current)) return show();
  pause();
  restore();
  // Off the button, a Space pressed from habit cannot skip the notice.
  if (!current) $("save").focus();
  else if (!$("change").hidden) $("change").focus();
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
  pointer = clamp((2 * (event.clientX - left)) / width - 1);
}

document.onkeydown = (event) => {
  const { key, target } = event;
  if (!current || target.matches("select:enabled") || event.altKey || event.ctrlKey || event.metaKey) return;
  if (key in KEYS) keyed = clamp(KEYS[key](keyed ?? 0));
  else if (key !== " " || target.matches("button")) return;
  else if ($("change").hidden && !event.repeat) playOrPause();
  event.preventDefault();
};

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
audio.onplay = show;
audio.onpause = () => {
  if (audio.paused && !audio.ended) pause(); // a headset's button does not go through the page
  show();
};
audio.onended = () => {
  if (!audio.ended) return; // the next pass is already loaded
  const ended = current;
  record();
  if (current && current === ended) complain(`${audio.getAttribute("src")} is cut short. Ask for a new copy of it.`);
};
audio.onerror = () => complain(`Cannot play ${audio.getAttribute("src")}. Keep the audio folder beside this page; if they came as a zip file, unpack it first.`);
document.onvisibilitychange = () => document.hidden && pause();

$("listener").value = withStorage((storage) => storage.getItem(storageKey("listener"))) ?? "";
chooseListener();
setInterval(tick, 20);
