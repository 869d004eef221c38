// Play and a scrubber for a figure's frames.

class Player {
  constructor(bar, plot) {
    Object.assign(this, { bar, plot, frames: [] });
    [this.button, this.scrubber, this.caption] = bar.children;
    this.button.onclick = () => (this.playing ? this.pause() : this.play());
    this.scrubber.oninput = () => this.jumpTo(Number(this.scrubber.value));
    for (const type of ["pointerdown", "pointermove"]) {
      plot.addEventListener(type, (event) => this.follow(event), true);
    }
  }

  load(frames, meta = {}) {
    this.pause();
    Object.assign(this, { frames, meta });
    this.scrubber.max = frames.length - 1;
    this.plot.classList.toggle("draggable", Boolean(meta.places));
    this.mark(meta.rest ?? frames.length - 1);
  }

  // Where each frame stands for a place on the x axis, dragging picks the nearest.
  follow(event) {
    if (!this.meta?.places || event.buttons !== 1) return;
    // Otherwise Plotly's cover over the page would get the moves.
    this.plot.setPointerCapture(event.pointerId);
    const [x] = placeOf(event, this.plot);
    const gaps = this.meta.places.map((place) => Math.abs(place - x));
    const nearest = gaps.indexOf(Math.min(...gaps));
    if (nearest !== this.step) this.jumpTo(nearest);
  }

  jumpTo(step) {
    this.pause();
    this.show(step, 0);
  }

  mark(step) {
    this.step = this.scrubber.value = step;
    this.caption.textContent = this.frames[step]?.name ?? "";
  }

  async show(step, duration) {
    this.mark(step);
    const glides = this.meta.glides ?? false;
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
    const duration = this.meta.frame_ms;
    for (let step = (this.step + 1) % this.frames.length; step < this.frames.length; step++) {
      const pace = new Promise((resolve) => setTimeout(resolve, duration));
      await Promise.all([this.show(step, step ? duration : 0), pace]);
      if (this.playing !== run) return;
    }
    this.pause();
  }

  pause() {
    this.playing = null;
    this.button.textContent = "Play";
  }
}

// The pointer's place on the first axes, and the size of a screen pixel along each.
function placeOf({ clientX, clientY }, plot) {
  const box = plot.getBoundingClientRect();
  const scale = box.width / plot.offsetWidth;
  const { xaxis, yaxis } = plot._fullLayout;
  const at = (axis, pixels) => axis.p2l(pixels / scale - axis._offset);
  const pixel = (axis) => Math.abs(at(axis, 1) - at(axis, 0));
  return [at(xaxis, clientX - box.left), at(yaxis, clientY - box.top), pixel(xaxis), pixel(yaxis)];
}
