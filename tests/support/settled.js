// Gives a page `settled()`, which ends as soon as neither it nor its server has anything left to do.
(() => {
  // Field numbers in Streamlit's BackMsg and ForwardMsg, and one value of the last.
  const [RERUN_SCRIPT, NEW_SESSION, SCRIPT_FINISHED, EARLY_FOR_RERUN] = [11, 4, 6, 2];
  // A slider tells the server after 200 ms, and a chart out of view is drawn after 250.
  const SHORT_TIMER_MS = 300;
  const POLL_MS = 25;
  const { setTimeout, clearTimeout } = window;
  const timers = new Set();
  let run = "asked";
  window.runsAsked = 0;

  // The first field of a message after its hash and metadata, and its value or length.
  function kindOf(bytes) {
    let at = 0;
    const varint = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * varint());
    while (at < bytes.length) {
      const [field, value] = [varint() >> 3, varint()];
      if (field > 2) return [field, value];
      at += value;
    }
    return [];
  }

  function noteAnswer({ data }) {
    const [field, value] = kindOf(new Uint8Array(data));
    if (field === NEW_SESSION) run = "started";
    if (field === SCRIPT_FINISHED && value !== EARLY_FOR_RERUN && run === "started") run = "ended";
  }

  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    if (kindOf(message)[0] === RERUN_SCRIPT) {
      run = "asked";
      window.runsAsked++;
      this.addEventListener("message", noteAnswer);
    }
    return send.call(this, message);
  };

  window.setTimeout = (action, delay = 0, ...args) => {
    const id = setTimeout(() => (timers.delete(id), action(...args)), delay);
    if (delay <= SHORT_TIMER_MS) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => (timers.delete(id), clearTimeout(id));

  const all = (selector) => [...document.querySelectorAll(selector)];
  const WAITS = {
    "the server": () => run !== "ended",
    "a timer": () => timers.size,
    "the page": () => !all('[data-test-script-state="notRunning"] h1').length,
    "a placeholder": () => all('[data-testid="stSkeleton"]').length,
    "a chart": () => all('[class*="st-key-chart-"]:not(:has([aria-busy="false"]))').length,
    "a frame": () => all(".js-plotly-plot").some((plot) => plot._transitionData?._animationRaf),
    "a fold": () => all("details").some((fold) => fold.getAnimations().length),
  };
  const awaited = () => Object.keys(WAITS).find((name) => WAITS[name]());

  window.settled = async (patience) => {
    const deadline = performance.now() + patience;
    // One step hands over to the next through the browser's own queues, so calm must be seen twice.
    for (let calm = 0; calm < 2; calm++) {
      await new Promise(requestAnimationFrame);
      await new Promise((resolve) => requestIdleCallback(resolve));
      for (let name; (name = awaited()); calm = -1) {
        if (performance.now() > deadline) throw new Error(`Still waiting for ${name}`);
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      }
    }
  };
})();
