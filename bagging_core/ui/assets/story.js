const MOVE = { duration: 650, easing: "cubic-bezier(0.4, 0, 0.2, 1)", fill: "backwards" };
const DELAY = 35;

export default function ({ data, parentElement, setTriggerValue }) {
  const story = parentElement.querySelector(".lab-story");
  const find = (selector) => story.querySelector(selector);
  const [frame, onMap] = find(".map").children;
  const [back, next] = find(".buttons").children;
  const last = data.steps.length - 1;
  let current = Number(story.dataset.step ?? 0);

  function show(place) {
    const step = data.steps[place];
    story.dataset.step = current = place;
    find("h2").textContent = step.title;
    find(".words p").innerHTML = step.words;
    find(".panel").ariaLabel = step.title;
    [...find("nav").children].forEach((dot, own) => (dot.ariaCurrent = own === place ? "step" : null));
    back.ariaDisabled = place === 0;
    next.textContent = place === last ? "Try it yourself" : "Next";
    step.shares.forEach((share, cell) => {
      const { style } = find(".cells").children[cell];
      if (share !== 0.5) style.fill = share > 0.5 ? "var(--pass)" : "var(--fail)";
      style.fillOpacity = 0.6 * Math.abs(share - 0.5);
    });
    redraw(onMap, step.on_map, () => null);
    redraw(find(".panel"), step.panel, (name) => onMap.querySelector(`[data-key="${name}"]`));
  }
  const move = (by) => data.steps[current + by] && show(current + by);

  for (const [name, colour] of Object.entries(data.colours)) story.style.setProperty(`--${name}`, colour);
  frame.innerHTML = data.frame;
  find("nav").replaceChildren(
    ...data.steps.map(({ title }, place) =>
      Object.assign(document.createElement("button"), {
        title,
        ariaLabel: `Step ${place + 1}: ${title}`,
        tabIndex: -1,
        onclick: () => show(place),
      }),
    ),
  );
  back.onclick = () => move(-1);
  next.onclick = () => (current === last ? setTriggerValue("end", true) : move(1));
  show(current);

  function onKey(event) {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const isTaken = event.altKey || event.metaKey || event.target.closest("header, [role=menu]");
    if (by && !isTaken) move(by);
  }
  story.stopListening?.();
  document.addEventListener("keydown", onKey);
  return (story.stopListening = () => document.removeEventListener("keydown", onKey));
}

// A mark that was there glides to its new place, a student flies in from the map, and the rest fades in.
function redraw(layer, markup, sourceOf) {
  const before = new Map([...layer.children].map((mark) => [mark.dataset.key, getComputedStyle(mark).transform]));
  layer.innerHTML = markup;
  if (!before.size || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const mark of layer.children) {
    const { key, order = 0 } = mark.dataset;
    const source = sourceOf(key.split(" ")[0]);
    const late = { ...MOVE, delay: DELAY * order };
    if (before.has(key)) mark.animate([{ transform: before.get(key), offset: 0 }], MOVE);
    else if (source) {
      const { e, f } = layer.getScreenCTM().inverse().multiply(source.getScreenCTM());
      mark.animate([{ transform: `translate(${e}px, ${f}px)`, offset: 0 }], late);
    } else if (mark.matches(".cut")) mark.animate({ strokeDashoffset: [1, 0] }, late);
    else mark.animate([{ opacity: 0, offset: 0 }], late);
  }
}
