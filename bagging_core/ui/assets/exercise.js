// A scene changes what stands above its exercise. This keeps that in view, until the visitor moves.
export default function ({ parentElement }) {
  const box = parentElement.closest("[class*=st-key-exercise-]");
  const resizing = new ResizeObserver(() => box.scrollIntoView({ block: "nearest" }));
  resizing.observe(box.closest(".st-key-page"));
  const stop = () => resizing.disconnect();
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(type, stop, { once: true, passive: true, capture: true });
  }
  return stop;
}
