const OFFSCREEN_DELAY_MS = 250;
const CLICK_SLOP_PX = 4;
const charts = new Set();
// The axis ranges that the visitor has zoomed to, for each group of charts.
const zooms = new Map();

function loadPlotly(src) {
  window.labPlotly ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return window.labPlotly;
}

function themed(data, element) {
  const style = getComputedStyle(element);
  const token = (name) => style.getPropertyValue(`--st-${name}`).trim();
  const [ink, paper] = [token("text-color"), token("background-color")];
  const figure = JSON.parse(data.figure, (key, value) => {
    if (typeof value !== "string" || !key.endsWith("color")) return value;
    return value === data.ink ? ink : value === data.paper ? paper : value;
  });
  figure.layout.font = { ...figure.layout.font, family: token("font") };
  for (const [axis, range] of Object.entries(zooms.get(data.zoom) ?? {})) {
    figure.layout[axis].range = [...range];
  }
  return figure;
}

class Chart {
  constructor(parent) {
    this.root = parent.appendChild(document.createElement("div"));
    this.root.className = "lab-chart";
    this.root.innerHTML = `<div role="img"></div><div class="lab-player" hidden>
      <button>Play</button><input type="range" min="0" aria-label="Step"><output></output></div>`;
    [this.plot, this.player] = this.root.children;
    [this.button, this.scrubber, this.caption] = this.player.children;
    this.button.onclick = () => (this.playing ? this.pause() : this.play());
    this.scrubber.oninput = () => {
      this.pause();
      this.showFrame(Number(this.scrubber.value), 0);
    };
    this.plot.addEventListener("pointerdown", (event) => this.watchForClick(event), true);
    this.resizing = new ResizeObserver(() => {
      const width = this.plot._fullLayout?.width;
      if (width && this.plot.clientWidth && Math.abs(width - this.plot.clientWidth) > 1) {
        Plotly.Plots.resize(this.plot);
      }
    });
    this.resizing.observe(this.plot);
    charts.add(this);
  }

  update(data, report) {
    Object.assign(this, { data, report });
    this.plot.style.height = `${data.height}px`;
    this.plot.setAttribute("aria-label", data.description);
    this.root.classList.toggle("clickable", data.clickable);
    this.root.setAttribute("aria-busy", true);
    // The charts in view get the browser's time first.
    const { top, bottom } = this.root.getBoundingClientRect();
    clearTimeout(this.timer);
    if (top < innerHeight && bottom > 0) this.draw();
    else this.timer = setTimeout(() => this.draw(), OFFSCREEN_DELAY_MS);
  }

  async draw() {
    await loadPlotly(this.data.script);
    if (!charts.has(this)) return;
    this.pause();
    const { data, layout, frames = [] } = themed(this.data, this.root);
    this.frames = frames;
    this.player.hidden = !frames.length;
    this.scrubber.max = frames.length - 1;
    this.mark(frames.length - 1);
    const { images, ...frame } = layout;
    const before = this.allButImages;
    this.allButImages = JSON.stringify([data, frame, images?.map((image) => ({ ...image, source: "" }))]);
    // Most moves change only the map, and swapping that is far quicker than redrawing the points.
    if (images?.length && !frames.length && before === this.allButImages) {
      const sources = images.map(({ source }, place) => [`images[${place}].source`, source]);
      await Plotly.relayout(this.plot, Object.fromEntries(sources));
    } else {
      await this.redraw(data, layout);
    }
    this.root.setAttribute("aria-busy", false);
  }

  async redraw(data, layout) {
    const isFirst = !this.plot._fullLayout;
    const zoomable = this.data.zoom !== null;
    this.resetButton ??= { name: "Reset zoom", icon: Plotly.Icons.home, click: () => this.zoomTo({}) };
    await Plotly.react(this.plot, data, { dragmode: zoomable && "zoom", ...layout }, {
      displayModeBar: zoomable && "hover",
      displaylogo: false,
      modeBarButtons: [["zoomIn2d", "zoomOut2d", this.resetButton]],
      doubleClick: false,
      showTips: false,
    });
    if (isFirst) this.plot.on("plotly_relayout", (change) => this.noteZoom(change));
  }

  noteZoom(change) {
    if (this.data.zoom === null || !Object.keys(change).some((key) => key.includes("range"))) return;
    const { xaxis, yaxis } = this.plot._fullLayout;
    this.zoomTo({ xaxis: [...xaxis.range], yaxis: [...yaxis.range] });
  }

  zoomTo(ranges) {
    this.allButImages = null;
    zooms.set(this.data.zoom, ranges);
    for (const chart of charts) if (chart.data.zoom === this.data.zoom) chart.draw();
  }

  // Plotly reports clicks on points only, and covers the page while the pointer is down.
  watchForClick(down) {
    if (!this.data.clickable || down.button || !down.target.matches(".nsewdrag")) return;
    const area = down.target.getBoundingClientRect();
    const released = (up) => {
      if (Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > CLICK_SLOP_PX) return;
      const { xaxis, yaxis } = this.plot._fullLayout;
      const pixel = (axis) => Math.abs(axis.p2l(1) - axis.p2l(0));
      const [x, y] = [xaxis.p2l(down.clientX - area.left), yaxis.p2l(down.clientY - area.top)];
      this.report("click", [x, y, pixel(xaxis), pixel(yaxis)]);
    };
    document.addEventListener("pointerup", released, { once: true, capture: true });
  }

  mark(step) {
    this.step = this.scrubber.value = step;
    this.caption.textContent = this.frames[step]?.name ?? "";
  }

  async showFrame(step, duration) {
    this.mark(step);
    const glides = this.plot.layout.meta?.glides ?? false;
    const options = {
      mode: "immediate",
      frame: { duration, redraw: !glides || !duration },
      transition: { duration: glides ? 0.8 * duration : 0 },
    };
    // An interrupted animation rejects, which here only means that another one took over.
    await Plotly.animate(this.plot, structuredClone(this.frames[step]), options).catch(() => {});
  }

  async play() {
    const run = (this.playing = {});
    this.button.textContent = "Pause";
    const duration = this.plot.layout.meta?.frame_ms ?? 400;
    for (let step = (this.step + 1) % this.frames.length; step < this.frames.length; step++) {
      const pace = new Promise((resolve) => setTimeout(resolve, duration));
      await Promise.all([this.showFrame(step, step ? duration : 0), pace]);
      if (this.playing !== run) return;
    }
    this.pause();
  }

  pause() {
    this.playing = null;
    this.button.textContent = "Play";
  }

  remove() {
    charts.delete(this);
    this.pause();
    this.resizing.disconnect();
    window.Plotly?.purge(this.plot);
    this.root.remove();
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const chart =
    [...charts].find(({ root }) => root.parentNode === parentElement) ?? new Chart(parentElement);
  chart.update(data, setTriggerValue);
  // Streamlit also cleans up after a call that a newer one has overtaken, which must not count.
  const call = (chart.latestCall = {});
  return () => chart.latestCall === call && chart.remove();
}
