// One chart on the page: drawing, zoom, clicks and the enlarged view.

const OFFSCREEN_DELAY_MS = 250;
const PURGE_DELAY_MS = 2000;
const CLICK_SLOP_PX = 4;
// An enlarged chart grows as a whole, text included, by up to this much. Then it only stretches.
const MAX_SCALE = 2;
const MAX_STRETCH = 1.6;
const MARKUP = `<div class="lab-sheet"><div class="lab-bar"><span></span>
  <button name="png">Save PNG</button><button name="svg">Save SVG</button>
  <button name="close">Close</button></div><p class="lab-answer" role="status"></p>
  <div class="lab-room"><div class="lab-picture"><div role="img"></div>
  <div class="lab-player"><button>Play</button><input type="range" min="0" aria-label="Step">
  <output></output></div>
  <div class="lab-corner"><button name="reset" hidden>Reset zoom</button>
  <button name="enlarge" aria-label="Enlarge or save" title="Enlarge or save">
  <svg viewBox="0 0 16 16"><path d="M9 2h5v5M14 2 9.5 6.5M7 14H2V9M2 14l4.5-4.5"/></svg>
  </button></div></div></div></div>`;
const charts = new Set();

class Chart {
  constructor(parent) {
    this.root = parent.appendChild(document.createElement("div"));
    Object.assign(this.root, { className: "lab-chart", innerHTML: MARKUP });
    const part = (selector) => this.root.querySelector(selector);
    [this.sheet, this.room, this.picture] = [".lab-sheet", ".lab-room", ".lab-picture"].map(part);
    [this.plot, this.title, this.reset] = ["[role=img]", ".lab-bar span", "[name=reset]"].map(part);
    this.answer = part(".lab-answer");
    this.player = new Player(part(".lab-player"), this.plot);
    this.reset.onclick = () => this.zoomTo({});
    for (const format of ["png", "svg"]) {
      part(`[name=${format}]`).onclick = () => {
        const lines = [this.data.description, this.data.answer || this.player.caption.textContent];
        save(this.plot, format, this.data.name, lines);
      };
    }
    // As a popover it lies over the whole window, closes on Escape, and stays in its place in the page.
    part("[name=enlarge]").onclick = () => {
      this.sheet.popover = "auto";
      this.sheet.showPopover();
      part("[name=close]").focus();
    };
    part("[name=close]").onclick = () => this.sheet.hidePopover();
    this.sheet.ontoggle = ({ newState }) => {
      if (newState === "open") return;
      this.sheet.popover = null;
      part("[name=enlarge]").focus({ preventScroll: true });
    };
    this.plot.addEventListener("pointerdown", (event) => this.watchForClick(event), true);
    // Plotly would take a swipe for a zoom. Only an enlarged chart has no page to scroll.
    const keepFromPlotly = (event) => this.sheet.popover || event.stopPropagation();
    this.plot.addEventListener("touchstart", keepFromPlotly, { capture: true, passive: true });
    this.resizing = new ResizeObserver(() => this.fit());
    this.resizing.observe(this.room);
    charts.add(this);
  }

  update(data, report) {
    Object.assign(this, { data, report });
    this.root.style.height = `${data.height}px`;
    this.title.textContent = this.plot.ariaLabel = data.description;
    this.answer.textContent = data.answer;
    this.root.classList.toggle("clickable", data.clickable);
    this.root.classList.toggle("animated", data.animated);
    this.root.setAttribute("aria-busy", true);
    // The charts in view get the browser's time first.
    const { top, bottom } = this.room.getBoundingClientRect();
    clearTimeout(this.timer);
    if (top < innerHeight && bottom > 0) this.draw();
    else this.timer = setTimeout(() => this.draw(), OFFSCREEN_DELAY_MS);
  }

  fit() {
    const { clientWidth: width, clientHeight: height } = this.room;
    const most = Math.min(height / this.data.height, width / this.root.clientWidth, MAX_SCALE);
    const scale = Math.max(most, 1);
    const tall = Math.min(height / scale, MAX_STRETCH * this.data.height);
    this.picture.style.cssText = this.sheet.popover
      ? `width: ${width / scale}px; height: ${tall}px; transform: scale(${scale})`
      : "";
    const drawn = this.plot._fullLayout;
    if (!drawn || !width) return;
    const misfit = Math.hypot(drawn.width - this.plot.clientWidth, drawn.height - this.plot.clientHeight);
    if (misfit > 1.5) Plotly.Plots.resize(this.plot);
  }

  async draw() {
    await loadPlotly(this.data.script);
    if (!charts.has(this)) return;
    const { data, layout, frames = [] } = themed(this.data, this.root);
    this.player.load(frames, layout.meta);
    this.reset.hidden = !zooms.get(this.data.zoom)?.xaxis;
    const { images, ...frame } = layout;
    const before = this.allButImages;
    this.allButImages = JSON.stringify([data, frame, images?.map((image) => ({ ...image, source: "" }))]);
    // Most moves change only the map, and swapping that is far quicker than redrawing the points.
    if (images?.length && !frames.length && before === this.allButImages) {
      const sources = images.map(({ source }, place) => [`images[${place}].source`, source]);
      await (this.drawn = Plotly.relayout(this.plot, Object.fromEntries(sources)));
    } else {
      await (this.drawn = this.redraw(data, layout));
    }
    this.root.setAttribute("aria-busy", false);
  }

  async redraw(data, layout) {
    // For what must cover the page that scrolls beneath it.
    document.body.style.setProperty("--lab-paper", themeToken(this.root, "background-color"));
    const isFirst = !this.plot._fullLayout;
    const dragmode = this.data.zoom !== null && "zoom";
    const config = { displayModeBar: false, doubleClick: false, showTips: false };
    await Plotly.react(this.plot, data, { autosize: true, dragmode, ...layout }, config);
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
    const place = placeOf(down, this.plot);
    const ended = new AbortController();
    const released = (up) => {
      ended.abort();
      const moved = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY);
      if (up.type === "pointerup" && moved <= CLICK_SLOP_PX) this.report("click", place);
    };
    for (const type of ["pointerup", "pointercancel"]) {
      document.addEventListener(type, released, { capture: true, signal: ended.signal });
    }
  }

  remove() {
    charts.delete(this);
    this.player.pause();
    this.resizing.disconnect();
    // Plotly may still be drawing it, waiting for an image or about to resize, and would then fail.
    const purge = () => window.Plotly?.purge(this.plot);
    Promise.allSettled([this.drawn]).then(() => setTimeout(purge, PURGE_DELAY_MS));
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
