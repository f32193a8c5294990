// A slider whose every stop is a set of simulated results, drawn as bars. Nothing is interpolated.

const add = (parent, tag, className = "", text = "") =>
  parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));

const largest = (bars, field) =>
  bars.reduce((most, bar) => (bar.field === field ? Math.max(most, bar.value) : most), 0);

// One scale for all stops shows growth, but would hide a stop that is far below the others.
const WIDEST_RANGE = 30;

const commonScale = (stops, field) => {
  const tops = stops.map((stop) => largest(stop.bars, field)).filter((top) => top > 0);
  const most = Math.max(...tops);
  return most <= WIDEST_RANGE * Math.min(...tops) ? most : null;
};

const drawStop = (panel, stops, stop) => {
  panel.textContent = "";
  for (const field of new Set(stop.bars.map((bar) => bar.field))) {
    const common = commonScale(stops, field);
    const scale = common || largest(stop.bars, field) || 1;
    add(panel, "h4", "", common ? field : `${field} (bars are scaled at each stop)`);
    stop.bars.filter((bar) => bar.field === field).forEach((bar, place) => {
      add(panel, "span", "", bar.label);
      const fill = add(add(panel, "div", "track"), "div", `fill series${place % 6}`);
      fill.style.width = `${(100 * Math.max(bar.value, 0)) / scale}%`;
      add(panel, "span", "value", bar.text);
    });
  }
};

for (const widget of document.querySelectorAll(".widget.slider")) {
  const { label, stops } = JSON.parse(widget.dataset.json);
  const control = add(widget, "label", "", `${label}: `);
  const shown = add(control, "b");
  const slider = Object.assign(add(control, "input"), { type: "range", max: stops.length - 1 });
  const panel = add(widget, "div", "bars");
  const update = () => {
    const stop = stops[slider.value];
    shown.textContent = stop.label;
    slider.setAttribute("aria-valuetext", stop.label);
    drawStop(panel, stops, stop);
  };
  slider.value = 0;
  slider.addEventListener("input", update);
  update();
}
