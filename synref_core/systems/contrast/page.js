// The sounds share one timeline. Web Audio keeps the place when the voice changes, and stops a
// word on its last sample, which <audio> cannot.
const all = (selector) => [...document.querySelectorAll(selector)];
const [play, clock, scroller, timeline, playhead, transcript] = [
  "play", "clock", "scroller", "timeline", "playhead", "transcript",
].map((id) => document.getElementById(id));
const duration = Number(timeline.dataset.duration);
const words = all("#transcript .word");
const context = new AudioContext({ sampleRate: 16000 });
const decoded = [];
let source = 0;
let found = -1; // the start of the word last brought into view
let resting = 0; // seconds, while nothing plays
let playing = null; // { from, until }, and once it sounds also { node, began }

function sound(index) {
  decoded[index] ??= fetch(all("audio")[index].src)
    .then((response) => response.arrayBuffer())
    .then((bytes) => context.decodeAudioData(bytes));
  return decoded[index];
}

function position() {
  if (!playing?.node) return resting;
  return Math.min(playing.from + context.currentTime - playing.began, playing.until);
}

async function start(from, until = duration) {
  stop(from);
  const request = (playing = { from, until });
  play.textContent = "Pause";
  const [buffer] = await Promise.all([sound(source), context.resume()]);
  if (playing !== request) return;
  request.node = new AudioBufferSourceNode(context, { buffer });
  request.node.connect(context.destination);
  request.node.onended = () => playing === request && stop(until < duration ? from : 0);
  request.node.start(0, from, until - from);
  request.began = context.currentTime;
  (function follow() {
    if (playing !== request) return;
    draw();
    requestAnimationFrame(follow);
  })();
}

function stop(at = position()) {
  playing?.node?.stop();
  playing = null;
  resting = at;
  play.textContent = "Play";
  draw();
}

function draw() {
  const time = position();
  const x = (time / duration) * timeline.offsetWidth;
  playhead.style.left = `${(100 * time) / duration}%`;
  clock.textContent = `${time.toFixed(1)} / ${duration.toFixed(1)} s`;
  if (x < scroller.scrollLeft || x > scroller.scrollLeft + scroller.clientWidth) {
    scroller.scrollLeft = x - 0.1 * scroller.clientWidth;
  }
  const word = playing && words.find(({ dataset }) => dataset.start <= time && time < dataset.end);
  const before = transcript.querySelector(".sounding");
  if (word === before) return;
  before?.classList.remove("sounding");
  if (!word) return;
  word.classList.add("sounding");
  const top = word.offsetTop - transcript.scrollTop;
  if (top < 0 || top > transcript.clientHeight - word.offsetHeight) transcript.scrollTop += top;
}

// Bring a word into view, in the transcript and in the chart.
function reveal({ start, end }) {
  found = Number(start);
  for (const word of all(".word")) word.classList.toggle("found", word.dataset.start === start);
  const middle = (found + Number(end)) / 2;
  scroller.scrollLeft = (middle / duration) * timeline.offsetWidth - scroller.clientWidth / 2;
  const word = transcript.querySelector(".found");
  if (word) transcript.scrollTop = word.offsetTop - transcript.clientHeight / 2;
  scroller.scrollIntoView({ block: "nearest" });
}

if (document.getElementById("finder")) {
  const flagged = all("#transcript .flagged");
  const view = document.getElementById("view").style;
  document.getElementById("next").onclick = () =>
    (flagged.find(({ dataset }) => dataset.start > found) ?? flagged[0]).click();
  document.getElementById("previous").onclick = () =>
    (flagged.findLast(({ dataset }) => dataset.start < found) ?? flagged.at(-1)).click();
  scroller.onscroll = window.onresize = () => {
    view.left = `${(100 * scroller.scrollLeft) / timeline.offsetWidth}%`;
    view.width = `${(100 * scroller.clientWidth) / timeline.offsetWidth}%`;
  };
  scroller.onscroll();
}

play.onclick = () => (playing ? stop() : start(resting));

document.getElementById("sources").onchange = ({ target }) => {
  source = Number(target.value);
  for (const line of all("path.voice")) {
    line.classList.toggle("chosen", line.dataset.source === target.value);
  }
  if (playing) start(position(), playing.until);
};

document.onclick = ({ target, clientX }) => {
  if (target.matches(".word")) {
    if (!timeline.contains(target)) reveal(target.dataset);
    start(Number(target.dataset.start), Number(target.dataset.end));
  } else if (timeline.contains(target)) {
    const { left, width } = timeline.getBoundingClientRect();
    start(Math.max(0, (clientX - left) / width) * duration);
  }
};

draw();
