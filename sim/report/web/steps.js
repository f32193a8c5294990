// Steps through the stages of a message's journey, or the rounds of a collective, as simulated.

const add = (parent, tag, className = "", text = "") =>
  parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));

const addShape = (parent, tag, attributes) => {
  const shape = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
  Object.entries(attributes).forEach(([name, value]) => shape.setAttribute(name, value));
  return shape;
};

const scaled = (value, step, units) =>
  units.length > 1 && value >= step
    ? scaled(value / step, step, units.slice(1))
    : `${Number(value.toPrecision(4))} ${units[0]}`;
const showTime = (us) => (us ? scaled(us * 1000, 1000, ["ns", "µs", "ms", "s"]) : "0");
const showBytes = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB"]);
const stateOf = (place, now) => (place < now ? "past" : place === now ? "now" : "future");

// By the start of a stage's name; the first match counts.
const MEANINGS = [
  ["compute", "The program does its own work."],
  ["library", "The CPU runs the MPI library's code."],
  ["copy to", "A copy engine moves the data between the host's memory and the accelerator's."],
  ["copy between", "A copy engine moves the data from one accelerator to another."],
  ["copy", "The CPU copies the data between the program's buffer and the library's."],
  ["kernel", "The CPU runs the operating system's code."],
  ["registration", "The buffer is pinned, so that the adapter may use it."],
  ["doorbell", "The CPU hands the message to the adapter."],
  ["completion", "The CPU learns that something has arrived, and takes it."],
  ["DMA", "The adapter fetches the message from memory."],
  ["bus", "The first byte crosses the bus between the CPU and the adapter."],
  ["NIC", "The adapter works on the packet."],
  ["link", "The first byte travels along a cable."],
  ["switch", "A switch finds the way, and passes the packet on."],
  ["store and forward", "A switch takes in the whole packet before it sends it on."],
  ["transfer", "The rest of the bytes follow, at the rate of the slowest part of the path."],
  ["queueing", "The message waits behind other traffic."],
  ["waiting for the CPU", "The packet is there, but nobody has noticed yet."],
  ["interrupt", "The CPU stops what it was doing, and runs the handler."],
  ["matching", "The library looks for the receive that the message belongs to."],
  ["reduction", "The CPU adds the numbers up."],
  ["launch", "The CPU starts a copy or a kernel on the accelerator."],
  ["device kernel", "The accelerator computes."],
  ["synchronisation", "The CPU learns that the accelerator has finished."],
];

const explain = ({ name, count }) =>
  (name.endsWith(" packet")
    ? "A small packet of the protocol crosses the whole network."
    : (MEANINGS.find(([start]) => name.startsWith(start)) || ["", ""])[1]) +
  (count > 1 ? ` This is the sum for ${Number(count.toPrecision(3))} packets.` : "");

const journey = {
  count: (run) => run.stages.length,

  // Draws the run at a step, and returns the words for it.
  draw(picture, { stages }, now) {
    const total = stages.reduce((sum, stage) => sum + stage.time_us, 0);
    const rows = add(picture, "div", "bars");
    let start = 0;
    let reached = 0;
    stages.forEach((stage, place) => {
      const state = stateOf(place, now);
      add(rows, "span", state, stage.name);
      const fill = add(add(rows, "div", `track ${state}`), "div", `fill ${stage.kind}`);
      fill.style.marginLeft = `${(99 * start) / total}%`;
      fill.style.width = `${(99 * stage.time_us) / total}%`;
      add(rows, "span", `value ${state}`, showTime(stage.time_us));
      start += stage.time_us;
      reached = place === now ? start : reached;
    });
    const stage = stages[now];
    return `Stage ${now + 1} of ${stages.length}: ${stage.name}, ${showTime(stage.time_us)} of ` +
      `${stage.kind}. ${explain(stage)} That makes ${showTime(reached)} of ${showTime(total)}.`;
  },
};

// A message is [round, sender, receiver, sent, received, bytes].
const [ROUND, SENDER, RECEIVER, SENT, RECEIVED, BYTES] = [0, 1, 2, 3, 4, 5];
const least = (messages, field) => Math.min(...messages.map((message) => message[field]));
const most = (messages, field) => Math.max(...messages.map((message) => message[field]));

const rounds = {
  count: (run) => most(run.messages, ROUND),

  draw(picture, { ranks, messages }, now) {
    const [left, width, step] = [58, picture.clientWidth, ranks > 16 ? 16 : 26];
    const end = most(messages, RECEIVED);
    const across = (time) => left + ((width - left - 8) * time) / (end || 1);
    const down = (rank) => (rank + 0.5) * step;
    picture.innerHTML = `<svg viewBox="0 0 ${width} ${down(ranks) + 12}" role="img"></svg>`;
    const svg = picture.firstChild;
    const write = (text, x, y, anchor) => {
      addShape(svg, "text", { x, y: y + 4, "text-anchor": anchor }).textContent = text;
    };
    for (let rank = 0; rank < ranks; rank++) {
      addShape(svg, "path", { class: "lane", d: `M${left} ${down(rank)}H${across(end)}` });
      write(`rank ${rank}`, left - 8, down(rank), "end");
    }
    write("0", left, down(ranks), "middle");
    write("time", across(end / 2), down(ranks), "middle");
    write(showTime(end), width, down(ranks), "end");
    for (const message of messages) {
      const group = addShape(svg, "g", { class: stateOf(message[ROUND] - 1, now) });
      const [cx, cy] = [across(message[RECEIVED]), down(message[RECEIVER])];
      const from = `${across(message[SENT])} ${down(message[SENDER])}`;
      addShape(group, "path", { d: `M${from}L${cx} ${cy}` });
      addShape(group, "circle", { cx, cy, r: 3 });
    }
    const own = messages.filter((message) => message[ROUND] === now + 1);
    const sizes = new Set([least(own, BYTES), most(own, BYTES)].map(showBytes));
    return `Round ${now + 1} of ${most(messages, ROUND)}: ${own.length} ` +
      `message${own.length > 1 ? "s" : ""} of ${[...sizes].join(" to ")}, sent from ` +
      `${showTime(least(own, SENT))} on, and received by ${showTime(most(own, RECEIVED))}. ` +
      "A dot marks each arrival.";
  },
};

for (const widget of document.querySelectorAll(".widget.steps")) {
  const { kind, runs } = JSON.parse(widget.dataset.json);
  const view = kind === "journey" ? journey : rounds;
  const controls = add(widget, "div", "controls");
  const chooser = add(controls, "select");
  chooser.setAttribute("aria-label", "run");
  runs.forEach((run) => add(chooser, "option", "", run.label));
  const back = add(controls, "button", "back", "Back");
  const next = add(controls, "button", "next", "Next");
  const caption = add(widget, "p", "caption");
  caption.setAttribute("aria-live", "polite");
  const picture = add(widget, "div");
  let now = 0;

  const go = (step) => {
    const run = runs[chooser.selectedIndex];
    now = step;
    picture.textContent = "";
    caption.textContent = view.count(run) ? view.draw(picture, run, now) : "This takes no time.";
    back.disabled = now === 0;
    next.disabled = now >= view.count(run) - 1;
  };
  chooser.addEventListener("change", () => go(0));
  back.addEventListener("click", () => go(now - 1));
  next.addEventListener("click", () => go(now + 1));
  window.addEventListener("resize", () => go(now));
  go(0);
}
