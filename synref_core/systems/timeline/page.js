const $ = (selector) => document.querySelector(selector);
const audio = $("audio"), overview = $("#overview"), scroller = $("#scroller"), detail = $("#detail"), list = $("#list");
const duration = +overview.dataset.duration;
const filters = [...document.querySelectorAll("select")];
const segments = [...list.children].map((row) => ({ row, start: +row.dataset.start, end: +row.dataset.end }));
for (const block of detail.querySelectorAll("[data-segment]")) segments[block.dataset.segment].block = block;

let listed = segments, current = null, stopAt = Infinity, tabStop = null;
const pixels = (seconds) => (seconds / duration) * detail.offsetWidth;

// The list is one stop for the Tab key, however long it is.
function setTabStop(row) {
  if (tabStop) tabStop.tabIndex = -1;
  if ((tabStop = row)) row.tabIndex = 0;
}

function mark(segment) {
  if (segment === current) return;
  for (const one of [current, segment].filter(Boolean))
    for (const element of [one.row, one.block]) element.classList.toggle("current", one === segment);
  current = segment;
  $("#now").replaceChildren(...(segment ? segment.row.cloneNode(true).childNodes : []));
  if (!segment || segment.row.hidden) return;
  const above = segment.row.offsetTop - list.scrollTop;
  if (above < 0 || above + segment.row.offsetHeight > list.clientHeight) list.scrollTop += above - list.clientHeight / 3;
  if (!list.contains(document.activeElement)) setTabStop(segment.row);
}

function show() {
  const time = audio.currentTime, place = pixels(time);
  const holds = (one) => one && one.start - 0.01 <= time && time <= one.end + 0.01;
  if (!holds(current)) mark(segments.findLast(holds) ?? null);
  $("#playhead").style.transform = `translateX(${place}px)`;
  return place;
}

function follow() {
  const ahead = show() - scroller.scrollLeft;
  if (ahead < 0 || ahead > scroller.clientWidth * 0.85) scroller.scrollLeft += ahead - scroller.clientWidth * 0.15;
}

function stopIfDue() {
  if (audio.currentTime < stopAt) return;
  audio.pause();
  audio.currentTime = stopAt;
}

function play(start, end = Infinity) {
  audio.currentTime = start;
  stopAt = end;
  follow();
  audio.play().catch(() => {}); // a pause that comes first rejects it
}

function playSegment(segment) {
  if (!segment) return;
  mark(segment);
  play(segment.start, segment.end);
}

function step(forward) {
  const here = segments.indexOf(current);
  const beyond = (one, number) => {
    const offset = current ? number - here : one.start + 0.01 - audio.currentTime;
    return !one.row.hidden && (forward ? offset > 0 : offset < 0);
  };
  playSegment(forward ? segments.find(beyond) : segments.findLast(beyond));
}

function filter() {
  for (const { row, block } of segments) {
    row.hidden = filters.some(({ value, dataset }) => value && row.dataset[dataset.by] !== value);
    block.style.opacity = row.hidden ? 0.25 : "";
  }
  listed = segments.filter(({ row }) => !row.hidden);
  setTabStop(listed[0]?.row);
  $("#count").textContent = listed.length < segments.length ? `${listed.length} of ${segments.length}` : "";
}

function frame() {
  $("#view").style.left = `${(100 * scroller.scrollLeft) / detail.offsetWidth}%`;
  $("#view").style.width = `${Math.min(100, (100 * scroller.clientWidth) / detail.offsetWidth)}%`;
}

function timeAt(event, chart) {
  const { left, width } = chart.getBoundingClientRect();
  return (duration * (event.clientX - left)) / width;
}

function animate() {
  if (audio.paused) return;
  stopIfDue();
  show();
  requestAnimationFrame(animate);
}

audio.onplay = animate;
audio.ontimeupdate = () => (stopIfDue(), follow()); // also in a hidden tab, where nothing is drawn
audio.onpause = () => audio.paused && (stopAt = Infinity);
audio.onseeking = () => Math.abs(audio.currentTime - (current?.start ?? -1)) > 0.01 && (stopAt = Infinity);
overview.onclick = (event) => play(timeAt(event, overview));
detail.onclick = (event) => {
  const block = event.target.closest("[data-segment]");
  block ? playSegment(segments[block.dataset.segment]) : play(timeAt(event, detail));
};
list.onclick = (event) => playSegment(segments.find(({ row }) => row.contains(event.target)));
list.addEventListener("focusin", (event) => event.target !== list && setTabStop(event.target));
list.onkeydown = (event) => {
  const move = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity }[event.key];
  if (!move) return;
  event.preventDefault();
  const place = listed.findIndex(({ row }) => row === event.target) + move;
  listed[Math.max(0, Math.min(place, listed.length - 1))]?.row.focus();
};
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || filters.includes(event.target)) return;
  const key = event.key.toLowerCase();
  if (key === "n" || key === "p") step(key === "n");
  if (key === "k") audio.paused ? play(audio.currentTime) : audio.pause();
};
$("#previous").onclick = () => step(false);
$("#next").onclick = () => step(true);
for (const select of filters) select.onchange = filter;
scroller.onscroll = window.onresize = frame;
filter();
frame();
